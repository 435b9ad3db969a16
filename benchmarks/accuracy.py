"""Gold F1 by level, from names alone: the default method beside its peers. Arguments: the sets to run."""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.datasets import INCIDENT_SETS, TOPIC_SETS, Dataset
from benchmarks.scoring import PAPER_RESOURCES, cell, f1_of, naive_bayes, print_table
from model_builder.build import build
from model_builder.evaluation.f1 import f1_by_level
from model_builder.features.categories import Categories
from model_builder.features.cleaning import clean_corpus
from model_builder.features.encoder import Encoder
from model_builder.settings import BuildSettings, CleaningSettings, Resources

WORDS_FOR_ENCODER = 100
LABELS = 100


def encoder_peers(dataset):
    """On each text's opening: the closest leaf by path and description, and logistic regression on the labels."""
    encoder = Encoder(Resources().encoder)

    def embed(labelled):
        return encoder.embed([" ".join(text.split()[:WORDS_FOR_ENCODER]) for text, _ in labelled], "Embedding")

    gold, labels = dataset.gold, dataset.corpus_labels[:LABELS]
    embedded = embed(gold)
    closest = (embedded @ Categories(dataset.taxonomy, encoder, keyword_weight=0).paths.T).argmax(axis=1)
    regression = LogisticRegression(C=100, max_iter=1000).fit(embed(labels), [category for _, category in labels])
    predictions = np.array(dataset.taxonomy.leaves)[closest], regression.predict(embedded)
    return [f1_by_level(dataset.taxonomy, [category for _, category in gold], some) for some in predictions]


def row(name):
    dataset = Dataset(name)
    taxonomy, corpus = dataset.taxonomy, dataset.corpus
    default = f1_of(build(taxonomy, corpus), dataset.gold)
    labelled = f1_of(build(taxonomy, corpus, labels=dataset.corpus_labels[:LABELS]), dataset.gold)
    paper = f1_of(build(taxonomy, corpus, BuildSettings(method="paper"), resources=PAPER_RESOURCES), dataset.gold)
    supervised = naive_bayes(dataset, clean_corpus(corpus, taxonomy, CleaningSettings()), alpha=0.01)
    alone, regression = encoder_peers(dataset)
    others = map(cell, (alone, paper, labelled, regression, supervised))
    return [f"`{name}`", cell(default), cell(default, "macro"), *others]


if __name__ == "__main__":
    header = ["Set", "No labels", "The same, macro", "Encoder alone", "Paper's method", "100 labels"]
    print_table(
        [*header, "Encoder and regression, 100 labels", "Naive Bayes, all labels"],
        map(row, sys.argv[1:] or (*INCIDENT_SETS, "construction", "banking77", *TOPIC_SETS)),
    )
