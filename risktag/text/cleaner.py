"""Turns words into terms through one frozen table.

Stemming, stop words, abbreviations, contractions and names were all settled at build time: each known word
or phrase (a form) maps to its terms, which may be none or several. The longest form wins.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import compiled, kernel
from risktag.text.tokenizer import Alphabet, Words, allocate_words, encode, find_words, make_alphabet, scan

MAX_TERMS_IN_FORM = 15

# A slot holds a form's hash, then its entry: these flags, the number of its terms, and where they start.
KNOWN, BEGINS_PHRASE, CAPITALS_ONLY = 1, 2, 4
COUNT_SHIFT, START_SHIFT = 4, 8
_MIXER = np.uint64(0xD6E8FEB86659FD93)


class FormTable(NamedTuple):
    alphabet: Alphabet
    slots: NDArray[np.uint64]
    form_terms: NDArray[np.uint32]


class Found(NamedTuple):
    """The terms of one text in order, each with the first and last word of its form."""

    terms: NDArray[np.uint32]
    first_words: NDArray[np.uint32]
    last_words: NDArray[np.uint32]


@dataclass(frozen=True)
class Cleaner:
    vocabulary: Sequence[str]
    table: FormTable

    @classmethod
    def from_forms(cls, forms: Mapping[str, Sequence[str]], capitals_only: Collection[str] = ()) -> Self:
        vocabulary = sorted({term for terms in forms.values() for term in terms})
        index = {term: i for i, term in enumerate(vocabulary)}
        entries: dict[int, int] = {}
        form_terms = list(range(len(vocabulary)))  # Forms with one term, nearly all, share this part.
        hashes = iter(find_words(" ".join(forms)).hashes.tolist())
        for form, terms in forms.items():
            key = next(hashes)
            for _ in range(form.count(" ")):
                entries[key] = entries.get(key, 0) | BEGINS_PHRASE
                key = int(_extend(np.uint64(key), np.uint64(next(hashes))))
            ids = [index[term] for term in terms[:MAX_TERMS_IN_FORM]]
            start = ids[0] if len(ids) == 1 else len(form_terms)
            form_terms += ids if len(ids) > 1 else []
            flags = KNOWN | CAPITALS_ONLY * (form in capitals_only) | entries.get(key, 0) & BEGINS_PHRASE
            entries[key] = flags | len(ids) << COUNT_SHIFT | start << START_SHIFT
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


@compiled
def allocate_terms(words: Words) -> Found:
    size = len(words.hashes) * MAX_TERMS_IN_FORM  # Pages that are never written cost nothing.
    return Found(np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint32))


@kernel
def clean(codes: NDArray[np.uint32], table: FormTable, words: Words, found: Found) -> tuple[int, int, int]:
    """Fills `words` and `found` from one text. Returns the numbers of words, unknown words and terms."""
    alphabet, slots, form_terms = table
    terms, first_words, last_words = found
    hashes, starts, _ = words
    word_count = scan(codes, alphabet, words)
    word = unknown = term_count = 0
    while word < word_count:
        key = hashes[word]
        entry = phrase = np.int64(slots[_find_slot(slots, key), 1])
        last = ahead = word
        while phrase & BEGINS_PHRASE and ahead + 1 < word_count:
            ahead += 1
            key = _extend(key, hashes[ahead])
            phrase = np.int64(slots[_find_slot(slots, key), 1])
            if phrase & KNOWN and (not phrase & CAPITALS_ONLY or _stands_out(codes, words, word, word_count)):
                entry, last = phrase, ahead
        if not entry & KNOWN:
            unknown += codes[starts[word]] > ord("9")  # Numbers are not words that the model could have known.
        elif not entry & CAPITALS_ONLY or _stands_out(codes, words, word, word_count):
            start = entry >> START_SHIFT
            for place in range(start, start + (entry >> COUNT_SHIFT & MAX_TERMS_IN_FORM)):
                terms[term_count], first_words[term_count], last_words[term_count] = form_terms[place], word, last
                term_count += 1
        word = last + 1
    return word_count, unknown, term_count


@kernel
def _stands_out(codes: NDArray[np.uint32], words: Words, word: int, word_count: int) -> bool:
    """Whether a word is in capitals among others that are not: "IT" in "an IT outage", not in "IT WAS DOWN"."""
    if _has_lower_case(codes[words.starts[word] : words.ends[word]]):
        return False
    around = codes[words.starts[max(word - 2, 0)] : words.ends[min(word + 2, word_count - 1)]]
    return word_count == 1 or _has_lower_case(around)


@kernel
def _has_lower_case(codes: NDArray[np.uint32]) -> bool:
    for code in codes:  # noqa: SIM110 (Numba has no generator expressions)
        if ord("a") <= code <= ord("z"):
            return True
    return False


@kernel
def _extend(phrase: np.uint64, word: np.uint64) -> np.uint64:
    return phrase * _MIXER + word


@kernel
def _find_slot(slots: NDArray[np.uint64], key: np.uint64) -> np.uint64:
    """The slot that holds the key, or else the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = (key * _MIXER >> np.uint64(32)) & mask
    while slots[slot, 0] != key and slots[slot, 0] != 0:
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
def _clean_one(codes: NDArray[np.uint32], table: FormTable) -> tuple[NDArray[np.uint32], int]:
    words = allocate_words(len(codes))
    found = allocate_terms(words)
    _, unknown, term_count = clean(codes, table, words, found)
    return found.terms[:term_count].copy(), unknown
