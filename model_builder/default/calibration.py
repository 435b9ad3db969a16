"""Scales the logits so that scores match how often they are right, judged on labels that were held out."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

from model_builder.default.linear import softmax
from model_builder.progress import track
from risktag.scorer import Floats

MIN_LABELS = 50
FOLDS = 3
SCALE_BOUNDS = (0.25, 4)


def cross_validate(held_out_logits: Callable[[list[int], list[int]], Floats], labels: int, seed: int) -> Floats:
    """Each label's logits from a model that has not seen it. The callable takes the labels to use, then to score."""
    order = np.random.default_rng(seed).permutation(labels)
    folds = [fold.tolist() for fold in np.array_split(order, FOLDS)]
    logits = [held_out_logits(sorted({*range(labels)} - {*fold}), fold) for fold in track(folds, "Calibrating")]
    return np.concatenate(logits)[np.argsort(order)]


def fit_scale(logits: Floats, levels: list[Floats]) -> float:
    """`levels` marks, for each level and label, the leaves that would be right at that level."""

    def loss(scale: float) -> float:
        probabilities = softmax(scale * logits)
        return -sum(float(np.log((probabilities * right).sum(axis=1)).sum()) for right in levels)

    return float(minimize_scalar(loss, bounds=SCALE_BOUNDS, method="bounded").x)
