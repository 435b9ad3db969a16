"""Counts over the corpus, through the same tokenizer and cleaner as the worker."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from risktag.inference.scorer import Floats, term_frequency
from risktag.text.cleaner import Cleaner
from risktag.text.tokenizer import find_words, fold


def count_words(texts: Sequence[str]) -> Counter[str]:
    """How many texts have each word."""
    counts: Counter[int] = Counter()
    spellings: dict[int, str] = {}
    for text in texts:
        words = find_words(text)
        hashes = words.hashes.tolist()
        present = set(hashes)
        counts.update(present)
        if new := present.difference(spellings):
            places = dict(zip(hashes, range(len(hashes)), strict=True))
            spellings |= {key: fold(text[words.starts[places[key]] : words.ends[places[key]]]) for key in new}
    return Counter({spellings[key]: count for key, count in counts.items()})


def count_terms(cleaner: Cleaner, texts: Sequence[str]) -> csr_array:
    """A row for each text and a column for each term. A row's terms are stored in the order of their first mention."""
    rows = [Counter(cleaner.term_ids(text).tolist()) for text in texts]
    bounds = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    terms = np.fromiter(chain.from_iterable(rows), np.int32)
    counts = np.fromiter(chain.from_iterable(row.values() for row in rows), np.float32)
    return csr_array((counts, terms, bounds), shape=(len(texts), len(cleaner.vocabulary)))


def texts_with_each_term(counts: csr_array) -> Floats:
    return np.bincount(counts.indices, minlength=counts.shape[1]).astype(np.float32)


def weigh(counts: csr_array, idf: Floats, lead_emphasis: float = 0) -> csr_array:
    """TF-IDF rows of unit length, as the scorer makes them. A lead emphasis needs counts fresh from `count_terms`."""
    ranks = np.arange(counts.nnz) - np.repeat(counts.indptr[:-1], np.diff(counts.indptr))
    values = term_frequency(counts.data, ranks.astype(np.float32), np.float32(lead_emphasis)) * idf[counts.indices]
    weighted = csr_array((values, counts.indices, counts.indptr), counts.shape, copy=True)
    weighted.sort_indices()
    return normalize(weighted) if weighted.nnz else weighted
