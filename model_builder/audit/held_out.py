"""Predicts each row's label from the other rows' labels, never from its own."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.preprocessing import normalize

from risktag.inference.scorer import Floats

RIDGE = 1.0
OPENING_CHARACTERS = 3000  # Word pairs are read this far, which bounds the memory that long texts take.
LOWEST_PROBABILITY = 1e-6


def held_out_weights(texts: Sequence[str], terms_of: Callable[[str], list[str]], probabilities: Floats) -> Floats:
    """A square matrix with a zero diagonal. Row i, times all rows' targets, predicts the target of row i.

    This is kernel ridge regression with one row left out, which has a closed form. Texts are alike if they share the
    model's terms, if they share words and word pairs, and if the model gives them like `probabilities`.
    """
    words_of = TfidfVectorizer(ngram_range=(1, 2)).build_analyzer()
    kernel = _term_kernel([terms_of(text) for text in texts])
    kernel += _term_kernel([words_of(text[:OPENING_CHARACTERS]) for text in texts])
    kernel += _score_kernel(probabilities)
    inverse = np.linalg.inv(kernel / 3 + RIDGE * np.eye(len(texts), dtype=np.float32))
    weights: Floats = (-inverse / inverse.diagonal()[:, None]).astype(np.float32)
    np.fill_diagonal(weights, 0)
    return weights


def _term_kernel(terms: list[list[str]]) -> Floats:
    if not any(terms):
        return np.zeros((len(terms), len(terms)), np.float32)
    vectors = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32).fit_transform(terms)
    cosines: Floats = linear_kernel(vectors)
    return cosines


def _score_kernel(probabilities: Floats) -> Floats:
    logits = np.log(probabilities + LOWEST_PROBABILITY)
    logits -= logits.mean(axis=1, keepdims=True)
    similarities: Floats = rbf_kernel(normalize(logits - logits.mean(axis=0)), gamma=1)
    return similarities
