"""Each leaf's dictionary: the terms that speak for it, and where they came from."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array, lil_array

from model_builder.features.corpus import CleanCorpus
from risktag.artifact.serialization import Entry

SEED_ORIGINS = ("name", "keyword", "description")

Dictionary = list[Entry]  # A term comes once for each time that it was proposed.
Expansion = Callable[[Dictionary], Dictionary]  # Gives the entries to add to a dictionary.


def entries_for(words: Iterable[str], origin: str, corpus: CleanCorpus) -> Dictionary:
    """The entries for those of the words that the corpus has."""
    return [
        Entry(term, word, origin) for word in words for term in corpus.cleaner.terms(word) if term in corpus.present
    ]


def distinct(dictionary: Dictionary) -> Dictionary:
    """Each term once, with its first origin."""
    first: dict[str, Entry] = {}
    for entry in dictionary:
        first.setdefault(entry.term, entry)
    return list(first.values())


def count_dictionaries(dictionaries: Sequence[Dictionary], corpus: CleanCorpus) -> csr_array:
    """A row for each dictionary and a column for each term."""
    counts = lil_array((len(dictionaries), len(corpus.index)), dtype=np.float32)
    for row, dictionary in enumerate(dictionaries):
        for term, count in Counter(entry.term for entry in dictionary).items():
            counts[row, corpus.index[term]] = count
    return counts.tocsr()
