"""The score above which results can be accepted unread."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta

from model_builder.evaluation.f1 import Reals
from model_builder.evaluation.figures import Acceptance

RISK = 0.05  # That the true precision is below the bound.
THRESHOLDS = 10


def find_acceptance(
    scores: Reals, right: NDArray[np.bool_], published: NDArray[np.bool_], precision: float
) -> Acceptance | None:
    """The lowest threshold whose Clopper-Pearson bound reaches `precision`.

    Trying many thresholds would find a lucky one. So only the scores' deciles are tried, and they share the risk.
    """
    if not published.any():
        return None
    scores = scores.round(3)  # As results give them.
    for threshold in np.unique(np.quantile(scores[published], np.arange(THRESHOLDS) / THRESHOLDS, method="lower")):
        accepted = published & (scores >= threshold)
        hits, misses = int((accepted & right).sum()), int((accepted & ~right).sum())
        bound = float(beta.ppf(RISK / THRESHOLDS, hits, misses + 1)) if hits else 0
        if bound >= precision:
            return Acceptance(float(threshold), float(accepted.mean()), hits / (hits + misses), bound)
    return None
