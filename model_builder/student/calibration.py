"""Scales the logits so that scores match how often they are right, judged on labels that were held out."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

from model_builder.progress import in_parallel
from model_builder.student.linear import Linear, Rows, to_probabilities
from risktag.inference.scorer import Floats

MIN_LABELS = 50
FOLDS = 3
SCALE_BOUNDS = (0.25, 4)


def fit_calibrated(fit: Callable[[Rows], Linear], texts: csr_array, levels: list[Floats], seed: int) -> Linear:
    """`fit` learns from the labels at the given places, and `texts` has a row for each. Too few calibrate nothing."""
    every = np.arange(texts.shape[0])
    if len(every) < MIN_LABELS:
        return fit(every)
    order = np.random.default_rng(seed).permutation(every)
    folds = np.array_split(order, FOLDS)
    whole, *partial = in_parallel(fit, [every, *(np.setdiff1d(every, fold) for fold in folds)], "Learning")
    held_out = np.concatenate([linear(texts[fold])[:, :-1] for linear, fold in zip(partial, folds, strict=True)])
    scale = fit_scale(held_out, [right[order] for right in levels])
    return Linear(scale * whole.weights, scale * whole.bias)


def fit_scale(logits: Floats, levels: list[Floats]) -> float:
    """`levels` marks, for each level and label, the leaves that would be right at that level."""

    def loss(scale: float) -> float:
        probabilities = to_probabilities(scale * logits)
        return -sum(float(np.log((probabilities * right).sum(axis=1)).sum()) for right in levels)

    return float(minimize_scalar(loss, bounds=SCALE_BOUNDS, method="bounded").x)
