"""Which incidents to put before a person."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from risktag.fields import Incident
from risktag.messages import text_hash
from risktag.model import Model

# The queues, as answers record them. Only RANDOM gives a fair sample.
WORTH_LABELLING = "worth_labelling"
DOUBT = "doubt"
AMOUNT = "amount"
RANDOM = "random"

POOL = 10_000  # A random part of a large file shows its kinds of incident as well as the whole would.
DIMENSIONS = 100  # Of the LSA space in which incidents are clustered.


def draw(model: Model, incidents: Iterable[Incident], count: int, seed: int) -> list[Incident]:
    """A uniform sample, in one pass and flat memory, of the incidents whose label the model has not learnt."""
    learnt, chance = set(model.manifest.labelled_texts), random.Random(seed)
    sample: list[Incident] = []
    for seen, incident in enumerate(i for i in incidents if not learnt or text_hash(i.text) not in learnt):
        if seen < count:
            sample.append(incident)
        elif (place := chance.randrange(seen + 1)) < count:
            sample[place] = incident
    chance.shuffle(sample)  # So that a sheet filled in only half-way is still a random sample.
    return sample


def choose(model: Model, incidents: Iterable[Incident], count: int, seed: int) -> list[Incident]:
    """The most typical incident of each of `count` clusters, the largest cluster first.

    A build learns each category's share from its labels, so picking the most doubtful incidents would mislead it.
    """
    pool = list({incident.text: incident for incident in draw(model, incidents, max(POOL, count), seed)}.values())
    usable = model.score([incident.text for incident in pool]).leaves[:, 0] >= 0
    pool = [incident for incident, has_terms in zip(pool, usable, strict=True) if has_terms]
    if len(pool) <= count:
        return pool
    return [pool[i] for i in _typical(model, [incident.text for incident in pool], count, seed)]


def _typical(model: Model, texts: Sequence[str], count: int, seed: int) -> list[int]:
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    from model_builder.features.tfidf import count_terms

    weighted = TfidfTransformer(sublinear_tf=True).fit_transform(count_terms(model.cleaner, texts))
    with threadpool_limits(1):  # The work is small: more threads only wait for each other on a busy machine.
        left, singular_values, _ = randomized_svd(weighted, DIMENSIONS, n_iter=3, random_state=seed)
        vectors = normalize(left * singular_values)
        kmeans = KMeans(min(count, len(np.unique(vectors, axis=0))), random_state=seed).fit(vectors)
    distances = np.linalg.norm(vectors - kmeans.cluster_centers_[kmeans.labels_], axis=1)
    clusters = sorted((np.flatnonzero(kmeans.labels_ == cluster) for cluster in np.unique(kmeans.labels_)), key=len)
    return [int(rows[distances[rows].argmin()]) for rows in reversed(clusters)]
