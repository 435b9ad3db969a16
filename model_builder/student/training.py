"""The linear model that ships: fitted to the teacher's probabilities, the labels and the analyst's own words."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from model_builder.dictionaries.dictionary import CleanCorpus
from model_builder.features.categories import Categories
from model_builder.student.linear import Linear, Schedule, fit_linear, softmax
from risktag.inference.scorer import Floats

SCHEDULE = Schedule(epochs=10, own_rate=2.0, shared_rate=0.25, slope=0.05)
HALF_TRUSTED_TEXTS, MIN_TRUST = 100, 0.05
PLENTY_FOR_A_LEAF = 800
MAX_SHRINKAGE, SHRINKAGE = 0.04, 4
LABEL_REPEATS = 2
EXAMPLES_WEIGHT, THIN_FAMILY = 1.5, 25


class Examples(NamedTuple):
    texts: csr_array
    targets: Floats


@dataclass(frozen=True)
class Student:
    categories: Categories
    corpus: CleanCorpus
    meanings: Floats
    seed: int

    def learn(self, texts: csr_array, probabilities: Floats, labelled: list[int]) -> Linear:
        rows = [*range(texts.shape[0]), *labelled * (LABEL_REPEATS - 1)]
        inputs = vstack([texts[rows], self._examples.texts], format="csr")
        targets = np.vstack([probabilities[rows], self._examples.targets])
        weights, bias = self._fit(inputs, targets, len(rows))

        # Texts teach that a family which they lack never occurs. The analyst's words make up for that.
        family_sizes = (probabilities.sum(axis=0) @ self.categories.lineages)[self.categories.families]
        extra = self._from_examples.weights * (EXAMPLES_WEIGHT / (1 + family_sizes / THIN_FAMILY))
        weights += extra
        bias -= (texts if len(rows) else inputs).mean(axis=0) @ extra

        # This changes no score. It makes a weight mean "against the other leaves", which evidence relies on.
        weights -= (weights @ targets.mean(axis=0))[:, None]
        self._push_away(weights)
        return Linear(weights, bias)

    @cached_property
    def _examples(self) -> Examples:
        texts, owners = zip(*self.categories.examples, strict=True)
        covered = self.categories.leaves_under(list(owners))
        covered /= covered.sum(axis=1, keepdims=True)
        return Examples(self.corpus.weigh(texts), covered)

    @cached_property
    def _from_examples(self) -> Linear:
        return self._fit(*self._examples, corpus_texts=0)

    def _fit(self, inputs: csr_array, targets: Floats, corpus_texts: int) -> Linear:
        # With few leaves, a penalty on large logits stops the student from learning the teacher's slips.
        shrinkage = min(MAX_SHRINKAGE, SHRINKAGE / targets.shape[1] ** 2)
        schedule = _schedule(corpus_texts, targets.shape[1])
        return fit_linear(inputs, self.meanings, targets, lambda z: softmax(z) + shrinkage * z, schedule, self.seed)

    def _push_away(self, weights: Floats) -> None:
        """A not-keyword weighs against its category twice as much as the strongest term weighs for any."""
        strongest = weights.max()
        for index, category in enumerate(self.categories.taxonomy):
            for term in self.corpus.leading_terms(category.not_keywords):
                weights[term, self.categories.leaves_under([index])[0] > 0] = -2 * strongest


def _schedule(texts: int, leaves: int) -> Schedule:
    # With few texts, what a term means says more than where it happened to occur.
    trust = max(texts / (texts + HALF_TRUSTED_TEXTS), MIN_TRUST)
    # With plenty for each leaf, smaller steps get as far, and fit less noise.
    pace = 1 / (1 + (texts / leaves / PLENTY_FOR_A_LEAF) ** 2)
    return SCHEDULE._replace(own_rate=pace * trust * SCHEDULE.own_rate, shared_rate=pace * SCHEDULE.shared_rate)
