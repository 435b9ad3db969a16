"""How close each corpus text is to each leaf, and to the other texts, by the encoder and by LSA."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from model_builder.features.categories import Categories
from model_builder.features.lsa import unit
from model_builder.features.tfidf import texts_with_each_term
from model_builder.hyperparameters import Hyperparameters
from model_builder.progress import in_parallel
from risktag.inference.scorer import Floats

EMBEDDING_DIMENSIONS = 128  # The principal ones. The rest only cost time.
NEIGHBOURS = 10
MAX_TEXT_SHARE = 0.05  # Commoner terms say little about who is whose neighbour, and make the search slow.
ROWS_AT_ONCE = 250


def similarity_logits(
    embedded: Floats, latent: Floats, dictionaries: Floats, categories: Categories, tuned: Hyperparameters
) -> Floats:
    """Texts and leaves are each centred: what all texts share, or all names, tells no two categories apart."""
    texts, leaves = _centred(embedded), _centred(categories.paths)
    families = (categories.lineages.T @ leaves)[categories.families]
    logits: Floats = tuned.path_weight * _standardised_cosines(texts, leaves)
    logits += tuned.family_weight * _standardised_cosines(texts, families)
    logits += tuned.dictionary_weight * _standardised_cosines(latent, dictionaries)
    return logits


def place_texts(embedded: Floats, latent: Floats, terms: csr_array, tuned: Hyperparameters) -> Floats:
    """Each text in the encoder's space and in LSA's, as one unit vector."""
    texts = _centred(embedded)
    principal_axes = np.linalg.eigh(texts.T @ texts)[1][:, -EMBEDDING_DIMENSIONS:]
    lsa_weight = tuned.lsa_weight * _trust_in_terms(terms, tuned)
    return unit(np.hstack([unit(texts @ principal_axes), lsa_weight * unit(_centred(unit(latent)))]))


def find_neighbours(points: Floats, terms: csr_array, tuned: Hyperparameters) -> csr_array:
    """Multiplying by the result averages over each text's nearest texts."""
    rare = terms[:, texts_with_each_term(terms) < MAX_TEXT_SHARE * len(points)]
    by_term = (tuned.shared_term_weight * _trust_in_terms(terms, tuned) ** 2 * rare).T.tocsr()

    def nearest(start: int) -> NDArray[np.intp]:
        rows = slice(start, start + ROWS_AT_ONCE)
        closeness = points[rows] @ points.T
        closeness += (rare[rows] @ by_term).toarray()
        np.fill_diagonal(closeness[:, start:], -np.inf)
        return np.argpartition(closeness, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].copy()

    columns = np.concatenate(in_parallel(nearest, range(0, len(points), ROWS_AT_ONCE), "Finding neighbours")).ravel()
    links = csr_array(
        (np.ones(len(columns), np.float32), (np.arange(len(columns)) // NEIGHBOURS, columns)), (len(points),) * 2
    )
    links += links.T
    return csr_array(links / links.sum(axis=1)[:, None])


def _trust_in_terms(terms: csr_array, tuned: Hyperparameters) -> float:
    length: float = terms.nnz / terms.shape[0]
    return length / (length + tuned.half_trusted_length)


def _centred(rows: Floats) -> Floats:
    centred: Floats = rows - rows.mean(axis=0)
    return centred


def _standardised_cosines(rows: Floats, columns: Floats) -> Floats:
    cosines = unit(rows) @ unit(columns).T
    standardised: Floats = cosines / max(cosines.std(), 0.01)  # A floor, lest rounding errors be taken for evidence.
    return standardised
