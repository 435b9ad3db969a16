"""The linear model that ships: logistic regression on soft labels, averaged with Naive Bayes.

Naive Bayes fits the training texts less well, but loses less in the step from written examples to real texts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array, vstack
from sklearn.utils import gen_batches

from model_builder.hyperparameters import Hyperparameters
from model_builder.student.linear import TERMS_AT_ONCE, Linear, Rows, Schedule, fit_linear, to_probabilities
from risktag.artifact.serialization import NEVER
from risktag.inference.scorer import Floats

SOFTMAX_CURVATURE = 0.05


class SoftLabels(NamedTuple):
    """What one source of supervision says. It is all that the student sees of it."""

    texts: csr_array  # TF-IDF rows.
    probabilities: csr_array  # A column for each leaf, and a last one for "no incident".
    weights: Floats  # For each text.

    def log_sizes(self) -> Floats:
        """The log of each column's total, against that of the average leaf."""
        sizes = self.weights @ self.probabilities + 1
        return np.asarray(np.log(sizes / sizes[:-1].mean()), np.float32)

    def has_non_incidents(self) -> bool:
        return bool(self.probabilities[:, [-1]].sum() > 0)


@dataclass(frozen=True)
class Student:
    lineages: csr_array  # A row for each leaf, with a one for each category on its path.
    embeddings: Floats  # A row for each term.
    bayes_share: float
    tuned: Hyperparameters
    seed: int

    def learn(self, sources: Sequence[SoftLabels]) -> Linear:
        """Learns each leaf's wording as if all leaves were equally common, however common they are in each source."""
        texts, probabilities, weights = zip(*sources, strict=True)
        pooled = SoftLabels(vstack(texts, format="csr"), vstack(probabilities, format="csr"), np.concatenate(weights))
        # With little text, what a term means says more than where it happened to occur.
        terms_per_leaf = pooled.texts.nnz / self.lineages.shape[0]
        trust_in_terms = terms_per_leaf / (terms_per_leaf + self.tuned.half_trusted_terms)
        linear = self._logistic_regression(pooled, sources, trust_in_terms)
        self._mix_in_naive_bayes(linear, pooled, trust_in_terms * self.bayes_share)
        if not pooled.has_non_incidents():
            linear.weights[:, -1], linear.bias[-1] = linear.weights[:, :-1].mean(axis=1), NEVER
        return linear

    def _logistic_regression(self, pooled: SoftLabels, sources: Sequence[SoftLabels], trust_in_terms: float) -> Linear:
        """With logit adjustment: a source that lacks a leaf then says nothing against that leaf's words."""
        source_of = np.repeat(np.arange(len(sources)), [len(source.weights) for source in sources])
        adjustments = np.array([source.log_sizes() for source in sources])
        adjustments[:, -1] = 0  # Every incident does count against "no incident".

        def errors(rows: Rows, logits: Floats) -> Floats:
            wanted = pooled.probabilities[rows].toarray() - to_probabilities(logits + adjustments[source_of[rows]])
            return np.asarray((wanted * pooled.weights[rows, None]) @ self._paths @ self._paths.T)

        tuned = self.tuned
        pace = 1 / (1 + (len(source_of) / adjustments.shape[1] / tuned.plenty_of_texts) ** 2)
        rates = pace * trust_in_terms * tuned.own_rate, pace * tuned.shared_rate
        schedule = Schedule(tuned.epochs, *rates, SOFTMAX_CURVATURE)
        return fit_linear(pooled.texts, self.embeddings, adjustments.shape[1], errors, schedule, self.seed)

    def _mix_in_naive_bayes(self, linear: Linear, pooled: SoftLabels, share: float) -> None:
        """In place and a block of terms at a time, since a large taxonomy's weights take hundreds of megabytes."""
        memberships = csr_array(pooled.probabilities * pooled.weights[:, None])
        totals = pooled.texts.sum(axis=1) @ memberships
        # As if each leaf had as much text.
        memberships = csr_array(memberships * (totals[:-1].mean() / np.maximum(totals, 1e-9)))
        by_term, relatives = pooled.texts.T.tocsr(), self._paths @ self._paths.sum(axis=0)
        scale, totals = share * self.tuned.bayes_scale, np.zeros_like(linear.bias)
        for block in gen_batches(len(linear.weights), TERMS_AT_ONCE):
            counts = (by_term[block] @ memberships).toarray()
            counts += self.tuned.parent_sharing * (counts @ self._paths @ self._paths.T) / relatives
            counts += self.tuned.bayes_smoothing
            linear.weights[block] = (1 - share) * linear.weights[block] + scale * np.log(counts)
            totals += counts.sum(axis=0)
        linear.weights[:] -= scale * np.log(totals)
        linear.bias[:] *= 1 - share
        linear.bias[-1] += share * (pooled.log_sizes()[-1] + self.tuned.no_incident_bias)

    @cached_property
    def _paths(self) -> csr_array:
        """The lineages as unit rows in which ancestors count less than the leaf, and a row for "no incident"."""
        is_unshared = self.lineages.sum(axis=0) == 1
        paths = block_diag([self.lineages * np.where(is_unshared, 1, self.tuned.parent_sharing), [[1]]], format="csr")
        return csr_array((paths / paths.sum(axis=1)[:, None]).sqrt(), dtype=np.float32)
