"""Finds the words that are names of people, firms and towns, which say nothing about what happened."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from model_builder.cache import remember
from model_builder.features.cleaning import lists
from model_builder.features.encoder import Encoder
from model_builder.features.english import common_words
from model_builder.features.tfidf import count_words
from risktag.files.built_in_examples import example_incidents
from risktag.inference.scorer import Floats

MIN_CAPITALISED_SHARE = 0.95
MIN_LIKENESS = 0.42  # The listed names score 1 on average, and other words 0.
CHARACTERS_READ = 5_000  # Of each text.
_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")
_IN_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+\b")
_LOWER_CASE = re.compile(r"\b[a-z]+\b")


def find_names(texts: Sequence[str], taught: Sequence[str], encoder: Encoder) -> set[str]:
    """Common words that are like the listed names, and rare words that the texts capitalise inside a sentence.

    A word that is also written in lower case is no name. Nor is a rare one that recurs in `taught`, the labelled
    texts and examples: it may well be one of the bank's systems or products.
    """
    openings = "\n".join(text[:CHARACTERS_READ] for text in (*texts, *taught, *example_incidents()))
    capitalised = Counter(map(str.lower, _CAPITALISED.findall(openings)))
    lower_case = Counter(_LOWER_CASE.findall(openings))
    recurring = {word for word, count in count_words(taught).items() if count > 1}
    rare = {word.lower() for word in _IN_SENTENCE.findall(openings)} - common_words().keys() - recurring
    return {
        word
        for word in rare | _like_names(encoder)
        if capitalised[word] >= MIN_CAPITALISED_SHARE * (capitalised[word] + lower_case[word])
    }


def _like_names(encoder: Encoder) -> set[str]:
    key = [encoder.hash, *lists.NAMES, *common_words()]
    return set(compress(common_words(), remember(key, lambda: _likeness_to_names(encoder)) > MIN_LIKENESS))


def _likeness_to_names(encoder: Encoder) -> Floats:
    """By a regularised linear discriminant between the embeddings of the listed names and of all common words."""
    words, vectors = np.array(list(common_words())), encoder.english - encoder.english.mean(axis=0)
    listed = vectors[np.isin(words, lists.NAMES)].mean(axis=0)
    covariance = vectors.T @ vectors / len(vectors)
    direction = np.linalg.solve(covariance + np.eye(len(listed)) * covariance.diagonal().mean(), listed)
    return np.asarray(vectors @ direction / (listed @ direction))
