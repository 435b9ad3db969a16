"""Finds the stretches of a text that are signatures, disclaimers or footers."""

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import kernel
from risktag.text.cues import (
    BOILERPLATE_SHIFT,
    COLON,
    FULL_STOP,
    LINE_BREAK,
    PARAGRAPH,
    STEPS_PER_NAT,
    PackedCues,
    gap_before,
    is_capital,
    log_odds,
)
from risktag.text.tokenizer import Codes, Words

SWITCH_COST = 6 * STEPS_PER_NAT  # The evidence that a change between content and boilerplate needs.
PARAGRAPH_SWITCH_COST = 3 * STEPS_PER_NAT
NEVER = 2**40  # The cost of a change in the middle of a sentence.
TITLE_LINE_EVIDENCE = 2 * STEPS_PER_NAT  # The least that a name, a job title or an address on its own line gives.
MAX_TITLE_WORDS = 12

UNDECIDED = 0
CONTENT = 1
BOILERPLATE = 2


@kernel
def mark_boilerplate(
    codes: Codes, words: Words, cues: PackedCues, states: NDArray[np.int8], ignored: NDArray[np.bool_]
) -> None:
    """Viterbi's algorithm with two states, which may change wherever a sentence may begin. `states` is scratch space.

    If all of a text looks like boilerplate, the sentence that looks least like it stays.
    """
    if not _has_likely_stretch(cues):
        return
    # The lead of boilerplate over content. A text is expected to open with content.
    lead = log_odds(cues[0], BOILERPLATE_SHIFT) - SWITCH_COST
    title_end, has_boilerplate = 0, False
    for word in range(1, len(cues)):
        gap = gap_before(codes, words, word)
        may_switch = (word >= title_end) & ((gap >= FULL_STOP) | is_capital(codes[np.uint32(words.starts[word])]))
        cost = (PARAGRAPH_SWITCH_COST if gap == PARAGRAPH else SWITCH_COST) if may_switch else NEVER
        # With a lead of the whole cost, the best path passes through the leading state, whatever follows.
        states[word - 1] = BOILERPLATE * (lead >= cost) + CONTENT * (lead <= -cost)
        has_boilerplate |= lead >= cost
        lead = min(max(lead, -cost), cost)
        if gap >= LINE_BREAK:
            title_end = _end_of_title_line(codes, words, word, len(cues))
            lead += TITLE_LINE_EVIDENCE if title_end > word else 0
        odds = log_odds(cues[word], BOILERPLATE_SHIFT)
        lead += max(odds, 0) if word < title_end else odds  # "Head of Fraud" is no fraud.
    if not has_boilerplate and lead <= 0:
        return
    state = states[len(cues) - 1] = BOILERPLATE if lead > 0 else CONTENT
    has_content = False
    for word in range(len(cues) - 1, -1, -1):
        state = states[word] or state
        ignored[word] = state == BOILERPLATE
        has_content |= state == CONTENT
    if not has_content:
        _keep_likeliest_content(codes, words, cues, ignored)


@kernel
def _has_likely_stretch(cues: PackedCues) -> bool:
    """A quick test, which spares most texts the search for sentences."""
    recent = 0
    for packed in cues:
        recent = max(recent + log_odds(packed, BOILERPLATE_SHIFT), 0)
        if recent > PARAGRAPH_SWITCH_COST:
            return True
    return False


@kernel
def _end_of_title_line(codes: Codes, words: Words, first: int, word_count: int) -> int:
    """Where the line ends if it is short and mostly in Title Case, and else `first`. A form's field is no title."""
    titled = other = 0
    end = first
    while end < word_count and (end == first or gap_before(codes, words, end) < LINE_BREAK):
        if end - first == MAX_TITLE_WORDS or (end > first and gap_before(codes, words, end) == COLON):
            return first
        start, stop = words.starts[end], words.ends[end]
        if is_capital(codes[start]):
            titled += not is_capital(codes[stop - 1])
        else:
            other += codes[start] > ord("9")
        end += 1
    return end if titled > 2 * other else first


@kernel
def _keep_likeliest_content(codes: Codes, words: Words, cues: PackedCues, ignored: NDArray[np.bool_]) -> None:
    start = best_start = best_end = total = 0
    lowest = 0
    for word in range(len(cues)):
        total += log_odds(cues[word], BOILERPLATE_SHIFT)
        end = word + 1
        if end == len(cues) or gap_before(codes, words, end) >= FULL_STOP:
            if start == 0 or total < lowest:
                lowest, best_start, best_end = total, start, end
            start, total = end, 0
    ignored[best_start:best_end] = False
