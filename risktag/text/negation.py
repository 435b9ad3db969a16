"""Finds the events that a text denies: "not a cyber attack", "Data breach: No", "posing as a bank employee".

Only events and culprits can be denied. A duty that was not done ("did not report", "no consent") is the incident.
"""

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import kernel
from risktag.text.cues import COMMA, LINE_BREAK, ROLES_SHIFT, SPACE, PackedCues, gap_before
from risktag.text.tokenizer import Codes, Words

# A word's roles. The builder's word lists give them.
DENIES_NEXT = 1  # "not": "was not hacked", but not "did not report fraud".
DENIES_AHEAD = 2  # "no", "not a", "posing as": "no customer data was stolen".
DENIES_BEHIND = 4  # "ruled out".
ANSWERS_NO = 8  # "No" or "none" as the whole answer in a form.
EVENT = 16  # "fraud", "hacked", "employee".
LINK = 32  # Words that a denial passes over: "no evidence of fraud".
CONJUNCTION = 64  # "or", which carries a denial on to the next event.
DENIALS = DENIES_NEXT | DENIES_AHEAD | DENIES_BEHIND | ANSWERS_NO

MAX_WORDS_PASSED = 2  # Other words between a denial and its event.
MAX_WORDS_BEHIND = 5


@kernel
def mark_denied(codes: Codes, words: Words, cues: PackedCues, ignored: NDArray[np.bool_]) -> None:
    for word in range(len(cues)):
        roles = cues[word] >> ROLES_SHIFT
        if not roles & DENIALS:
            continue
        if roles & (DENIES_NEXT | DENIES_AHEAD):
            last = _last_denied(codes, words, cues, word, MAX_WORDS_PASSED if roles & DENIES_AHEAD else 0)
            ignored[word + 1 : last + 1] = True
        if roles & DENIES_BEHIND or (roles & ANSWERS_NO and _is_answer(codes, words, word, len(cues))):
            ignored[_first_denied(codes, words, cues, word) : word] = True


@kernel
def _last_denied(codes: Codes, words: Words, cues: PackedCues, denial: int, may_pass: int) -> int:
    """The last word of the events that follow a denial in its clause, or the denial itself if none does."""
    last = denial
    for word in range(denial + 1, len(cues)):
        roles = cues[word] >> ROLES_SHIFT
        if gap_before(codes, words, word) != SPACE:
            break
        if roles & EVENT:
            last = word
        elif not roles & (LINK | CONJUNCTION):
            may_pass -= 1
        if may_pass < 0 or (last != denial and not roles & (EVENT | CONJUNCTION)):
            break
    return last


@kernel
def _first_denied(codes: Codes, words: Words, cues: PackedCues, denial: int) -> int:
    """The first word of the clause before a denial if that names an event, and else the denial itself."""
    first, roles = denial, 0
    while first > max(denial - MAX_WORDS_BEHIND, 0):
        first -= 1
        roles |= cues[first] >> ROLES_SHIFT
        if first and gap_before(codes, words, first) != SPACE:
            break
    return first if roles & EVENT else denial


@kernel
def _is_answer(codes: Codes, words: Words, word: int, word_count: int) -> bool:
    """Whether a word stands alone after a field's name, on the same line."""
    follows_field = word > 0 and COMMA <= gap_before(codes, words, word) < LINE_BREAK
    return follows_field and (word + 1 == word_count or gap_before(codes, words, word + 1) != SPACE)
