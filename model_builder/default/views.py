"""The texts in two spaces, the encoder's and LSA's, and how close each text is to each leaf in them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model_builder.default.categories import Categories
from model_builder.projection import unit
from risktag.scorer import Floats

DIMENSIONS = 128
AMPLIFICATION, VARIANCE_FLOOR = 0.4, 0.3
NEIGHBOURS = 10
LSA_IN_NEIGHBOURS = 0.6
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


def make_views(embedded: Floats, latent: Floats, dictionaries: Floats, categories: Categories) -> Views:
    """Texts and leaves are each centred: what all texts share, or all names, tells no two categories apart."""
    texts, leaves = _centred(embedded), _centred(categories.paths)
    variances, axes = np.linalg.eigh(texts.T @ texts)
    stretch = axes * (variances / (variances.mean() or 1) + VARIANCE_FLOOR) ** AMPLIFICATION
    similarities = Similarities(
        _cosines(texts, leaves),
        _cosines(texts @ stretch, leaves @ stretch),
        _cosines(texts, (categories.lineages.T @ leaves)[categories.families]),
        _cosines(latent, dictionaries),
    )
    main, topics = unit(texts @ axes[:, -DIMENSIONS:]), unit(_centred(unit(latent))[:, :DIMENSIONS])
    neighbours = _neighbours(np.hstack([main, LSA_IN_NEIGHBOURS * topics]))
    return Views(similarities, unit(np.hstack([main, topics])), neighbours)


def _centred(rows: Floats) -> Floats:
    centred: Floats = rows - rows.mean(axis=0)
    return centred


def _cosines(rows: Floats, columns: Floats) -> Floats:
    return unit(rows) @ unit(columns).T


def _neighbours(points: Floats) -> csr_array:
    nearest = []
    for start in range(0, len(points), ROWS_AT_ONCE):
        distances = -points[start : start + ROWS_AT_ONCE] @ points.T
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest.append(np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS].copy())
    columns = np.concatenate(nearest).ravel()
    links = csr_array(
        (np.ones(len(columns), np.float32), (np.arange(len(columns)) // NEIGHBOURS, columns)), (len(points),) * 2
    )
    links += links.T
    return csr_array(links / links.sum(axis=1)[:, None])
