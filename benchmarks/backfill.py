"""`risktag classify`, file to file, beside a pandas and fastText script; then its memory, and the other file commands.

Times are wall time of whole commands, start-up included, because the back-fill uses every core.
"""

import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from benchmarks import workload
from tests.services.language_model import StandIn

FORMATS = {"csv": "csv", "jsonl": "jsonl", "json": "jsonl", "parquet": "csv", "xlsx": "xlsx"}  # In, and out.
ROUNDS = 3
ANNOTATED = ((10_000, 300), (100_000, 3_000))  # Rows, and how many of them are picked.
AS_TEXT = {"strings_to_formulas": False, "strings_to_urls": False}
RISKTAG = (sys.executable, "-m", "risktag_ui")
PEER = (sys.executable, Path(__file__).with_name("backfill_peer.py"))
# A child's peak memory starts at its parent's, so a small process stands between this one and the command.
PEAK = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); " + (
    "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # Of the largest process.

    def __str__(self) -> str:
        return f"{self.seconds:5.1f} s ({self.cpu_seconds:4.1f} CPU) {self.megabytes:5.0f} MB"


def measure(*command: object) -> Cost:
    start = perf_counter()
    done = subprocess.run([sys.executable, "-S", "-c", PEAK, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(perf_counter() - start, *map(float, done.stdout.split()))


def measure_writing(out: Path, *command: object) -> Cost:
    cost = measure(*command)
    out.unlink()
    return cost


def write_input(folder: Path, ending: str, words: int, rows: int, label: str | None = None) -> Path:
    import pandas as pd

    frame = pd.DataFrame({"id": [f"INC-{i}" for i in range(rows)], "text": workload.texts(words, rows)})
    frame = frame.assign(label=label) if label else frame
    path = folder / f"in.{ending}"
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "json": lambda: frame.to_json(path, orient="records"),
        "parquet": lambda: frame.to_parquet(path),
        "xlsx": lambda: frame.to_excel(path, index=False, engine="xlsxwriter", engine_kwargs={"options": AS_TEXT}),
    }[ending]()
    return path


def race(folder: Path, ending: str, words: int, rows: int) -> None:
    model, source = workload.model_path(), write_input(folder, ending, words, rows)
    out = folder / f"out.{FORMATS[ending]}"
    commands = (
        (*RISKTAG, "classify", model, source, "--out", out),
        (*PEER, workload.fasttext_path(), model / "taxonomy.json", source, out),
    )
    rounds = [[measure_writing(out, *command) for command in commands] for _ in range(ROUNDS)]
    ours, peer = map(median_low, zip(*rounds, strict=True))
    case = f"{rows:,} x {words:,} words, {ending} to {FORMATS[ending]}"
    print(f"{case:38} {ours}   {peer}   {peer.seconds / ours.seconds:.1f}x", flush=True)


def other_commands(folder: Path, rows: int) -> None:
    model, short = workload.model_path(), workload.LENGTHS[0]
    for count in (10, rows, rows * 10):
        source = write_input(folder, "csv", short, count)
        cost = measure_writing(folder / "out.csv", *RISKTAG, "classify", model, source, "--out", folder / "out.csv")
        print(f"{f'classify, {count:,} rows':38} {cost}", flush=True)
    source = write_input(folder, "csv", short, rows, label="L3-1")
    for name, *arguments in (
        ("evaluate", model, source, "--report", folder / "report.html"),
        ("review", model, source, "--out", folder / "review.xlsx"),
        ("diff", model, model, source),
        ("check", "--taxonomy", "basel", "--corpus", source),
    ):
        print(f"{f'{name}, {rows:,} rows':38} {measure(*RISKTAG, name, *arguments)}", flush=True)


def annotate(folder: Path) -> None:
    """Against a stand-in that answers at once, and with no answers cached."""
    for rows, picks in ANNOTATED:
        source, out = write_input(folder, "csv", workload.LENGTHS[0], rows), folder / "labels.csv"
        os.environ["RISKTAG_CACHE"] = str(folder / f"cache-{rows}")
        with StandIn() as server:
            command = *RISKTAG, "annotate", workload.model_path(), source, "--out", out, "-n", picks, *server.flags
            cost = measure_writing(out, *command)
        print(f"{f'annotate, {picks:,} of {rows:,} rows':38} {cost}", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="of 40 words; longer texts get fewer")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, help="race only these, on short texts")
    options = parser.parse_args()
    short, *longer = workload.LENGTHS
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        measure(*RISKTAG, "classify", workload.model_path(), write_input(folder, "csv", short, 10))  # Compiles.
        print(f"{f'{os.cpu_count()} cores':38} {'risktag':30} pandas + fastText")
        for ending in options.formats or FORMATS:
            race(folder, ending, short, options.rows)
        if not options.formats:
            for words, share in zip(longer, (10, 65), strict=True):  # About 140 MB each.
                race(folder, "csv", words, options.rows // share)
            other_commands(folder, options.rows)
            annotate(folder)


if __name__ == "__main__":
    main()
