"""Precision, recall and F1 at each level. A class is its whole path, and a level counts the labels that reach it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from risktag.inference.scorer import Scores
from risktag.taxonomy import Taxonomy

RESAMPLES = 500
Z_95 = 1.96

Indices = NDArray[np.int64]
Reals = NDArray[np.float64]


class F1(NamedTuple):
    weighted: float
    macro: float


class Confusion(NamedTuple):
    """Each pair of gold and predicted category that occurs, and how often. A prediction of -1 is no answer."""

    gold: Indices
    predicted: Indices
    counts: Indices

    @classmethod
    def of(cls, gold: Indices, predicted: Indices) -> "Confusion":
        pairs, counts = np.unique(np.stack([gold, predicted]), axis=1, return_counts=True)
        return cls(pairs[0], pairs[1], counts)

    def by_category(self) -> tuple[Reals, Reals, Reals]:
        """Gold and predicted counts for each category index, then rows of its precision, recall and F1."""
        size = max(self.gold.max(), self.predicted.max()) + 1
        support = np.bincount(self.gold, self.counts, size)
        chosen = np.bincount(self.predicted + 1, self.counts, size + 1)[1:]
        right = np.bincount(self.gold, self.counts * (self.gold == self.predicted), size)
        totals = np.array([chosen, support, (support + chosen) / 2])
        measures = np.divide(right, totals, out=np.zeros_like(totals), where=totals > 0)
        return support.astype(float), chosen.astype(float), measures

    def averages(self) -> Reals:
        """Precision, recall and F1: a row weighted by class, and a macro row over classes that are gold or chosen."""
        support, chosen, measures = self.by_category()
        return np.array([measures @ support / support.sum(), measures[:, support + chosen > 0].mean(axis=1)])

    def margins(self) -> Reals:
        """Half the width of each average's 95% interval, from its bootstrap standard error.

        Percentiles would do worse: rare classes drop out of resamples, which shifts them off the macro figures.
        """
        random, total = np.random.default_rng(0), self.counts.sum()
        draws = (random.multinomial(total, self.counts / total) for _ in range(RESAMPLES))
        margins: Reals = Z_95 * np.std([self._replace(counts=draw).averages() for draw in draws], axis=0)
        return margins


def f1_by_level(taxonomy: Taxonomy, gold: ArrayLike, predicted: ArrayLike) -> list[F1]:
    """From category indices, such as `model.score(texts).leaves[:, 0]`, for each level that a gold label reaches."""
    gold, predicted = ancestors(taxonomy, gold), ancestors(taxonomy, predicted)
    return [
        F1(*Confusion.of(truth[truth >= 0], guess[truth >= 0]).averages()[:, 2].tolist())
        for truth, guess in zip(gold.T, predicted.T, strict=True)
        if (truth >= 0).any()
    ]


def ancestors(taxonomy: Taxonomy, categories: ArrayLike) -> Indices:
    """Adds an axis that holds each category's path, level by level, and -1 past its end or for -1."""
    paths = [path + [-1] * (taxonomy.depth - len(path)) for path in (*taxonomy.lineages, [])]
    return np.array(paths)[np.asarray(categories, np.int64)]


def gold_paths(taxonomy: Taxonomy, categories: Sequence[int | None]) -> Indices:
    """As `ancestors`. A text that is no incident gets one more top-level class, numbered `len(taxonomy)`."""
    paths = ancestors(taxonomy, [-1 if category is None else category for category in categories])
    paths[[category is None for category in categories], 0] = len(taxonomy)
    return paths


def predicted_paths(taxonomy: Taxonomy, scores: Scores, with_none: bool) -> Indices:
    """By text, rank and level. `with_none` makes the class of no incident the first answer for a refused text."""
    paths = ancestors(taxonomy, scores.leaves)
    if with_none:
        paths[is_refused(scores), 0, 0] = len(taxonomy)
    return paths


def is_refused(scores: Scores) -> NDArray[np.bool_]:
    refused: NDArray[np.bool_] = scores.off_topic | (scores.leaves[:, 0] < 0)
    return refused
