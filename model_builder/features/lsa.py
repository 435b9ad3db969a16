"""Latent semantic analysis of the corpus."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from model_builder.libraries import import_gensim
from model_builder.settings import ProjectionSettings
from risktag.inference.scorer import Floats

DIMENSIONS = (100, 150, 200, 250, 300)
TERMS_IN_TOPIC = 10
TEXTS_FOR_A_DIMENSION = 2  # With a dimension for each text, LSA would only memorise a small corpus.


def fit_projection(weighted: csr_array, settings: ProjectionSettings, seed: int) -> Floats:
    """A row for each term. Unless it is set, the number of columns is the one with the most coherent topics."""
    projection = fit_lsa(weighted, settings.dimensions or DIMENSIONS[-1], seed)
    choices = [size for size in DIMENSIONS if size <= projection.shape[1]]
    if settings.dimensions or len(choices) < 2:
        return projection
    coherence = _coherence(projection, weighted)
    return projection[:, : max(choices, key=lambda size: coherence[:size].mean())]


def fit_lsa(weighted: csr_array, dimensions: int, seed: int) -> Floats:
    if not weighted.nnz:
        return np.zeros((weighted.shape[1], 1), np.float32)
    size = max(1, min(dimensions, weighted.shape[0] // TEXTS_FOR_A_DIMENSION, weighted.shape[1]))
    topics: Floats = randomized_svd(weighted, size, n_iter=3, random_state=seed)[2]
    return np.ascontiguousarray(topics.T)


def unit(rows: Floats) -> Floats:
    """Rows scaled to length one. Zero rows stay zero."""
    return normalize(rows) if len(rows) else rows


def _coherence(projection: Floats, weighted: csr_array) -> Floats:
    """UMass coherence of each topic's strongest terms."""
    strongest = np.argsort(-np.abs(projection), axis=0)[:TERMS_IN_TOPIC].T
    used, topics = np.unique(strongest, return_inverse=True)
    gensim = import_gensim()
    names = gensim.corpora.Dictionary([[str(term)] for term in range(len(used))])
    texts = gensim.matutils.Sparse2Corpus(weighted[:, used], documents_columns=False)
    model = gensim.models.CoherenceModel(
        topics=topics.astype(str).tolist(), corpus=texts, dictionary=names, coherence="u_mass"
    )
    return np.array(model.get_coherence_per_topic())
