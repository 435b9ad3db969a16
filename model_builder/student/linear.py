"""Fits a linear model over terms, in which terms of like meaning share what is learnt about any of them."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.utils import gen_batches

from risktag.inference.scorer import Floats

BATCH = 64
TERMS_AT_ONCE = 1_000  # A second copy of all the weights would double the memory of a build.
MIN_STEPS = 400  # So that a few texts are still learnt.
MAX_STEPS = 2_000  # So that many texts take no longer.

Rows = NDArray[np.intp]


class Linear(NamedTuple):
    weights: Floats  # A row for each term.
    bias: Floats

    def __call__(self, texts: csr_array) -> Floats:
        outputs: Floats = texts @ self.weights + self.bias
        return outputs


class Schedule(NamedTuple):
    epochs: int
    own_rate: float
    shared_rate: float
    curvature: float  # Of the loss, roughly. Steps are damped by it.


def fit_linear(
    texts: csr_array,
    embeddings: Floats,
    outputs: int,
    errors: Callable[[Rows, Floats], Floats],
    schedule: Schedule,
    seed: int,
) -> Linear:
    """Gradient descent. `errors` takes some rows and their outputs, and says which way those should move.

    A term's weights are its embedding times a shared matrix, plus a residual of its own. So a term that no text
    has still gets weights.
    """
    random = np.random.default_rng(seed)
    dense = texts @ embeddings
    centre = dense.mean(axis=0)
    batches = []
    for rows in np.array_split(random.permutation(len(dense)), ceil(len(dense) / BATCH)):
        part = texts[rows]
        terms, columns = np.unique(part.indices, return_inverse=True)
        narrow = csr_array((part.data, columns, part.indptr), (len(rows), len(terms)))
        embedded = dense[rows] - centre
        # Texts that are alike would each take the same step, and together overshoot.
        overlap = schedule.own_rate * (narrow @ narrow.T).toarray() + schedule.shared_rate * embedded @ embedded.T
        damping = np.linalg.inv(np.eye(len(rows), dtype=np.float32) + schedule.curvature * overlap)
        batches.append((terms, narrow, narrow.T.tocsr(), embedded, damping, rows))

    own = np.zeros((len(embeddings), outputs), np.float32)
    shared = np.zeros((embeddings.shape[1], outputs), np.float32)
    bias = np.zeros(outputs, np.float32)
    epochs = max(min(schedule.epochs, MAX_STEPS // len(batches)), MIN_STEPS // len(batches), 1)
    order = np.concatenate([random.permutation(len(batches)) for _ in range(epochs)])
    for step, batch in enumerate(order):
        terms, narrow, transposed, embedded, damping, rows = batches[batch]
        weights = own[terms]
        error = damping @ errors(rows, narrow @ weights + embedded @ shared + bias) * (1 - step / len(order))
        own[terms] = weights + transposed @ (schedule.own_rate * error)
        shared += embedded.T @ (schedule.shared_rate * error)
        bias += error.mean(axis=0)
    for block in gen_batches(len(own), TERMS_AT_ONCE):
        own[block] += embeddings[block] @ shared
    return Linear(own, bias - centre @ shared)


def to_probabilities(logits: Floats) -> Floats:
    """Softmax, with a floor that keeps every leaf possible and the arithmetic clear of slow subnormal numbers."""
    probabilities: Floats = softmax(np.maximum(logits - logits.max(axis=1, keepdims=True), -30), axis=1)
    return probabilities
