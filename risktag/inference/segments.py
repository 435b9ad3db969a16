"""Finds the parts of a text that are on the taxonomy's subject, so that a long story is scored by its point."""

import numpy as np

from risktag.compiling import kernel
from risktag.inference.decoding import Floats, Indices

SWITCH_COST = np.float32(5)  # The topicality that a stretch must gain or lose to count as a change of subject.
LONG_TEXT_TERMS = 300
PEAK_TERMS = 20  # The length, roughly, of the most topical passage of a long text.
PEAK_SHARE = 0.5  # In a long text, a stretch must be this topical beside that passage.
WHOLE_TEXT_SHARE = 1 / 3  # A shorter text is read whole if this much of it is on topic.


@kernel
def focus(terms: Indices, topicality: Floats, penalty: np.float32, leads: Floats) -> bool:
    """Whether any part is on topic. Leaves `leads` below zero at the terms to ignore: at none, if no part is."""
    if len(terms) > LONG_TEXT_TERMS:
        recent = peak = np.float32(0)
        for term in terms:
            recent = recent * np.float32(1 - 1 / PEAK_TERMS) + topicality[term]
            peak = max(peak, recent)
        bar = max(penalty, np.float32(peak * PEAK_SHARE / PEAK_TERMS))
        if _mark_stretches(terms, topicality, bar, leads):
            return True
    marked = _mark_stretches(terms, topicality, penalty, leads)
    if not 0 < marked < WHOLE_TEXT_SHARE * len(terms):
        leads[: len(terms)] = 0
    return marked > 0


@kernel
def _mark_stretches(terms: Indices, topicality: Floats, bar: np.float32, leads: Floats) -> int:
    """Returns how many terms are in stretches above the bar.

    This is Viterbi's algorithm with two states, which needs only the lead of one over the other.
    """
    lead = np.float32(0)
    for place in range(len(terms)):
        lead = min(max(lead, -SWITCH_COST), SWITCH_COST) + (topicality[terms[place]] - bar)
        leads[place] = lead
    marked = 0
    for step in range(len(terms)):
        earlier = np.uint32(len(terms) - 1 - step)
        lead = leads[earlier] if abs(leads[earlier]) > SWITCH_COST else lead
        leads[earlier] = lead
        marked += int(lead >= 0)
    return marked
