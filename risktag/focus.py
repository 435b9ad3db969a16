"""Finds the parts of a text that are on the taxonomy's subject, so that a long story is scored by its point."""

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import kernel

SWITCH_COST = np.float32(8)  # The topicality that a stretch must gain or lose to count as a change of subject.


@kernel
def focus(
    terms: NDArray[np.uint32], topicality: NDArray[np.float32], penalty: np.float32, leads: NDArray[np.float32]
) -> bool:
    """Whether any part is on topic. Leaves `leads` below zero at the terms to ignore: at none, if no part is.

    This is Viterbi's algorithm with two states, which needs only the lead of "on topic" over "off topic".
    """
    lead = np.float32(0)
    for place in range(len(terms)):
        lead = min(max(lead, -SWITCH_COST), SWITCH_COST) + topicality[terms[place]] + penalty
        leads[place] = lead
    found = False
    for place in range(len(terms) - 1, -1, -1):
        lead = leads[place] if abs(leads[place]) > SWITCH_COST else lead
        leads[place] = lead
        found |= lead >= 0
    if not found:
        leads[: len(terms)] = 0
    return found
