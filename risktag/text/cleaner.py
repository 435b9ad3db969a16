"""Turns words into terms through one frozen table.

Stemming, stop words, abbreviations, contractions and names were all settled at build time: each known word
or phrase (a form) maps to its terms, which may be none or several. The longest form wins. Boilerplate and
denied events give no terms.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import compiled, kernel
from risktag.text.boilerplate import mark_boilerplate
from risktag.text.cues import ROLES_SHIFT, Cues, PackedCues
from risktag.text.negation import DENIALS, mark_denied
from risktag.text.tokenizer import Alphabet, Codes, Words, allocate_words, encode, find_words, make_alphabet, scan

MAX_TERMS_IN_FORM = 15

# A slot holds a form's hash, then its entry: these flags, the number of its terms, where they start, and its cues.
KNOWN = 1
BEGINS_PHRASE = 2
CAPITALS_ONLY = 4
COUNT_SHIFT = 4
START_SHIFT = 8
START_MASK = 2**32 - 1
_MIXER = np.uint64(0xD6E8FEB86659FD93)


class FormTable(NamedTuple):
    alphabet: Alphabet
    slots: NDArray[np.uint64]
    form_terms: NDArray[np.uint32]


class Found(NamedTuple):
    """The terms of one text in order, each with the first and last word of its form. Then what is known by word."""

    terms: NDArray[np.uint32]
    first_words: NDArray[np.uint32]
    last_words: NDArray[np.uint32]
    cues: PackedCues
    ignored: NDArray[np.bool_]
    scratch: NDArray[np.int8]


@dataclass(frozen=True)
class Cleaner:
    vocabulary: Sequence[str]
    table: FormTable

    @classmethod
    def from_forms(
        cls,
        forms: Mapping[str, Sequence[str]],
        capitals_only: Collection[str] = (),
        cues: Mapping[str, Cues] | None = None,
    ) -> Self:
        """A word may have cues without being a form. A phrase may not."""
        cues = cues or {}
        vocabulary = sorted({term for terms in forms.values() for term in terms})
        index = {term: i for i, term in enumerate(vocabulary)}
        entries: dict[int, int] = {}
        form_terms = list(range(len(vocabulary)))  # Forms with one term, nearly all, share this part.
        spellings = list(dict.fromkeys([*forms, *cues]))
        hashes = iter(find_words(" ".join(spellings)).hashes.tolist())
        for form in spellings:
            key = next(hashes)
            for _ in range(form.count(" ")):
                entries[key] = entries.get(key, 0) | BEGINS_PHRASE
                key = int(_extend(np.uint64(key), np.uint64(next(hashes))))
            entry = entries.get(key, 0) & BEGINS_PHRASE | (cues[form].packed() if form in cues else 0)
            if form in forms:
                ids = [index[term] for term in forms[form][:MAX_TERMS_IN_FORM]]
                start = ids[0] if len(ids) == 1 else len(form_terms)
                form_terms += ids if len(ids) > 1 else []
                flags = KNOWN | CAPITALS_ONLY if form in capitals_only else KNOWN
                entry |= flags | len(ids) << COUNT_SHIFT | start << START_SHIFT
            entries[key] = entry
        slots = _fill_slots(np.array(list(entries.items()), np.uint64), 2 ** (2 * len(entries)).bit_length())
        table = FormTable(make_alphabet(), slots, np.array(form_terms, np.uint32))
        for array in table:
            array.flags.writeable = False  # As when loaded, so that Numba compiles each function once.
        return cls(vocabulary, table)

    def term_ids(self, text: str) -> NDArray[np.uint32]:
        return _clean_one(encode([text])[0], self.table)[0]

    def count_unknown(self, text: str) -> int:
        return _clean_one(encode([text])[0], self.table)[1]

    def terms(self, text: str) -> list[str]:
        return [self.vocabulary[term] for term in self.term_ids(text).tolist()]

    def without_ignored(self, text: str) -> str:
        """The text less its boilerplate and denied events."""
        _, _, ignored, starts = _clean_one(encode([text])[0], self.table)
        if not ignored.any():
            return text
        bounds = [*starts.tolist(), len(text)]
        return "".join(text[bounds[word] : bounds[word + 1]] for word in np.flatnonzero(~ignored).tolist()).strip()


@compiled
def allocate_terms(words: Words) -> Found:
    word_count = len(words.ends)
    # Pages that are never written cost nothing. As one block, it is kept by the allocator for the next call.
    by_term = np.empty((3, word_count * MAX_TERMS_IN_FORM), np.uint32)
    return Found(
        by_term[0],
        by_term[1],
        by_term[2],
        np.empty(word_count, np.int64),
        np.empty(word_count, np.bool_),
        np.empty(word_count, np.int8),
    )


@kernel
def clean(codes: Codes, table: FormTable, words: Words, found: Found) -> tuple[int, int, int]:
    """Fills `words` and `found` from one text. Returns the numbers of words, unknown words and terms."""
    word_count = scan(codes, table.alphabet, words)
    cues, ignored = found.cues[:word_count], found.ignored[:word_count]
    for word in range(word_count):
        cues[word] = _look_up(table.slots, words.hashes[word])
    ignored[:] = False
    mark_boilerplate(codes, words, cues, found.scratch, ignored)
    _mark_pairs(table.slots, words, found, word_count)
    unknown, term_count, roles = _find_terms(codes, table, words, found, word_count)
    if roles & DENIALS:
        mark_denied(codes, words, cues, ignored)
        term_count = _drop_ignored(found, term_count)
    return word_count, unknown, term_count


@kernel
def _mark_pairs(slots: NDArray[np.uint64], words: Words, found: Found, word_count: int) -> None:
    """Sets `scratch` at each word that, with the next, begins a phrase.

    Each look-up waits for memory. In a loop of their own, many can wait at once.
    """
    openers, count = found.first_words, np.uint64(0)  # That array is free until the terms are found.
    found.scratch[:word_count] = False
    for word in range(word_count - 1):
        openers[count] = word
        count += np.uint64(found.cues[word] & BEGINS_PHRASE != 0)
    for word in openers[:count]:
        found.scratch[word] = _look_up(slots, _extend(words.hashes[word], words.hashes[word + 1])) != 0


@kernel
def _find_terms(codes: Codes, table: FormTable, words: Words, found: Found, word_count: int) -> tuple[int, int, int]:
    """Returns the numbers of unknown words and of terms, and all the roles met."""
    terms, first_words, last_words, cues, ignored, begins_pair = found
    unknown = term_count = roles = 0
    last = -1
    for word in range(word_count):
        if word <= last:
            continue
        entry, last = cues[word], word
        if begins_pair[word]:
            entry, last = _longest_form(codes, table.slots, words, cues[:word_count], word)
        roles |= (entry | cues[word]) >> ROLES_SHIFT
        if ignored[word] or (entry & CAPITALS_ONLY and not _stands_out(codes, words, word, word_count)):
            continue
        # Numbers are not words that the model could have known.
        unknown += (entry & KNOWN == 0) & (codes[np.uint32(words.starts[word])] > ord("9"))
        count = entry >> COUNT_SHIFT & MAX_TERMS_IN_FORM
        start = entry >> START_SHIFT & START_MASK if count else 0
        # Half of all forms have no term. To write one and not count it costs less than a branch.
        place = np.uint64(term_count)
        terms[place], first_words[place], last_words[place] = table.form_terms[start], word, last
        for term in range(1, count):
            later = term_count + term
            terms[later], first_words[later], last_words[later] = table.form_terms[start + term], word, last
        term_count += count
    return unknown, term_count, roles


@kernel
def _longest_form(
    codes: Codes, slots: NDArray[np.uint64], words: Words, cues: PackedCues, word: int
) -> tuple[int, int]:
    """The entry and the last word of the longest form that starts at a word. A phrase's roles go to its last word."""
    key, ahead = words.hashes[word], word
    entry, phrase, last = cues[word], cues[word], word
    while phrase & BEGINS_PHRASE and ahead + 1 < len(cues):
        ahead += 1
        key = _extend(key, words.hashes[ahead])
        phrase = _look_up(slots, key)
        if phrase & KNOWN and (not phrase & CAPITALS_ONLY or _stands_out(codes, words, word, len(cues))):
            entry, last = phrase, ahead
            cues[last] |= phrase & 0xFF << ROLES_SHIFT
    return entry, last


