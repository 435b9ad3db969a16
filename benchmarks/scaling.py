"""Time and peak memory of a build, and of scoring, at ten times the categories. And the start-up of commands."""

import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from benchmarks import workload
from benchmarks.building import RISKTAG, build, write_taxonomy
from benchmarks.scoring import print_table
from risktag import Model


def categories_row(folder, sizes):
    write_taxonomy(folder / "taxonomy.csv", workload.taxonomy(sizes))
    seconds, memory = build(folder)
    model, texts = Model.load(folder / "model"), workload.texts(40, 5_000)
    model.score(texts[:1])
    start = time.process_time()
    model.score(texts)
    each = (time.process_time() - start) / len(texts) * 1e6
    size = sum(path.stat().st_size for path in (folder / "model").iterdir()) / 1e6
    return [f"{sizes[-1]:,}", f"{seconds:.0f} s", f"{memory:.1f} GB", f"{size:.0f} MB", f"{each:.0f} µs"]


def start_up_row(folder, *arguments):
    """The first run has nothing compiled."""
    times = []
    with TemporaryDirectory() as compiled:
        for _ in range(4):
            start = time.perf_counter()
            environment = {**os.environ, "NUMBA_CACHE_DIR": compiled}
            subprocess.run([RISKTAG, *arguments], cwd=folder, env=environment, capture_output=True, check=True)
            times.append(time.perf_counter() - start)
    return [f"`{arguments[0]}`", f"{times[0]:.2f} s", f"{min(times[1:]):.2f} s"]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lines = [orjson.dumps({"id": n, "text": text}) for n, text in enumerate(workload.texts(40, 3_000))]
        (folder / "corpus.jsonl").write_bytes(b"\n".join(lines))
        (folder / "one.jsonl").write_bytes(lines[0])
        commands = (["--help"], ["classify", str(workload.model_path()), "one.jsonl"])
        print_table(["Command", "First run", "Warm"], (start_up_row(folder, *command) for command in commands))
        write_taxonomy(folder / "taxonomy.csv", workload.taxonomy((1, 1, 1)))
        build(folder)  # Embeds the corpus, so that the rows differ only by their categories.
        sizes = ((16, 69, 264), (160, 690, 2_640), (100, 800, 9_000))
        print_table(["Leaves", "Build", "Memory", "Model", "40 words"], (categories_row(folder, s) for s in sizes))
