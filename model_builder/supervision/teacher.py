"""Gives each corpus text a probability for each leaf, by refining its first logits with what like texts say."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from model_builder.features.categories import Categories
from model_builder.hyperparameters import Hyperparameters
from model_builder.student.linear import to_probabilities
from model_builder.supervision.labels import Labels, learn_shift
from risktag.inference.scorer import Floats

CONFIDENCE_POWER = 3  # A centroid is made mostly of the texts that are surest of its leaf.


@dataclass(frozen=True)
class Teacher:
    categories: Categories
    terms: csr_array
    points: Floats
    neighbours: csr_array
    similarity: Floats
    priors: Floats
    evenness: float
    refining: float  # From 1 down to 0 as examples make the first logits better than what like texts could add.
    tuned: Hyperparameters

    def teach(self, labels: Labels) -> Floats:
        tuned, even = self.tuned, self.evenness**self.tuned.evenness_power
        logits = self.similarity * (1 + even) + self.refining * self._trust_in_priors * self.priors
        # Labels say more than the corpus can guess, so the more there are, the less is left to refine.
        guessing = 1 - (1 - even) * labels.trust(tuned)
        if len(labels.rows):
            logits = logits + learn_shift(logits, self.points, self.terms, self.categories, labels, tuned)

        def obeying_labels(probabilities: Floats) -> Floats:
            if len(labels.rows):
                probabilities[labels.rows] = normalize((probabilities[labels.rows] + 1e-9) * labels.allowed, "l1")
            return probabilities

        probabilities = obeying_labels(to_probabilities(logits))
        neighbour_share = self.refining * self._trust_in_like_texts * tuned.neighbour_share * (1 + guessing) / 2
        for _ in range(tuned.rounds):
            probabilities = obeying_labels(to_probabilities(logits + self._support(probabilities, even, guessing)))
            probabilities += neighbour_share * (self.neighbours @ probabilities - probabilities)
        return obeying_labels(self._sharpen(probabilities, (tuned.sharpening / (1 + even)) ** self.refining))

    @property
    def _trust_in_priors(self) -> float:
        return len(self.priors) / (len(self.priors) + self.tuned.half_trusted_leaves)

    @property
    def _trust_in_like_texts(self) -> float:
        crowding = len(self.points) / (self.evenness * len(self.priors))
        return crowding**2 / (crowding**2 + self.tuned.half_trusted_crowding**2)

    def _support(self, probabilities: Floats, even: float, guessing: float) -> Floats:
        """What the other texts add to each logit: closeness to the leaf's centroid, and its size and its family's."""
        tuned = self.tuned
        members = normalize((probabilities / probabilities.max(axis=1, keepdims=True) + 1e-5) ** CONFIDENCE_POWER, "l1")
        sums, sizes = members.T @ self.points, members.sum(axis=0)
        # Less `members`, so that a text does not vouch for itself.
        closeness = (self.points @ sums.T - members) / (np.linalg.norm(sums, axis=1) + 0.5)
        centroid_weight = guessing * tuned.centroid_weight + (1 - guessing) * tuned.labelled_centroid_weight
        centroid_weight = self._trust_in_like_texts * (centroid_weight + even * tuned.even_centroid_weight)
        family_sizes = (sizes @ self.categories.lineages)[self.categories.families]
        family_weight = guessing * self._trust_in_priors * tuned.family_size_prior
        balancing = even * tuned.even_balancing + (1 - guessing) * tuned.labelled_balancing
        by_size = family_weight * np.log(family_sizes + 0.5) - balancing * np.log(sizes + 0.5)
        support: Floats = self.refining * (centroid_weight * closeness + by_size)
        return support

    def _sharpen(self, probabilities: Floats, power: float) -> Floats:
        """Among each set of siblings in turn, so that the likeliest parent stays the likeliest."""
        lineages, parents = self.categories.lineages, np.array(self.categories.taxonomy.parents) + 1
        siblings = csr_array((np.ones(len(parents), np.float32), (np.arange(len(parents)), parents)))
        powers = ((probabilities @ lineages).astype(float) + 1e-30) ** power  # Labels can rule out a whole family.
        return to_probabilities((np.log(powers / (powers @ siblings)[:, parents]) @ lineages.T).astype(np.float32))
