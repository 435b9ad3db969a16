"""Wall time and peak memory of `risktag build` with an empty cache, and of rebuilds."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from benchmarks import workload
from benchmarks.datasets import Dataset
from benchmarks.scoring import print_table

RISKTAG = Path(sys.executable).with_name("risktag")


def write_taxonomy(path, taxonomy, extra_keyword=()):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*(f"level_{n + 1}" for n in range(taxonomy.depth)), "description", "keywords"])
        for c in taxonomy:
            keywords = "; ".join((*c.keywords, *extra_keyword) if c is taxonomy[0] else c.keywords)
            writer.writerow([*c.path, *[""] * (taxonomy.depth - len(c.path)), c.description, keywords])


def build(folder, *arguments):
    """Seconds and gigabytes."""
    command = [RISKTAG, "build", "--taxonomy", "taxonomy.csv", "--corpus", "corpus.jsonl", "--out", "model", *arguments]
    start = time.perf_counter()
    child = subprocess.Popen(
        command, cwd=folder, env={**os.environ, "RISKTAG_CACHE": "cache"}, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def row(name, taxonomy, texts):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with (folder / "corpus.jsonl").open("wb") as file:
            file.writelines(orjson.dumps({"id": n, "text": text}) + b"\n" for n, text in enumerate(texts))
        write_taxonomy(folder / "taxonomy.csv", taxonomy)
        first, memory = build(folder)
        write_taxonomy(folder / "taxonomy.csv", taxonomy, ["new keyword"])
        keywords, _ = build(folder)
        labels = [{"id": n, "label": taxonomy[taxonomy.leaves[n % len(taxonomy.leaves)]].path} for n in range(100)]
        (folder / "labels.jsonl").write_bytes(b"\n".join(map(orjson.dumps, labels)))
        labelled, _ = build(folder, "--labels", "labels.jsonl")
        size = sum(path.stat().st_size for path in (folder / "model").iterdir()) / 1e6
    rebuilds = (f"{seconds:.0f} s, {first / seconds:.1f}×" for seconds in (keywords, labelled))
    return [
        name,
        f"{first:.0f} s",
        f"{memory:.1f} GB",
        *rebuilds,
        f"{size:.0f} MB",
    ]


def rows():
    for name in ("osha", "20ng"):
        yield row(f"`{name}`", Dataset(name).taxonomy, Dataset(name).corpus)
    yield row("25,000 texts of 2,150 words", workload.taxonomy(), workload.texts(2_150, 25_000))


if __name__ == "__main__":
    header = ["Corpus", "First build", "Memory", "New keyword", "100 new labels", "Model"]
    print_table(header, rows())
