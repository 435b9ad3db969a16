"""Tells English from other languages, by the words' frozen log odds and by their letters."""

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import kernel
from risktag.text.cues import FOREIGN_SHIFT, STEPS_PER_NAT, PackedCues, is_capital, log_odds
from risktag.text.tokenizer import Codes, Words

FOREIGN_EVIDENCE = STEPS_PER_NAT  # What a foreign text must show, beside this much for each word:
FOREIGN_EVIDENCE_PER_WORD = STEPS_PER_NAT // 4
ENGLISH_EVIDENCE = -12 * STEPS_PER_NAT  # Settles it at once, so that a footer in another language does not count.
ACCENT_EVIDENCE = 2 * STEPS_PER_NAT
UNLISTED_EVIDENCE = 2 * STEPS_PER_NAT  # Of a long word that no list has. It counts only beside other evidence.
LONG_WORD = 8  # Shorthand is shorter.
LAST_LATIN_LETTER = 0x36F  # With the combining accents.


@kernel
def is_foreign(codes: Codes, words: Words, cues: PackedCues, ignored: NDArray[np.bool_]) -> bool:
    evidence = unlisted = 0
    needed, has_foreign_word = FOREIGN_EVIDENCE, False
    for word in range(len(cues)):
        letters = codes[words.starts[word] : words.ends[word]]
        if ignored[word] or letters[0] <= ord("9"):
            continue
        odds = _word_evidence(letters, cues[word])
        if odds > 0 and word > 0 and is_capital(letters[0]):  # It may be a name or an acronym.
            odds //= 3
        has_foreign_word |= odds > STEPS_PER_NAT
        if not cues[word] and len(letters) >= LONG_WORD and not is_capital(letters[0]):
            unlisted = UNLISTED_EVIDENCE
        evidence += odds
        needed += FOREIGN_EVIDENCE_PER_WORD
        if evidence < ENGLISH_EVIDENCE:
            return False
    return evidence + (unlisted if has_foreign_word else 0) > needed


@kernel
def _word_evidence(letters: Codes, packed: np.int64) -> int:
    listed = log_odds(packed, FOREIGN_SHIFT)
    if listed < 0:
        return listed
    highest = letters[0]
    for letter in letters:
        highest = max(highest, letter)
    if highest > LAST_LATIN_LETTER:  # By the letter, since some scripts put no space between words.
        return STEPS_PER_NAT * len(letters)
    return listed + (ACCENT_EVIDENCE if highest > ord("z") else 0)
