"""Counts over the corpus, through the same tokenizer and cleaner as the worker."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from risktag.inference.scorer import Floats, sublinear_tf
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
    """A row for each text and a column for each term."""
    rows = [np.unique(cleaner.term_ids(text), return_counts=True) for text in texts]
    bounds = np.cumsum([0, *(len(terms) for terms, _ in rows)], dtype=np.int32)
    terms = np.concatenate([np.empty(0, np.int32), *(terms for terms, _ in rows)], dtype=np.int32)
    counts = np.concatenate([np.empty(0, np.float32), *(counts for _, counts in rows)], dtype=np.float32)
    return csr_array((counts, terms, bounds), shape=(len(texts), len(cleaner.vocabulary)))


def texts_with_each_term(counts: csr_array) -> Floats:
    return np.bincount(counts.indices, minlength=counts.shape[1]).astype(np.float32)


def weigh(counts: csr_array, idf: Floats) -> csr_array:
    """TF-IDF rows of unit length, as the scorer makes them."""
    weighted = csr_array((sublinear_tf(counts.data) * idf[counts.indices], counts.indices, counts.indptr), counts.shape)
    weighted.data /= np.repeat(np.sqrt(weighted.power(2).sum(axis=1)), np.diff(weighted.indptr))
    return weighted
