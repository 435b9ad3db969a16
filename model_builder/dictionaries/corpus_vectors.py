"""Neighbours in Word2Vec, CBOW and skip-gram, trained on the cleaned corpus."""

from functools import cache
from typing import Any

import numpy as np

from model_builder.cache import remember
from model_builder.dictionaries.dictionary import Dictionary, Expansion
from model_builder.features.corpus import CleanCorpus
from model_builder.libraries import import_gensim
from model_builder.progress import in_parallel
from model_builder.settings import EnrichmentSettings
from risktag.artifact.serialization import Entry
from risktag.inference.scorer import Floats

ARCHITECTURES = ("cbow", "skip-gram")
DIMENSIONS = 300
WINDOW = 10
MIN_COUNT = 4
TRAINING_TERMS = 3_000_000  # By default, as many epochs as it takes to see this many, within the next bounds.
MIN_EPOCHS = 3
MAX_EPOCHS = 100


def corpus_neighbours(corpus: CleanCorpus, settings: EnrichmentSettings, seed: int) -> Expansion:
    models = import_gensim().models
    longest = models.word2vec.MAX_WORDS_IN_BATCH
    sentences = [
        terms[start : start + longest]  # Gensim ignores the rest of a longer one.
        for terms in map(corpus.cleaner.terms, corpus.texts)
        for start in range(0, len(terms), longest)
    ]
    totals = corpus.counts.sum(axis=0)
    vocabulary = [corpus.cleaner.vocabulary[term] for term in np.flatnonzero(totals >= MIN_COUNT).tolist()]
    if not vocabulary:
        return lambda _: []
    epochs = settings.epochs or int(np.clip(TRAINING_TERMS / totals.sum(), MIN_EPOCHS, MAX_EPOCHS))

    def train(architecture: str) -> Any:
        key = (architecture, epochs, seed, DIMENSIONS, WINDOW, MIN_COUNT, *sentences)
        vectors = models.KeyedVectors(DIMENSIONS)
        vectors.add_vectors(
            vocabulary, remember(key, lambda: _train(sentences, vocabulary, architecture, epochs, seed))
        )
        return vectors

    trained = in_parallel(train, ARCHITECTURES, "Training Word2Vec")

    @cache
    def of_term(term: str) -> Dictionary:
        return [
            Entry(neighbour, corpus.spellings[neighbour], architecture)
            for architecture, vectors in zip(ARCHITECTURES, trained, strict=True)
            if term in vectors
            for neighbour, _ in vectors.most_similar(term, topn=settings.neighbours)
        ]

    return lambda dictionary: [e for term in dict.fromkeys(e.term for e in dictionary) for e in of_term(term)]


def _train(sentences: list[list[str]], vocabulary: list[str], architecture: str, epochs: int, seed: int) -> Floats:
    model = import_gensim().models.Word2Vec(
        sentences,
        vector_size=DIMENSIONS,
        window=WINDOW,
        min_count=MIN_COUNT,
        sg=architecture == "skip-gram",
        epochs=epochs,
        seed=seed,
        workers=1,  # More would give another result each time.
    )
    vectors: Floats = model.wv[vocabulary]
    return vectors
