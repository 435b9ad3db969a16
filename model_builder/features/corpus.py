"""The corpus as the cleaner sees it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from model_builder.features.tfidf import count_terms, texts_with_each_term, weigh
from risktag.inference.scorer import Floats
from risktag.text.cleaner import Cleaner

# IDF also counts this many imagined texts of general English, so that rare words weigh more even with no corpus.
IMAGINED_TEXTS = 100
IMAGINED_LENGTH = 100
MIN_CORPUS_SHARE = 0.5


@dataclass(frozen=True)
class CleanCorpus:
    texts: Sequence[str]
    cleaner: Cleaner
    words: Counter[str]  # How many texts and examples have each.
    spellings: Mapping[str, str]  # The usual word for each term.
    general_words: Mapping[str, float]  # Each one's share of English.
    examples: Sequence[str] = ()  # They count towards IDF.
    trust_in_examples: float = 0
    lead_emphasis: float = 0

    @cached_property
    def counts(self) -> csr_array:
        return count_terms(self.cleaner, self.texts)

    @cached_property
    def idf(self) -> Floats:
        """Trusted examples decide it, so that a narrow corpus does not change how other texts are read.

        A term's share of the corpus still counts in part, which keeps that corpus's stock phrases down.
        """
        imagined = IMAGINED_TEXTS if self.general_words else 0
        in_corpus, weight = texts_with_each_term(self.counts), 1 - self.trust_in_examples
        pooled = 1 + weight * in_corpus + texts_with_each_term(count_terms(self.cleaner, self.examples))
        if imagined:
            pooled += imagined * np.minimum(IMAGINED_LENGTH * self.general_shares, 1)
        shares = pooled / (1 + weight * len(self.texts) + len(self.examples) + imagined)
        shares = np.maximum(shares, MIN_CORPUS_SHARE * in_corpus / (len(self.texts) + IMAGINED_TEXTS))
        return np.asarray(1 - np.log(shares), np.float32)

    @cached_property
    def general_shares(self) -> Floats:
        """Each term's share of the terms in general English. One that is not listed gets half of the rarest's."""
        frequencies = np.array(list(self.general_words.values()))
        shares = np.maximum(frequencies @ count_terms(self.cleaner, list(self.general_words)), frequencies.min() / 2)
        return np.asarray(shares / shares.sum(), np.float32)

    @cached_property
    def weighted(self) -> csr_array:
        return self.weigh(self.texts)

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.cleaner.vocabulary)}

    @cached_property
    def present(self) -> set[str]:
        return {self.cleaner.vocabulary[i] for i in np.flatnonzero(texts_with_each_term(self.counts)).tolist()}

    def weigh(self, texts: Sequence[str]) -> csr_array:
        return weigh(count_terms(self.cleaner, texts), self.idf, self.lead_emphasis)

    def leading_terms(self, keywords: Iterable[str]) -> list[int]:
        """One term for each keyword. That of a phrase is the whole phrase."""
        return [int(terms[0]) for terms in map(self.cleaner.term_ids, keywords) if len(terms)]
