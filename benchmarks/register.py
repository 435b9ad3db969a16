"""How well `audit` finds swapped gold labels, and `migrate` moves a register. Arguments: the sets to run."""

import sys

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from benchmarks.datasets import INCIDENT_SETS, Dataset
from benchmarks.scoring import cell, print_table
from model_builder.audit.beliefs import PathRanker, leaves_under
from model_builder.audit.matching import infer_crosswalk
from model_builder.audit.migration import migrate
from model_builder.audit.suspects import find_suspects, resolve_labels
from model_builder.build import build
from model_builder.evaluation.f1 import F1, ancestors, f1_by_level
from risktag.files import WrittenLabel

SEEDS = range(3)


def swap_a_tenth(labels, seed):
    """Each chosen row gets the label of a random row that has another."""
    random, noisy = np.random.default_rng(seed), labels.copy()
    for row in random.choice(len(labels), len(labels) // 10, replace=False):
        noisy[row] = random.choice(labels[labels != labels[row]])
    return noisy


def register(texts, names):
    return [
        WrittenLabel(str(i), text, (name,), {}, "") for i, (text, name) in enumerate(zip(texts, names, strict=True))
    ]


def cleanlab_ranking(texts, labels):
    """By self-confidence, from cross-validated TF-IDF and logistic regression."""
    classes, labels = np.unique(labels, return_inverse=True)
    vectors = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(texts)
    probabilities = np.zeros((len(texts), len(classes)))
    for train, test in KFold(5, shuffle=True, random_state=0).split(vectors):
        classifier = LogisticRegression(C=10, max_iter=200).fit(vectors[train], labels[train])
        probabilities[np.ix_(test, classifier.classes_)] = classifier.predict_proba(vectors[test])
    return np.argsort(get_label_quality_scores(labels, probabilities))


def audit_row(dataset, model):
    taxonomy = model.taxonomy
    level = min(2, taxonomy.depth)
    reaching = [(text, taxonomy.lineages[category]) for text, category in dataset.gold]
    texts, true = zip(*((text, path[level - 1]) for text, path in reaching if len(path) >= level), strict=True)
    shares = []
    for seed in SEEDS:
        noisy = swap_a_tenth(np.array(true), seed)
        rows = register(texts, [str(taxonomy[category]) for category in noisy])
        ours = [int(suspect.row.id) for suspect in find_suspects(model, rows, resolve_labels(model, rows, None)[0])]
        rankings = (cleanlab_ranking(texts, noisy), ours)
        shares.append([(noisy != true)[ranking[: len(texts) // 10]].mean() for ranking in rankings])
    return [f"`{dataset.name}`", *(f"{100 * share:.1f}" for share in np.mean(shares, axis=0))]


def migration_row(dataset, model):
    """The old names are numbers, so an inferred crosswalk has only the data to go by."""
    taxonomy = model.taxonomy
    texts, gold = zip(*dataset.gold, strict=True)
    ranker, by_leaf = PathRanker(taxonomy, taxonomy.depth), model.probabilities(texts)[:, taxonomy.leaves]
    figures = []
    for seed in SEEDS:
        old = swap_a_tenth(ancestors(taxonomy, gold)[:, 0], seed)
        rows = register(texts, [f"#{category}" for category in old])
        given = {f"#{category}": (category,) for category in old.tolist()}
        within = (by_leaf + 1e-9) * leaves_under(taxonomy, old[:, None])
        predictions = [model.score(texts).leaves[:, 0], old, [ranker.best(scores, 1)[0].category for scores in within]]
        for crosswalk in (given, infer_crosswalk(model, rows)):
            moves = migrate(model, rows, crosswalk, {})
            predictions.append([-1 if move.category is None else move.category for move in moves])
        figures.append([f1_by_level(taxonomy, gold, predicted) for predicted in predictions])
    return [f"`{dataset.name}`", *(cell([F1(*level) for level in method]) for method in np.mean(figures, axis=0))]


if __name__ == "__main__":
    built = [
        (dataset, build(dataset.taxonomy, dataset.corpus)) for dataset in map(Dataset, sys.argv[1:] or INCIDENT_SETS)
    ]
    print_table(["Swapped rows in the first tenth, %", "cleanlab", "`audit`"], (audit_row(*each) for each in built))
    print_table(
        ["Weighted F1", "Text alone", "Crosswalk alone", "Crosswalk, then text", "`migrate --map`", "`migrate`"],
        (migration_row(*each) for each in built),
    )
