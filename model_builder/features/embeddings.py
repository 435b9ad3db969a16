"""What the encoder makes of each term and each text, within a budget that does not grow with the corpus."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.utils import gen_batches

from model_builder.features.corpus import CleanCorpus
from model_builder.features.encoder import Encoder
from model_builder.features.english import common_words
from model_builder.features.lsa import unit
from model_builder.student.linear import TERMS_AT_ONCE, Schedule, fit_linear
from risktag.inference.scorer import Floats
from risktag.taxonomy import Taxonomy
from risktag.text.tokenizer import split

CORPUS_WORDS = 5_000  # The most frequent of those that are not common English.
PASSAGE_WORDS = 100
WORD_BUDGET = 450_000  # About a minute on two cores.
LABEL_WORD_BUDGET = 20_000
DISTILLATION = Schedule(epochs=4, own_rate=0.5, shared_rate=0.2, curvature=1)


def embed_terms(encoder: Encoder, corpus: CleanCorpus, taxonomy: Taxonomy) -> Floats:
    """Each word is embedded alone, and a term is the mean of its words. Centred, so that unrelated terms score zero."""
    general = common_words().keys()
    frequent = sorted(
        (w for w in corpus.words if w.isalpha() and w not in general), key=lambda w: (-corpus.words[w], w)
    )
    keywords = [keyword for c in taxonomy for keyword in (*c.keywords, *c.not_keywords)]
    own = {*keywords, *(word for c in taxonomy for word in split(" ".join([c.name, c.description, *c.keywords])))}
    # Apart, so that each stays in the cache when the others change.
    groups = [group for group in (frequent[:CORPUS_WORDS], sorted(own - general)) if group]
    vectors = np.vstack([encoder.english, *(encoder.embed(group, "Embedding words") for group in groups)])
    vectors -= encoder.english.mean(axis=0)

    embeddings = np.zeros((len(corpus.index), vectors.shape[1]), np.float32)
    for word, vector in zip(chain(common_words(), *groups), vectors, strict=True):
        terms = corpus.cleaner.terms(word)
        if len(terms) == 1 or (terms and " " in terms[0]):
            embeddings[corpus.index[terms[0]]] += (corpus.words[word] + 1) * vector
    return unit(embeddings)


def cosines_in_blocks(embeddings: Floats, others: Floats) -> Iterator[Floats]:
    """A block of terms at a time. For a large taxonomy, all at once would take gigabytes."""
    return (embeddings[block] @ others.T for block in gen_batches(len(embeddings), TERMS_AT_ONCE))


def embed_texts(encoder: Encoder, corpus: CleanCorpus, sampled: int, embeddings: Floats, seed: int) -> Floats:
    """The encoder reads passages drawn from anywhere in the texts. A linear copy of it reads all the rest.

    Texts after the first `sampled` came with labels. They are read apart, so that the others stay in the cache.
    """
    texts = list(map(corpus.cleaner.without_ignored, corpus.texts))
    passages = [(owner, passage) for owner, text in enumerate(texts) for passage in _passages(text)]
    owners = np.array([owner for owner, _ in passages])
    sizes = np.array([passage.count(" ") + 1 for _, passage in passages], np.float32)

    def draw(places: NDArray[np.intp], budget: float) -> NDArray[np.intp]:
        order = places[np.random.default_rng(seed).permutation(len(places))]
        return np.sort(order[sizes[order].cumsum() <= budget])

    first = draw(np.flatnonzero(owners < sampled), WORD_BUDGET)
    later = draw(np.flatnonzero(owners >= sampled), WORD_BUDGET + LABEL_WORD_BUDGET - sizes[first].sum())
    groups = [[passages[place][1] for place in group] for group in (first, later) if len(group)]
    vectors = np.vstack([encoder.embed(group, "Embedding incidents") for group in groups])
    read, chosen = np.concatenate([first, later]), list(chain(*groups))
    shares = sizes / np.bincount(owners, sizes)[owners]
    reading = csr_array((shares[read], (owners[read], np.arange(len(read)))), (len(texts), len(read)), np.float32)
    embedded = reading @ vectors
    if len(read) < len(passages):
        copy = fit_linear(
            corpus.weigh(chosen),
            embeddings,
            vectors.shape[1],
            lambda rows, out: vectors[rows] - out,
            DISTILLATION,
            seed,
        )
        embedded += (1 - reading.sum(axis=1))[:, None] * copy(corpus.weighted)
    return unit(embedded)


def _passages(text: str) -> list[str]:
    words = text.split()
    count = max(1, round(len(words) / PASSAGE_WORDS))
    return [" ".join(words[len(words) * n // count : len(words) * (n + 1) // count]) for n in range(count)]
