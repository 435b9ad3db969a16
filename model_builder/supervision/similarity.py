"""The texts in two spaces, the encoder's and LSA's, and how close each text is to each leaf in them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, lil_array

from model_builder.dictionaries.dictionary import CleanCorpus
from model_builder.features.categories import Categories
from model_builder.features.lsa import unit
from model_builder.features.tfidf import texts_with_each_term
from model_builder.progress import in_parallel
from risktag.inference.scorer import Floats

DIMENSIONS = 128
CENTRING = 0.85
AMPLIFICATION, VARIANCE_FLOOR = 0.4, 0.3
NEIGHBOURS = 10
LSA_WEIGHT, WHITENING, TERM_WEIGHT, HALF_TRUSTED_LENGTH = 2.8, 0.5, 8, 30
MAX_TEXT_SHARE = 0.05  # Commoner terms say little about who is whose neighbour, and make the search slow.
ROWS_AT_ONCE = 250


class Similarities(NamedTuple):
    """Each has a row for each text and a column for each leaf. All but the last are cosines."""

    path: Floats
    amplified: Floats  # With the directions in which the corpus varies most stretched.
    family: Floats  # To the mean of the leaf's top-level family.
    dictionary: Floats  # In LSA space.
    keywords: Floats  # The weight in the text of the keywords on the leaf's path, less that of the not-keywords.


class Views(NamedTuple):
    similarities: Similarities
    joint: Floats  # Each text in both spaces, as one unit vector.
    neighbours: csr_array  # Multiplying by it averages over each text's nearest texts.


def make_views(
    embedded: Floats, corpus: CleanCorpus, projection: Floats, dictionaries: Floats, categories: Categories
) -> Views:
    """Texts and leaves are each centred: what all texts share, or all names, tells no two categories apart."""
    texts, leaves = _centred(embedded), _centred(categories.paths)
    # Fully centred, a text that is less like the corpus than most would be drawn to the leaves that are least like it.
    mostly_centred = embedded - CENTRING * embedded.mean(axis=0)
    terms, latent = corpus.weighted, corpus.weighted @ projection
    variances, axes = np.linalg.eigh(texts.T @ texts)
    variances = np.maximum(variances, 0)
    stretch = axes * (variances / (variances.mean() or 1) + VARIANCE_FLOOR) ** AMPLIFICATION
    similarities = Similarities(
        _cosines(mostly_centred, leaves),
        _cosines(texts @ stretch, leaves @ stretch),
        _cosines(mostly_centred, (categories.lineages.T @ leaves)[categories.families]),
        _cosines(latent, dictionaries),
        (terms @ _keyword_terms(corpus, categories).T).toarray(),
    )
    # Short texts share too few terms for those to say much, so the encoder then leads.
    length = terms.nnz / terms.shape[0]
    trust = length / (length + HALF_TRUSTED_LENGTH)
    topics = _centred(unit(latent))
    topics = unit(topics / (topics.std(axis=0) + 1e-6) ** WHITENING)
    joint = unit(np.hstack([unit(texts @ axes[:, -DIMENSIONS:]), LSA_WEIGHT * trust * topics]))
    return Views(similarities, joint, _neighbours(joint, terms, TERM_WEIGHT * trust**2))


def _keyword_terms(corpus: CleanCorpus, categories: Categories) -> csr_array:
    signs = lil_array((len(categories.taxonomy), len(corpus.index)), dtype=np.float32)
    for index, category in enumerate(categories.taxonomy):
        signs[index, corpus.leading_terms(category.keywords)] = 1
        signs[index, corpus.leading_terms(category.not_keywords)] = -1
    return categories.lineages @ signs.tocsr()


def _centred(rows: Floats) -> Floats:
    centred: Floats = rows - rows.mean(axis=0)
    return centred


def _cosines(rows: Floats, columns: Floats) -> Floats:
    return unit(rows) @ unit(columns).T


def _neighbours(points: Floats, terms: csr_array, term_weight: float) -> csr_array:
    telling = terms[:, texts_with_each_term(terms) < MAX_TEXT_SHARE * len(points)]
    by_term = (term_weight * telling).T.tocsr()

    def nearest(start: int) -> NDArray[np.intp]:
        rows = slice(start, start + ROWS_AT_ONCE)
        closeness = points[rows] @ points.T
        closeness += (telling[rows] @ by_term).toarray()
        np.fill_diagonal(closeness[:, start:], -np.inf)
        return np.argpartition(closeness, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].copy()

    columns = np.concatenate(in_parallel(nearest, range(0, len(points), ROWS_AT_ONCE), "Finding neighbours")).ravel()
    links = csr_array(
        (np.ones(len(columns), np.float32), (np.arange(len(columns)) // NEIGHBOURS, columns)), (len(points),) * 2
    )
    links += links.T
    return csr_array(links / links.sum(axis=1)[:, None])
