"""Learns from a few labels a regularised shift of the label-free logits."""

from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model_builder.features.categories import Categories
from model_builder.hyperparameters import Hyperparameters
from model_builder.student.linear import Rows, to_probabilities
from risktag.inference.scorer import Floats

STEPS = 60
MOMENTUM = 0.8
MAX_LABELS = 3_000  # The cost is cubic in them. The student learns from any further ones directly.
MAX_CURVATURE = 0.5  # Of the softmax loss.


class Labels(NamedTuple):
    rows: Rows  # Of the labelled texts in the corpus.
    allowed: Floats  # For each, a one for every leaf that its label covers.

    def take(self, places: Rows | slice) -> "Labels":
        return Labels(self.rows[places], self.allowed[places])

    def trust(self, tuned: Hyperparameters) -> float:
        """From 0 with no labels to 1 with many."""
        return len(self.rows) / (len(self.rows) + tuned.half_trusted_labels)


def learn_shift(
    logits: Floats, points: Floats, terms: csr_array, categories: Categories, labels: Labels, tuned: Hyperparameters
) -> Floats:
    """Kernel logistic regression with weights for every category, which a leaf sums along its path.

    So a label also helps its siblings, and one that stops at a parent counts for all the leaves below it.
    """
    rows, allowed = labels.take(slice(None, None, ceil(len(labels.rows) / MAX_LABELS)))
    kernel = tuned.embedding_variance * points @ points[rows].T + 1  # The constant lets each leaf's bias move.
    kernel += tuned.term_variance * (terms @ terms[rows].T).toarray()
    lineages = categories.lineages / np.float32(np.sqrt(categories.taxonomy.depth))

    def along_paths(weights: Floats) -> Floats:
        return np.asarray(weights @ lineages @ lineages.T)

    among_labelled = kernel[rows]
    damping = np.linalg.inv(MAX_CURVATURE * among_labelled + np.eye(len(rows), dtype=np.float32))
    weights, velocity = np.zeros_like(allowed), np.zeros_like(allowed)
    for _ in range(STEPS):
        ahead = weights + MOMENTUM * velocity
        shifted = logits[rows] + among_labelled @ along_paths(ahead)
        error = to_probabilities(np.where(allowed > 0, shifted, -np.inf)) - to_probabilities(shifted)
        velocity = MOMENTUM * velocity + damping @ (error - ahead)
        weights += velocity
    return np.asarray(kernel @ along_paths(weights))
