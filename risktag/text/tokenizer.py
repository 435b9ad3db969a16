"""Splits text into words and hashes them in one compiled pass. The builder and the worker both use it.

A word is a run of letters and digits. Case and accents do not count. Soft hyphens and other invisible
characters are skipped. Everything else, hyphens and apostrophes of any shape included, ends a word.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import compiled, kernel

LAST_CHARACTER = 0xFFFF  # Those above, mostly emoji, are read as this one, which ends a word.
_MULTIPLIER = 0x9E3779B97F4A7C15
_UNACCENTED = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})  # Not decomposed by NFKD.

Alphabet = NDArray[np.uint64]
Codes = NDArray[np.uint32]  # The code points of a text.


class Words(NamedTuple):
    hashes: NDArray[np.uint64]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]


def fold(word: str) -> str:
    """The spelling that a word is hashed by."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold())
    return "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Me", "Cf")).translate(_UNACCENTED)


@cache
def make_alphabet() -> Alphabet:
    """For each character, the (a, b) that take a word's hash h to a * h + b.

    One step thus covers a letter, a ligature that stands for several, a character to skip (1, 0)
    and one that ends the word (0, 0), with no branch. Models keep their own copy, so that a newer
    Unicode database cannot change their results.
    """
    steps = []
    for character in map(chr, range(LAST_CHARACTER + 1)):
        letters = fold(character)
        is_word = letters.isalnum() and unicodedata.category(character) in ("Lu", "Ll", "Lt", "Lo", "Nd")
        a, b = int(is_word or not letters), 0
        for letter in letters * is_word:
            a, b = a * _MULTIPLIER % 2**64, (b * _MULTIPLIER + ord(letter)) % 2**64
        steps.append((a, b))
    alphabet = np.array(steps, np.uint64)
    alphabet.flags.writeable = False
    return alphabet


def encode(texts: Sequence[str]) -> tuple[Codes, NDArray[np.int64]]:
    """The code points of all the texts, and the bounds between them."""
    joined = "".join(texts)
    codes = np.array([joined]).view(np.uint32)[: len(joined)]  # NumPy holds a string as its code points.
    return codes, np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)


@compiled
def allocate_words(characters: int) -> Words:
    edges, words = characters + 1, characters // 2 + 1  # The most that `scan` can find.
    return Words(np.empty(edges, np.uint64), np.empty(edges, np.int32), np.empty(words, np.int32))


@kernel
def scan(codes: Codes, alphabet: Alphabet, words: Words) -> int:
    """Fills `words` from one text, and returns how many it has."""
    hashes, starts, ends = words
    # First the edges, where words start and end by turns. Each step writes the next one, and only an edge moves on.
    # Unsigned indices spare Numba's test for negative ones, which would double the cost of this loop.
    edges, edge, current = starts, np.uint64(0), np.uint64(0)
    for position in range(len(codes)):
        code = min(codes[position], np.uint32(LAST_CHARACTER))
        following = current * alphabet[code, 0] + alphabet[code, 1]
        hashes[edge], edges[edge] = current, position
        edge += np.uint64((current == 0) != (following == 0))
        current = following
    hashes[edge], edges[edge] = current, len(codes)
    word_count = (np.int64(edge) + 1) // 2
    for word in range(word_count):
        hashes[word], starts[word], ends[word] = hashes[2 * word + 1], edges[2 * word], edges[2 * word + 1]
    return word_count  # type: ignore[return-value]


def find_words(text: str) -> Words:
    words = allocate_words(len(text))
    count = scan(encode([text])[0], make_alphabet(), words)
    return Words(words.hashes[:count], words.starts[:count], words.ends[:count])


def written_words(text: str) -> list[str]:
    words = find_words(text)
    return [text[start:end] for start, end in zip(words.starts.tolist(), words.ends.tolist(), strict=True)]


def split(text: str) -> list[str]:
    """The words of a text, folded."""
    return list(map(fold, written_words(text)))
