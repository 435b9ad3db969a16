"""Drops the terms that do not tell a category from the others, by the function-aware component (FAC)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from model_builder.dictionaries.dictionary import SEED_ORIGINS, Dictionary, count_dictionaries
from model_builder.features.corpus import CleanCorpus
from risktag.taxonomy import Taxonomy

TOLERATED_SHARE = 0.1  # Of the rival dictionaries, this many may have a term as often as its own does.


def fac(
    own: NDArray[np.float64], total: NDArray[np.float64], squares: NDArray[np.float64], rivals: int
) -> NDArray[np.float64]:
    """FAC from a term's count in a dictionary, and the sum and sum of squares of its counts in the rival ones.

    Where the rivals do not vary, the score is infinite: positive for a term that only this dictionary has.
    """
    excess = own - (own + total) / (rivals + 1)
    variance = squares / rivals - (total / rivals) ** 2
    return np.divide(excess, variance, out=np.where(excess > 0, np.inf, -np.inf), where=variance > 1e-12)


def consolidate(dictionaries: Sequence[Dictionary], taxonomy: Taxonomy, corpus: CleanCorpus) -> list[Dictionary]:
    """A dictionary's rivals are those outside its top-level family, so a family may share terms.

    The analyst's own words always stay, and a dictionary that would end up empty is left as it was.
    """
    counts = count_dictionaries(dictionaries, corpus).astype(np.float64)
    families = np.array([taxonomy.lineages[leaf][0] for leaf in taxonomy.leaves])
    consolidated = list(dictionaries)
    for family in np.unique(families):
        rivals = counts[families != family]
        if not (size := rivals.shape[0]):
            continue
        total, squares = rivals.sum(axis=0), rivals.power(2).sum(axis=0)
        tolerated = np.array([TOLERATED_SHARE * size])
        threshold = fac(np.ones(1), tolerated, tolerated, size)
        for row in np.flatnonzero(families == family).tolist():
            own = counts[[row]]
            kept = own.indices[fac(own.data, total[own.indices], squares[own.indices], size) >= threshold]
            terms = {corpus.cleaner.vocabulary[term] for term in kept}
            entries = [e for e in dictionaries[row] if e.term in terms or e.origin in SEED_ORIGINS]
            consolidated[row] = entries or dictionaries[row]
    return consolidated
