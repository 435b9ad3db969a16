"""Wall time and peak memory of `risktag build` with an empty cache, and of a rebuild, beside Lbl2Vec's Doc2Vec.

Doc2Vec runs one epoch over part of the corpus on all cores, and its time is scaled to ten epochs over the whole.
"""

import csv
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.utils import simple_preprocess

from benchmarks import workload
from benchmarks.datasets import Dataset
from benchmarks.scoring import print_table

PEER_WORDS, PEER_EPOCHS = 700_000, 10
RISKTAG = Path(sys.executable).with_name("risktag")


def doc2vec_seconds(texts):
    words = sum(text.count(" ") + 1 for text in texts)
    part = random.Random(0).sample(texts, len(texts) * PEER_WORDS // words)
    documents = [TaggedDocument(simple_preprocess(text), [n]) for n, text in enumerate(part)]
    model = Doc2Vec(dm=0, dbow_words=1, hs=1, negative=0, window=15, vector_size=300, workers=os.cpu_count())
    model.build_vocab(documents)
    start = time.perf_counter()
    model.train(documents, total_examples=len(documents), epochs=1)
    return (time.perf_counter() - start) * PEER_EPOCHS * len(texts) / len(part)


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
    peer = doc2vec_seconds(texts)
    rebuilds = (f"{seconds:.0f} s, {first / seconds:.1f}×" for seconds in (keywords, labelled))
    return [
        name,
        f"{first:.0f} s",
        f"{peer:,.0f} s",
        f"{peer / first:.1f}×",
        f"{memory:.1f} GB",
        *rebuilds,
        f"{size:.0f} MB",
    ]


def rows():
    newsgroups = Dataset("20ng")
    yield row("`20ng`", newsgroups.taxonomy, newsgroups.corpus)
    yield row("25,000 texts of 2,150 words", workload.taxonomy(), workload.texts(2_150, 25_000))


if __name__ == "__main__":
    header = ["Corpus", "First build", "Doc2Vec", "Ratio", "Memory", "New keyword", "100 new labels", "Model"]
    print_table(header, rows())