@kernel
def _drop_ignored(found: Found, term_count: int) -> int:
    terms, first_words, last_words, _, ignored, _ = found
    kept = 0
    for term in range(term_count):
        terms[kept], first_words[kept], last_words[kept] = terms[term], first_words[term], last_words[term]
        kept += not ignored[first_words[term]]
    return kept


@kernel
def _stands_out(codes: Codes, words: Words, word: int, word_count: int) -> bool:
    """Whether a word is in capitals among others that are not: "IT" in "an IT outage", not in "IT WAS DOWN"."""
    if _has_lower_case(codes[words.starts[word] : words.ends[word]]):
        return False
    around = codes[words.starts[max(word - 2, 0)] : words.ends[min(word + 2, word_count - 1)]]
    return word_count == 1 or _has_lower_case(around)


@kernel
def _has_lower_case(codes: Codes) -> bool:
    for code in codes:  # noqa: SIM110 (Numba has no generator expressions)
        if ord("a") <= code <= ord("z"):
            return True
    return False


@kernel
def _extend(phrase: np.uint64, word: np.uint64) -> np.uint64:
    return phrase * _MIXER + word


@kernel
def _look_up(slots: NDArray[np.uint64], key: np.uint64) -> np.int64:
    """The key's entry, or zero."""
    return np.int64(slots[_find_slot(slots, key), 1])


@kernel
def _find_slot(slots: NDArray[np.uint64], key: np.uint64) -> np.uint64:
    """The slot that holds the key, or else the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = (key * _MIXER >> np.uint64(32)) & mask
    while (slots[slot, 0] != key) & (slots[slot, 0] != 0):  # One branch, which mostly goes the same way.
        slot = (slot + np.uint64(1)) & mask
    return slot


@compiled
def _fill_slots(entries: NDArray[np.uint64], size: int) -> NDArray[np.uint64]:
    slots = np.zeros((size, 2), np.uint64)
    for key, entry in entries:
        slot = _find_slot(slots, key)
        slots[slot, 0], slots[slot, 1] = key, entry
    return slots


@compiled
def _clean_one(codes: Codes, table: FormTable) -> tuple[NDArray[np.uint32], int, NDArray[np.bool_], NDArray[np.int32]]:
    """The terms, the number of unknown words, and whether each word is ignored and where it starts."""
    words = allocate_words(len(codes))
    found = allocate_terms(words)
    word_count, unknown, term_count = clean(codes, table, words, found)
    return found.terms[:term_count].copy(), unknown, found.ignored[:word_count], words.starts[:word_count]
