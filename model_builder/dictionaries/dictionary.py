"""Each leaf's dictionary: the terms that speak for it, and where they came from."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, lil_array

from model_builder.features.tfidf import count_terms, texts_with_each_term, weigh
from risktag.artifact.serialization import Entry
from risktag.inference.scorer import Floats
from risktag.text.cleaner import Cleaner

SEED_ORIGINS = ("name", "keyword", "description")
IMAGINED_TEXTS, IMAGINED_LENGTH = 100, 100
ZIPF_OFFSET = 100

Dictionary = list[Entry]  # A term comes once for each time that it was proposed.
Step = Callable[[Dictionary], Dictionary]  # Gives the entries to add to a dictionary.


@dataclass(frozen=True)
class CleanCorpus:
    """The corpus as the cleaner sees it."""

    texts: Sequence[str]
    cleaner: Cleaner
    words: Counter[str]  # How many texts have each.
    spellings: Mapping[str, str]  # The usual word for each term.
    general_words: Sequence[str]  # Of English, most frequent first.

    @cached_property
    def counts(self) -> csr_array:
        return count_terms(self.cleaner, self.texts)

    @cached_property
    def idf(self) -> Floats:
        """Some imagined general texts are counted too, so that rare words weigh more even with no corpus."""
        imagined = IMAGINED_TEXTS if self.general_words else 0
        texts = texts_with_each_term(self.counts) + imagined * np.minimum(IMAGINED_LENGTH * self.general_shares, 1)
        return np.asarray(np.log((1 + len(self.texts) + imagined) / (1 + texts)) + 1, np.float32)

    @cached_property
    def general_shares(self) -> Floats:
        """Each term's share of general English, by Zipf's law."""
        by_rank = 1 / (np.arange(len(self.general_words) + 1) + ZIPF_OFFSET)
        shares = np.maximum(by_rank[:-1] @ count_terms(self.cleaner, self.general_words), by_rank[-1] / 2)
        return np.asarray(shares / shares.sum(), np.float32)

    @cached_property
    def weighted(self) -> csr_array:
        return weigh(self.counts, self.idf)

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.cleaner.vocabulary)}

    @cached_property
    def present(self) -> set[str]:
        return {self.cleaner.vocabulary[i] for i in np.flatnonzero(texts_with_each_term(self.counts)).tolist()}

    def weigh(self, texts: Sequence[str]) -> csr_array:
        return weigh(count_terms(self.cleaner, texts), self.idf)

    def leading_terms(self, keywords: Iterable[str]) -> list[int]:
        """One term for each keyword. That of a phrase is the whole phrase."""
        return [int(terms[0]) for terms in map(self.cleaner.term_ids, keywords) if len(terms)]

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
