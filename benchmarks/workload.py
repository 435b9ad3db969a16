"""What every speed benchmark runs on: a 16 / 69 / 264 model, texts that it was not built on, and fastText beside it.

The taxonomy is Basel's, with its names split and repeated to the size of a bank's. Even `enforcement` texts are the
corpus, and odd ones are cut or joined into the texts to time. Both models are kept in .cache/benchmarks.
"""

from functools import cache
from itertools import cycle, islice
from pathlib import Path

from benchmarks.datasets import Dataset
from risktag import Model
from risktag.files import read_taxonomy
from risktag.taxonomy import Category, Taxonomy

FOLDER = Path(__file__).parents[1] / ".cache" / "benchmarks"
LENGTHS = (40, 2_150, 14_000)


def taxonomy(sizes: tuple[int, int, int] = (16, 69, 264)) -> Taxonomy:
    basel = read_taxonomy("basel")
    categories, parents = [], [()]
    for level, size in enumerate(sizes, 1):
        sources = islice(cycle(c for c in basel if len(c.path) == level), size)
        row = []
        for n, c in enumerate(sources):
            path = (*parents[n * len(parents) // size], f"{c.name} {n + 1}")
            row.append(Category(path, f"L{level}-{n + 1}", c.description, c.keywords[n % 3 :]))
        categories, parents = categories + row, [c.path for c in row]
    return Taxonomy(categories)


@cache
def _releases() -> list[str]:
    return Dataset("enforcement").corpus


def corpus() -> list[str]:
    return _releases()[::2]


def texts(words: int, count: int, source: list[str] | None = None) -> list[str]:
    """Consecutive runs of so many words, starting over when the releases run out."""
    stream = cycle(" ".join(source or _releases()[1::2]).split())
    return [" ".join(islice(stream, words)) for _ in range(count)]


def model_path() -> Path:
    path = FOLDER / "model"
    if not path.exists():
        from model_builder.build import build

        build(taxonomy(), corpus()).save(path)
    return path


def fasttext_path() -> Path:
    """A supervised fastText model with default settings and the same 264 outputs. Only its speed matters."""
    path = FOLDER / "fasttext.bin"
    if not path.exists():
        import fasttext

        leaves = Model.load(model_path()).taxonomy.leaves
        lines = FOLDER / "fasttext.txt"
        lines.write_text(
            "".join(f"__label__{leaf} {' '.join(text.split())}\n" for leaf, text in zip(cycle(leaves), corpus()))
        )
        fasttext.train_supervised(str(lines), epoch=1, verbose=0).save_model(str(path))
    return path
