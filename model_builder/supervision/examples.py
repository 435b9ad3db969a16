"""Soft labels from what was written about the categories: names, descriptions, keywords and examples."""

from collections.abc import Sequence

import numpy as np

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
    is_incident = np.array([index is not None for index in indices])
    covered = categories.leaves_under([index for index in indices if index is not None])
    probabilities = np.zeros((len(texts), covered.shape[1] + 1), np.float32)
    probabilities[is_incident, :-1] = covered / covered.sum(axis=1, keepdims=True)
    probabilities[~is_incident, -1] = 1
    weights = np.repeat(np.array([tuned.own_words_weight, 1], np.float32), [len(own_words), len(examples)])
    return SoftLabels(corpus.weigh(texts), probabilities, weights)


def trust_in_examples(examples: Sequence[Example], categories: Categories, tuned: Hyperparameters) -> float:
    """From 0 with no examples to 1 with many for every leaf."""
    covered = categories.leaves_under([index for _, index in examples if index is not None])
    counts = (covered / covered.sum(axis=1, keepdims=True)).sum(axis=0)
    return float(np.mean(counts / (counts + tuned.half_trusted_examples)))


def apply_not_keywords(weights: Floats, categories: Categories, corpus: CleanCorpus) -> None:
    """A not-keyword weighs against its category twice as much as the strongest term weighs for any."""
    strongest = weights.max()
    for index, category in enumerate(categories.taxonomy):
        for term in corpus.leading_terms(category.not_keywords):
            weights[term, np.flatnonzero(categories.leaves_under([index]))] = -2 * strongest
