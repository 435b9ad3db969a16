"""What a word says beside its terms: about negation, about boilerplate and about the text's language.

A word's cues are frozen into the top three bytes of its slot in the cleaner's table. A format-1 model has none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import kernel
from risktag.text.tokenizer import Codes, Words

STEPS_PER_NAT = 16  # Log odds are stored as one signed byte.
ROLES_SHIFT = 40
BOILERPLATE_SHIFT = 48
FOREIGN_SHIFT = 56

# What stands between two words, weakest first.
SPACE = 0
COMMA = 1  # Or a dash, a bracket or a semicolon.
COLON = 2
FULL_STOP = 3  # Or a question or exclamation mark, before a space.
LINE_BREAK = 4
PARAGRAPH = 5

PackedCues = NDArray[np.int64]  # One for each word of a text.


class Cues(NamedTuple):
    roles: int = 0  # The flags of negation.py.
    boilerplate: float = 0  # The log odds that the word stands in boilerplate.
    foreign: float = 0  # The log odds that it stands in a text that is not English.

    def packed(self) -> int:
        boilerplate, foreign = (round(odds * STEPS_PER_NAT) % 256 for odds in (self.boilerplate, self.foreign))
        return self.roles << ROLES_SHIFT | boilerplate << BOILERPLATE_SHIFT | foreign << FOREIGN_SHIFT


@kernel
def log_odds(packed: np.int64, shift: int) -> int:
    """In steps of 1 / STEPS_PER_NAT."""
    return int(np.int8(packed >> shift))


@kernel
def is_capital(code: np.uint32) -> bool:
    return bool((code >= ord("A")) & (code <= ord("Z")) | (code >= ord("À")) & (code <= ord("Þ")))  # No branches.


@kernel
def gap_before(codes: Codes, words: Words, word: int) -> int:
    """The strongest break between a word and the one before it."""
    start, end = words.ends[np.uint32(word - 1)], words.starts[np.uint32(word)]
    if (end - start == 1) & (codes[np.uint32(start)] == ord(" ")):
        return SPACE
    return _strongest_break(codes, start, end)


@kernel
def _strongest_break(codes: Codes, start: int, end: int) -> int:
    gap = SPACE
    for code in codes[start:end]:
        if code == ord("\n"):
            gap = PARAGRAPH if gap >= LINE_BREAK else LINE_BREAK
        elif code in (ord("."), ord("?"), ord("!")) and end - start > 1:
            gap = max(gap, FULL_STOP)
        elif code in (ord(":"), ord("=")):
            gap = max(gap, COLON)
        elif code in (ord(","), ord(";"), ord("("), ord(")"), ord("|"), ord("–"), ord("—")) or (
            code == ord("-") and end - start > 1
        ):
            gap = max(gap, COMMA)
    return gap
