"""F1 by level, and the baselines that the accuracy benchmarks share."""

from sklearn.naive_bayes import MultinomialNB

from benchmarks.datasets import DATA, Dataset, Labelled
from model_builder.evaluation.f1 import F1, f1_by_level
from model_builder.features.corpus import CleanCorpus
from model_builder.settings import Resources
from risktag import Model

PAPER_RESOURCES = Resources(wordnet="/usr/share/wordnet", vectors=next((DATA / "glove").glob("*"), None))


def f1_of(model: Model, labelled: Labelled) -> list[F1]:
    """Of the best full path of each text: abstaining earns nothing."""
    texts, categories = zip(*labelled, strict=True)
    return f1_by_level(model.taxonomy, categories, model.score(texts).leaves[:, 0])


def naive_bayes(dataset: Dataset, corpus: CleanCorpus, alpha: float) -> list[F1]:
    """Supervised, on all the corpus's labels."""
    (texts, categories), (gold_texts, gold) = zip(*dataset.corpus_labels, strict=True), zip(*dataset.gold, strict=True)
    classifier = MultinomialNB(alpha=alpha).fit(corpus.weigh(texts), categories)
    return f1_by_level(dataset.taxonomy, gold, classifier.predict(corpus.weigh(gold_texts)))


def cell(levels: list[F1], average: str = "weighted") -> str:
    return " / ".join(f"{100 * getattr(level, average):.1f}" for level in levels)


def print_table(header: list[str], rows) -> None:
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
