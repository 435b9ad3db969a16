"""From a word to its Porter stem, and back to the other words that have that stem."""

from collections.abc import Iterable
from functools import cache

from nltk.stem import PorterStemmer

ENDINGS = ("", "e", "s", "es", "ed", "ing", "er", "ers")

stem = cache(PorterStemmer().stem)


def inflections(words: Iterable[str]) -> set[str]:
    """A keyword should match however a later text inflects it, although the worker does not stem."""
    found = set()
    for word in words:
        root = stem(word)
        roots = {word, word.removesuffix("e"), root, root.removesuffix("e"), root + root[-1]}
        guesses = {start + ending for start in roots for ending in ENDINGS}
        found |= {guess for guess in (*guesses, root[:-1] + "y") if stem(guess) == root}
    return found
