"""How the default method behaves beyond plain F1: abstention, long texts, calibration, keywords and a cold start."""

import random

import numpy as np

from benchmarks import workload
from benchmarks.datasets import INCIDENT_SETS, TOPIC_SETS, Dataset
from benchmarks.scoring import cell, f1_of, print_table
from model_builder.build import build
from model_builder.evaluation.measure import calibrate

LONG_WORDS, LONG_TEXTS = 2_150, 600
LACKING = {"osha": "Violence", "vcdb": "Physical", "cfpb": "Mortgage"}


def news(topic):
    dataset = Dataset("agnews")
    return [text for text, category in dataset.gold if dataset.taxonomy[category].name == topic]


def percent(flags):
    return f"{100 * np.mean(flags):.1f}%"


def in_filler(labelled, source):
    """Each text somewhere in the second half of a long one."""
    dice = random.Random(0)
    for (text, category), filler in zip(labelled, workload.texts(LONG_WORDS, len(labelled), source), strict=True):
        words, place = filler.split(), dice.randrange(LONG_WORDS // 2, LONG_WORDS)
        yield " ".join([*words[:place], text, *words[place:]]), category


def calibration_error(model, labelled):
    """At the top level."""
    texts, gold = zip(*labelled, strict=True)
    scores, tops = model.score(texts), np.array([path[0] for path in model.taxonomy.lineages])
    return f"{calibrate(scores.scores[:, 0, 0], tops[scores.leaves[:, 0]] == tops[list(gold)])[0]:.3f}"


def incident_column(name):
    dataset = Dataset(name)
    taxonomy, gold = dataset.taxonomy, dataset.gold
    model = build(taxonomy, dataset.corpus)
    own = model.score([text for text, _ in gold])
    yield "Sports news abstained", percent(model.score(news("Sports")).levels == 0)
    long_sports = workload.texts(LONG_WORDS, 100, news("Sports"))
    yield f"The same, {LONG_WORDS:,} words long", percent(model.score(long_sports).levels == 0)
    yield "Own gold called off-topic", percent(own.off_topic)
    yield "Own gold abstained, for any reason", percent(own.levels == 0)

    lacking = {index for index, category in enumerate(taxonomy) if category.path[0].startswith(LACKING[name])}
    narrow = build(taxonomy, [text for text, category in dataset.corpus_labels[:1500] if category not in lacking])
    scores = narrow.score([text for text, category in gold if category in lacking])
    yield "A kind that the corpus lacked: off-topic", percent(scores.off_topic)
    yield "The same: right at the top level", percent([leaf in lacking for leaf in scores.leaves[:, 0]])

    some = gold[:LONG_TEXTS]
    yield f"F1 of {LONG_TEXTS} gold texts", cell(f1_of(model, some))
    fillers = {
        "world news": news("World"),
        "research abstracts": Dataset("5abstracts").corpus,
        "enforcement releases": None,
    }
    for kind, source in fillers.items():
        yield f"The same inside {LONG_WORDS:,} words of {kind}", cell(f1_of(model, list(in_filler(some, source))))
    yield "Calibration error, no labels", calibration_error(model, gold)
    yield (
        "Calibration error, 300 labels",
        calibration_error(build(taxonomy, dataset.corpus, labels=dataset.corpus_labels[:300]), gold),
    )


def topic_column(name):
    plain, keywords = Dataset(name), Dataset(name, keywords=True)
    yield "Names", cell(f1_of(build(plain.taxonomy, plain.corpus), plain.gold))
    for corpus, size in (("whole corpus", None), ("300 texts", 300), ("no corpus", 0)):
        yield f"Keywords, {corpus}", cell(f1_of(build(keywords.taxonomy, keywords.corpus[:size]), keywords.gold))


def print_columns(column, names):
    columns = [dict(column(name)) for name in names]
    print_table(["", *names], ([row, *(column[row] for column in columns)] for row in columns[0]))


if __name__ == "__main__":
    print_columns(incident_column, INCIDENT_SETS)
    print_columns(topic_column, TOPIC_SETS)
