"""Each leaf's dictionary: the terms that speak for it, and where they came from."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, lil_array

from model_builder.corpus import count_terms, fit_idf, texts_with_each_term, weigh
from risktag.cleaner import Cleaner
from risktag.parts import Entry
from risktag.scorer import Floats

SEED_ORIGINS = ("name", "keyword", "description")

Dictionary = list[Entry]  # A term comes once for each time that it was proposed.
Step = Callable[[Dictionary], Dictionary]  # Gives the entries to add to a dictionary.


@dataclass(frozen=True)
class CleanCorpus:
    """The corpus as the cleaner sees it."""

    texts: Sequence[str]
    cleaner: Cleaner
    words: Collection[str]
    spellings: Mapping[str, str]  # The usual word for each term.

    @cached_property
    def counts(self) -> csr_array:
        return count_terms(self.cleaner, self.texts)

    @cached_property
    def idf(self) -> Floats:
        return fit_idf(self.counts)

    @cached_property
    def weighted(self) -> csr_array:
        return weigh(self.counts, self.idf)

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.cleaner.vocabulary)}

    @cached_property
    def present(self) -> set[str]:
        return {self.cleaner.vocabulary[i] for i in np.flatnonzero(texts_with_each_term(self.counts))}

    def entries(self, words: Iterable[str], origin: str) -> list[Entry]:
        """The entries for those of the words that the corpus has."""
        return [Entry(t, word, origin) for word in words for t in self.cleaner.terms(word) if t in self.present]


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
