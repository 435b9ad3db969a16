"""Gives each corpus text a probability for each leaf, from the names alone or with a few labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model_builder.features.categories import Categories
from model_builder.student.linear import softmax
from model_builder.supervision.labels import correct
from model_builder.supervision.similarity import Views
from risktag.inference.scorer import Floats

ROUNDS = 8
CONFIDENCE_POWER = 3  # A centroid is made mostly of the texts that are surest of its leaf.
CENTROID_DAMPING = 0.4
HALF_TRUSTED_CROWDING = 12
EVENNESS_POWER = 7  # Only a corpus that looks very even is treated as even: the mistake is costly the other way.


class Recipe(NamedTuple):
    """The weight of each kind of evidence in a logit, then how to refine."""

    path: float
    amplified: float
    family: float
    dictionary: float
    keywords: float
    centroid: float
    leaf_size: float  # Below zero, it keeps a leaf that grows from swallowing its rivals.
    family_size: float
    neighbours: float  # The share of a text's probabilities that comes from its nearest texts.
    sharpness: float


# When most leaves are empty, their centroids would only steal texts, so the names and the priors lead.
SKEWED = Recipe(
    path=5.5, amplified=0.8, family=2.8, dictionary=3.8, keywords=7,
    centroid=3, leaf_size=-0.05, family_size=0.35, neighbours=0.7, sharpness=3,
)  # fmt: skip
EVEN = Recipe(
    path=1, amplified=11, family=0.5, dictionary=9, keywords=7,
    centroid=70, leaf_size=-4.2, family_size=0, neighbours=0.9, sharpness=1.5,
)  # fmt: skip
# Labels say more about how common a leaf is than the corpus can, so less refining is left to do.
LABELLED = SKEWED._replace(leaf_size=-0.2, family_size=0, neighbours=0.3, sharpness=1)


@dataclass(frozen=True)
class Teacher:
    categories: Categories
    views: Views
    terms: csr_array
    priors: Floats
    evenness: float

    def teach(self, labelled: list[int], allowed: Floats) -> Floats:
        """`allowed` has a row for each labelled text, with a one for each leaf that its label covers."""
        recipe = self._blend(SKEWED)
        logits = self.priors + sum(w * s for w, s in zip(recipe, self.views.similarities, strict=False))
        if labelled:
            logits = logits + correct(logits, self.views.joint, self.terms, self.categories, labelled, allowed)
            recipe = self._blend(LABELLED)

        def obeying_labels(probabilities: Floats) -> Floats:
            probabilities[labelled] = _shares((probabilities[labelled] + 1e-30) * allowed)
            return probabilities

        probabilities = obeying_labels(softmax(logits))
        for _ in range(ROUNDS):
            probabilities = obeying_labels(softmax(logits + self._support(probabilities, recipe)))
            probabilities += recipe.neighbours * (self.views.neighbours @ probabilities - probabilities)
        return obeying_labels(self._sharpen(probabilities, recipe.sharpness))

    def _blend(self, skewed: Recipe) -> Recipe:
        recipe = Recipe(*(a + (b - a) * self.evenness**EVENNESS_POWER for a, b in zip(skewed, EVEN, strict=True)))
        # With few texts to a leaf, a text's neighbours mostly belong to other leaves.
        crowding = self.terms.shape[0] / (self.evenness * len(self.priors))
        trust = crowding**2 / (crowding**2 + HALF_TRUSTED_CROWDING**2)
        return recipe._replace(centroid=trust * recipe.centroid, neighbours=trust * recipe.neighbours)

    def _support(self, probabilities: Floats, recipe: Recipe) -> Floats:
        """What the other texts add to each logit: closeness to the leaf's centroid, and its size and its family's."""
        members = _shares((probabilities / probabilities.max(axis=1, keepdims=True) + 1e-5) ** CONFIDENCE_POWER)
        sums, sizes = members.T @ self.views.joint, members.sum(axis=0)
        # Less `members`, so that a text does not vouch for itself.
        closeness = (self.views.joint @ sums.T - members) / (np.linalg.norm(sums, axis=1) + CENTROID_DAMPING)
        family_sizes = (sizes @ self.categories.lineages)[self.categories.families]
        by_size = recipe.leaf_size * np.log(sizes + 0.5) + recipe.family_size * np.log(family_sizes + 0.5)
        support: Floats = recipe.centroid * closeness + by_size
        return support

    def _sharpen(self, probabilities: Floats, power: float) -> Floats:
        """Among each set of siblings in turn, so that the likeliest parent stays the likeliest."""
        lineages, parents = self.categories.lineages, np.array(self.categories.taxonomy.parents) + 1
        siblings = csr_array((np.ones(len(parents), np.float32), (np.arange(len(parents)), parents)))
        powers = ((probabilities @ lineages).astype(float) + 1e-30) ** power  # Labels can rule out a whole family.
        return softmax((np.log(powers / (powers @ siblings)[:, parents]) @ lineages.T).astype(np.float32))


def _shares(rows: Floats) -> Floats:
    shares: Floats = rows / rows.sum(axis=1, keepdims=True)
    return shares
