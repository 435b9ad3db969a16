"""The texts in two spaces, the encoder's and LSA's, and how close each text is to each leaf in them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model_builder.corpus import texts_with_each_term
from model_builder.default.categories import Categories
from model_builder.projection import unit
from risktag.scorer import Floats

DIMENSIONS = 128
AMPLIFICATION, VARIANCE_FLOOR = 0.4, 0.3
NEIGHBOURS = 10
LSA_WEIGHT, WHITENING, TERM_WEIGHT, HALF_TRUSTED_LENGTH = 1.6, 0.5, 3, 15
MAX_TEXT_SHARE = 0.05  # Commoner terms say little about who is whose neighbour, and make the search slow.
ROWS_AT_ONCE = 1_000


class Similarities(NamedTuple):
    """Cosines, with a row for each text and a column for each leaf."""

    path: Floats
    amplified: Floats  # With the directions in which the corpus varies most stretched.
    family: Floats  # To the mean of the leaf's top-level family.
    dictionary: Floats  # In LSA space.


class Views(NamedTuple):
    similarities: Similarities
    joint: Floats  # Each text in both spaces, as one unit vector.
    neighbours: csr_array  # Multiplying by it averages over each text's nearest texts.


def make_views(
    embedded: Floats, terms: csr_array, projection: Floats, dictionaries: Floats, categories: Categories
) -> Views:
    """Texts and leaves are each centred: what all texts share, or all names, tells no two categories apart."""
    texts, leaves = _centred(embedded), _centred(categories.paths)
    latent = terms @ projection
    variances, axes = np.linalg.eigh(texts.T @ texts)
    variances = np.maximum(variances, 0)
    stretch = axes * (variances / (variances.mean() or 1) + VARIANCE_FLOOR) ** AMPLIFICATION
    similarities = Similarities(
        _cosines(texts, leaves),
        _cosines(texts @ stretch, leaves @ stretch),
        _cosines(texts, (categories.lineages.T @ leaves)[categories.families]),
        _cosines(latent, dictionaries),
    )
    # Short texts share too few terms for those to say much, so the encoder then leads.
    length = terms.nnz / terms.shape[0]
    trust = length / (length + HALF_TRUSTED_LENGTH)
    topics = _centred(unit(latent))
    topics = unit(topics / (topics.std(axis=0) + 1e-6) ** WHITENING)
    joint = unit(np.hstack([unit(texts @ axes[:, -DIMENSIONS:]), LSA_WEIGHT * trust * topics]))
    return Views(similarities, joint, _neighbours(joint, terms, TERM_WEIGHT * trust**2))


def _centred(rows: Floats) -> Floats:
    centred: Floats = rows - rows.mean(axis=0)
    return centred


def _cosines(rows: Floats, columns: Floats) -> Floats:
    return unit(rows) @ unit(columns).T


def _neighbours(points: Floats, terms: csr_array, term_weight: float) -> csr_array:
    telling = terms[:, texts_with_each_term(terms) < MAX_TEXT_SHARE * len(points)]
    by_term = (term_weight * telling).T.tocsr()
    nearest = []
    for start in range(0, len(points), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        distances = -points[rows] @ points.T - (telling[rows] @ by_term).toarray()
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest.append(np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS].copy())
    columns = np.concatenate(nearest).ravel()
    links = csr_array(
        (np.ones(len(columns), np.float32), (np.arange(len(columns)) // NEIGHBOURS, columns)), (len(points),) * 2
    )
    links += links.T
    return csr_array(links / links.sum(axis=1)[:, None])
