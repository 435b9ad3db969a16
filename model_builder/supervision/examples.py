"""Soft labels from what was written about the categories: names, descriptions, keywords and examples."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import block_diag, csr_array
from sklearn.preprocessing import normalize

from model_builder.features.categories import Categories
from model_builder.features.corpus import CleanCorpus
from model_builder.hyperparameters import Hyperparameters
from model_builder.student.training import SoftLabels
from risktag.inference.scorer import Floats

Example = tuple[str, int | None]  # A text and the index of its category, or None if it is no incident.


def from_examples(
    examples: Sequence[Example], categories: Categories, corpus: CleanCorpus, tuned: Hyperparameters
) -> SoftLabels:
    """The taxonomy's own words are examples too, which keeps a category reachable when all others lack it."""
    own_words = categories.own_words
    texts, indices = zip(*own_words, *examples, strict=True)
    weights = np.repeat(np.array([tuned.own_words_weight, 1], np.float32), [len(own_words), len(examples)])
    return SoftLabels(corpus.weigh(texts), _probabilities(indices, categories), weights)


def trust_in_examples(examples: Sequence[Example], categories: Categories, tuned: Hyperparameters) -> float:
    """From 0 with no examples to 1 with many for every leaf."""
    counts = _probabilities([index for _, index in examples], categories).sum(axis=0)[:-1]
    return float(np.mean(counts / (counts + tuned.half_trusted_examples)))


def apply_not_keywords(weights: Floats, categories: Categories, corpus: CleanCorpus) -> None:
    """A not-keyword weighs against its category twice as much as the strongest term weighs for any."""
    strongest = weights.max()
    for index, category in enumerate(categories.taxonomy):
        for term in corpus.leading_terms(category.not_keywords):
            weights[term, np.flatnonzero(categories.leaves_under([index]))] = -2 * strongest


def _probabilities(indices: Sequence[int | None], categories: Categories) -> csr_array:
    """A row for each. A parent is shared among the leaves below it, and None takes the last column."""
    by_category = normalize(block_diag([categories.lineages.T, [[1]]], "csr", np.float32), "l1")
    return csr_array(by_category[[len(categories.taxonomy) if index is None else index for index in indices]])
