"""Puts the sources of soft labels before the student, and decides which of them says how common a leaf is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model_builder.features.categories import Categories
from model_builder.features.corpus import CleanCorpus
from model_builder.student.linear import Linear, to_probabilities
from model_builder.student.training import SoftLabels, Student
from model_builder.supervision.examples import apply_not_keywords
from model_builder.supervision.labels import Labels
from model_builder.supervision.priors import structural_log_priors
from model_builder.supervision.pseudo_labels import from_labels, from_teacher
from model_builder.supervision.teacher import Teacher
from risktag.inference.scorer import Floats


@dataclass(frozen=True)
class Supervisor:
    student: Student
    categories: Categories
    corpus: CleanCorpus
    examples: SoftLabels
    trust_in_examples: float

    @cached_property
    def by_examples(self) -> Linear:
        """What the student learns with no corpus and no labels."""
        return self._learn([self.examples], self.trust_in_examples * self._structural_priors)

    def fit(self, teacher: Teacher | None, labels: Labels) -> Linear:
        """Labels say how common each leaf is. So does the corpus, unless there are many examples.

        A taxonomy with many examples is meant for any incident, and a narrow corpus must not bend it.
        """
        if teacher is None and not len(labels.rows):
            return self.by_examples
        trust_in_labels = labels.trust(self.student.tuned)
        taught = from_labels(labels, self.corpus, self.student.tuned)
        if teacher is not None:
            no_incident = max(self.trust_in_examples, trust_in_labels) * self._no_incident(taught)
            taught = from_teacher(teacher, labels, no_incident, self._weight_of_corpus_text())
        share = max(1 - self.trust_in_examples, trust_in_labels)
        priors = share * taught.log_sizes()[:-1] + (1 - share) * self._structural_priors
        return self._learn([self.examples, taught], priors)

    def _learn(self, sources: list[SoftLabels], log_priors: Floats) -> Linear:
        weights, bias = self.student.learn(sources)
        bias[:-1] += log_priors
        # This changes no score. It makes a weight mean "against the other leaves", which evidence relies on.
        weights -= weights[:, :-1] @ to_probabilities(bias[None, :-1]).T
        apply_not_keywords(weights, self.categories, self.corpus)
        return Linear(weights, bias)

    def _no_incident(self, labelled: SoftLabels) -> Floats:
        """For each corpus text, by the examples and labels alone."""
        if not self.examples.probabilities[:, -1].any():
            return np.zeros(len(self.corpus.texts), np.float32)
        judge = self.student.learn([self.examples, labelled]) if len(labelled.weights) else self.by_examples
        return to_probabilities(judge(self.corpus.weighted))[:, -1]

    def _weight_of_corpus_text(self) -> float:
        """A large corpus must not drown trusted examples."""
        capped = min(1, self.student.tuned.max_corpus_weight * len(self.examples.weights) / len(self.corpus.texts))
        return 1 - self.trust_in_examples * (1 - capped)

    @cached_property
    def _structural_priors(self) -> Floats:
        return structural_log_priors(self.categories, self.student.tuned)
