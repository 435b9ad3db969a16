"""Gold F1 by level, from names alone: the default method beside its peers. Arguments: the sets to run."""

import sys

import numpy as np

from benchmarks.datasets import INCIDENT_SETS, TOPIC_SETS, Dataset
from benchmarks.scoring import PAPER_RESOURCES, cell, f1_of, naive_bayes, print_table
from model_builder.build import build
from model_builder.evaluation.f1 import f1_by_level
from model_builder.features.categories import Categories
from model_builder.features.cleaning import clean_corpus
from model_builder.features.encoder import Encoder
from model_builder.settings import BuildSettings, CleaningSettings, Resources

WORDS_FOR_ENCODER = 100


def encoder_alone(dataset):
    """The leaf whose path and description are closest to the text's opening."""
    encoder = Encoder(Resources().encoder)
    texts, gold = zip(*dataset.gold, strict=True)
    embedded = encoder.embed([" ".join(text.split()[:WORDS_FOR_ENCODER]) for text in texts], "Embedding gold")
    closest = (embedded @ Categories(dataset.taxonomy, encoder, keyword_weight=0).paths.T).argmax(axis=1)
    return f1_by_level(dataset.taxonomy, gold, np.array(dataset.taxonomy.leaves)[closest])


def row(name):
    dataset = Dataset(name)
    taxonomy, corpus = dataset.taxonomy, dataset.corpus
    default = f1_of(build(taxonomy, corpus), dataset.gold)
    labelled = f1_of(build(taxonomy, corpus, labels=dataset.corpus_labels[:100]), dataset.gold)
    paper = f1_of(build(taxonomy, corpus, BuildSettings(method="paper"), resources=PAPER_RESOURCES), dataset.gold)
    supervised = naive_bayes(dataset, clean_corpus(corpus, taxonomy, CleaningSettings()), alpha=0.01)
    others = map(cell, (labelled, paper, encoder_alone(dataset), supervised))
    return [f"`{name}`", cell(default), cell(default, "macro"), *others]


if __name__ == "__main__":
    print_table(
        ["Set", "Default", "Default, macro", "With 100 labels", "Paper's method", "Encoder alone", "Naive Bayes"],
        map(row, sys.argv[1:] or (*INCIDENT_SETS, "construction", "banking77", *TOPIC_SETS)),
    )
