"""What each row's text and label together say about its true category.

A label stands for a set of leaves: those under its category, or under the categories that a crosswalk gives for it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from model_builder.audit.held_out import held_out_weights
from model_builder.audit.stacking import fit_stack
from model_builder.evaluation.f1 import Indices, ancestors
from model_builder.review.suggestions import Suggestion
from risktag.inference.scorer import Floats
from risktag.messages import text_hash
from risktag.model import Model
from risktag.taxonomy import Taxonomy

BLOCK_ROWS = 3000  # A larger register is learnt in random blocks, so that time grows only as its size does.
# Added before a logarithm, so that no single view can rule a class out.
SCORE_FLOOR = 1e-4
PREDICTION_FLOOR = 0.02
COUNT_FLOOR = 0.5


class Row(NamedTuple):
    text: str
    categories: tuple[int, ...]  # What its label stands for. Not empty.
    learnt: bool = False  # The model was trained on this label, so its scores are no evidence about it.


class Belief(NamedTuple):
    """The arrays have a probability for each leaf."""

    suspicion: float  # The probability that the true leaf is not one that the label stands for.
    from_text: Floats
    from_text_and_label: Floats


class PathRanker:
    """Ranks paths, cut at a depth, as the model does: by the number of levels at which each is expected to be right."""

    def __init__(self, taxonomy: Taxonomy, depth: int) -> None:
        # A short path repeats its leaf.
        self._leaf_paths = np.array([(taxonomy.lineages[leaf] + [leaf] * depth)[:depth] for leaf in taxonomy.leaves])
        self._paths = np.unique(self._leaf_paths, axis=0)

    def best(self, by_leaf: Floats, count: int) -> list[Suggestion]:
        by_level = np.array(
            [np.bincount(self._leaf_paths[:, level], by_leaf)[steps] for level, steps in enumerate(self._paths.T)]
        )
        order = np.argsort(-by_level.sum(axis=0), kind="stable")[:count]
        return [Suggestion(int(self._paths[i, -1]), float(by_level[-1, i])) for i in order]


def weigh_labels(model: Model, rows: Sequence[Row]) -> Iterator[tuple[int, Belief]]:
    """Each row's position and belief, in no order. Rows with no word that the model knows are passed over."""
    # Rows with the same terms and label are learnt once, or they would vouch for each other.
    copies = defaultdict(list)
    for position, row in enumerate(rows):
        copies[text_hash(" ".join(model.cleaner.terms(row.text))), row.categories].append(position)
    leaves = model.score([rows[first].text for first, *_ in copies.values()]).leaves[:, 0]
    groups = [positions for positions, leaf in zip(copies.values(), leaves, strict=True) if leaf >= 0]
    if not groups:
        return
    for block in np.array_split(np.random.default_rng(0).permutation(len(groups)), ceil(len(groups) / BLOCK_ROWS)):
        beliefs = _weigh_block(model, [rows[groups[group][0]] for group in block])
        for group, belief in zip(block, beliefs, strict=True):
            yield from ((position, belief) for position in groups[group])


def leaves_under(taxonomy: Taxonomy, category_sets: Sequence[Sequence[int]]) -> NDArray[np.bool_]:
    """A row for each set of categories, and a column for each leaf."""
    paths = ancestors(taxonomy, taxonomy.leaves)
    return np.array([np.isin(paths, categories).any(axis=1) for categories in category_sets])


def _weigh_block(model: Model, rows: Sequence[Row]) -> Iterator[Belief]:
    taxonomy, texts = model.taxonomy, [row.text for row in rows]
    numbers = {categories: i for i, categories in enumerate(dict.fromkeys(row.categories for row in rows))}
    labels = np.array([numbers[row.categories] for row in rows])
    frequency = np.bincount(labels) / len(rows)
    label_leaves = leaves_under(taxonomy, list(numbers))
    tops = ancestors(taxonomy, taxonomy.leaves)[:, 0]

    # A class is a group of leaves, under one top-level category, that no label tells apart.
    _, first_leaves, classes = np.unique([*label_leaves, tops], axis=1, return_index=True, return_inverse=True)
    label_classes = label_leaves[:, first_leaves]
    by_leaf = model.probabilities(texts)[:, taxonomy.leaves] + np.finfo(np.float32).eps
    evidence = np.where([[row.learnt] for row in rows], by_leaf.mean(axis=0), by_leaf)
    by_class = _sum_columns(evidence, classes)
    targets = normalize(by_class * label_classes[labels], "l1")

    weights = held_out_weights(texts, model.cleaner.terms, evidence)
    families = np.unique(tops[first_leaves], return_inverse=True)[1]
    family_views = _views(_sum_columns(by_class, families), _sum_columns(targets, families), weights)
    views = np.concatenate([_views(by_class, targets, weights), family_views[:, :, families]])
    # Where several labels stand for one class, each is as likely as its share of that class's rows.
    likelihood = normalize(np.array([targets[labels == label].sum(axis=0) for label in numbers.values()]), "l1", axis=0)
    stack = fit_stack(views, likelihood[labels], frequency[labels])

    share_of_class = by_leaf / _sum_columns(by_leaf, classes)[:, classes]
    suspicion = (stack.from_text_and_label * ~label_classes[labels]).sum(axis=1)
    return map(Belief, suspicion.tolist(), *(beliefs[:, classes] * share_of_class for beliefs in stack))


def _views(scores: Floats, targets: Floats, weights: Floats) -> Floats:
    """The frozen model's scores, each class's size, and what the other rows predict, both as it is and as a log."""
    others = np.maximum(targets.sum(axis=0) - targets, 0)
    predicted = weights @ targets
    logs = np.log([scores + SCORE_FLOOR, others + COUNT_FLOOR, np.maximum(predicted, 0) + PREDICTION_FLOOR])
    return np.array([*logs, predicted], np.float32)


def _sum_columns(values: Floats, groups: Indices) -> Floats:
    sums = np.zeros((len(values), groups.max() + 1), np.float32)
    np.add.at(sums.T, groups, values.T)
    return sums
