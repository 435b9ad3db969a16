"""Fits a linear model over terms, in which terms of like meaning share what is learnt about any of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from risktag.inference.scorer import Floats

BATCH = 64
MIN_STEPS, MAX_STEPS = 400, 2_000


class Linear(NamedTuple):
    weights: Floats  # A row for each term.
    bias: Floats

    def __call__(self, texts: csr_array) -> Floats:
        outputs: Floats = texts @ self.weights + self.bias
        return outputs


class Schedule(NamedTuple):
    """Stopping after a fixed amount of gradient descent is the only regularisation."""

    epochs: int
    own_rate: float
    shared_rate: float
    slope: float  # The link's, roughly. Steps are damped by it.


def fit_linear(
    texts: csr_array, meanings: Floats, targets: Floats, link: Callable[[Floats], Floats], schedule: Schedule, seed: int
) -> Linear:
    """A term's weights are its meaning times a shared matrix, plus a residual of its own.

    So a term that no text has still gets weights. With softmax for the link this is logistic regression,
    and with the identity, least squares.
    """
    random = np.random.default_rng(seed)
    dense = texts @ meanings
    centre = dense.mean(axis=0)
    batches = []
    for rows in np.array_split(random.permutation(len(targets)), -(-len(targets) // BATCH)):
        part = texts[rows]
        terms, columns = np.unique(part.indices, return_inverse=True)
        narrow = csr_array((part.data, columns, part.indptr), (len(rows), len(terms)))
        meaning = dense[rows] - centre
        # Texts that are alike would each take the same step, and together overshoot.
        overlap = schedule.own_rate * (narrow @ narrow.T).toarray() + schedule.shared_rate * meaning @ meaning.T
        damping = np.linalg.inv(np.eye(len(rows), dtype=np.float32) + schedule.slope * overlap)
        batches.append((terms, narrow, narrow.T.tocsr(), meaning, damping, rows))

    own = np.zeros((len(meanings), targets.shape[1]), np.float32)
    shared = np.zeros((meanings.shape[1], targets.shape[1]), np.float32)
    bias = np.zeros(targets.shape[1], np.float32)
    epochs = max(min(schedule.epochs, MAX_STEPS // len(batches)), MIN_STEPS // len(batches), 1)
    order = np.concatenate([random.permutation(len(batches)) for _ in range(epochs)])
    for step, batch in enumerate(order):
        terms, narrow, transposed, meaning, damping, rows = batches[batch]
        weights = own[terms]
        error = damping @ (targets[rows] - link(narrow @ weights + meaning @ shared + bias)) * (1 - step / len(order))
        own[terms] = weights + transposed @ (schedule.own_rate * error)
        shared += meaning.T @ (schedule.shared_rate * error)
        bias += error.mean(axis=0)
    return Linear(own + meanings @ shared, bias - centre @ shared)


def softmax(logits: Floats) -> Floats:
    # The floor keeps every category possible, and the arithmetic clear of subnormal numbers, which are slow.
    powers = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    probabilities: Floats = powers / powers.sum(axis=1, keepdims=True)
    return probabilities
