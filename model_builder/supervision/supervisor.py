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

    @cached_property
    def logits_by_examples(self) -> Floats:
        """For each corpus text, by what the student learns with no corpus and no labels."""
        return self._from_examples()(self.corpus.weighted)

    def fit(self, teacher: Teacher | None, labels: Labels) -> Linear:
        """Labels say how common each leaf is. So does the corpus, unless there are many examples.

        A taxonomy with many examples is meant for any incident, and a narrow corpus must not bend it.
        """
        if teacher is None and not len(labels.rows):
            return self._from_examples()
        trust_in_labels = labels.trust(self.student.tuned)
        taught = from_labels(labels, self.corpus, self.student.tuned)
        if teacher is not None:
            no_incident = max(self.corpus.trust_in_examples, trust_in_labels) * self._no_incident(taught)
            taught = from_teacher(teacher, labels, no_incident, self._weight_of_corpus_text())
        # A few labels among many examples miss most leaves, and their shares would rule those out.
        labelled_share = len(labels.rows) / (len(labels.rows) + len(self.examples.weights))
        share = max(1 - self.corpus.trust_in_examples, labelled_share)
        priors = share * taught.log_sizes()[:-1] + (1 - share) * self._structural_priors
        linear = self._learn([self.examples, taught], priors)
        self._strengthen_missing_families(linear, taught)
        return linear

    def _strengthen_missing_families(self, linear: Linear, taught: SoftLabels) -> None:
        """A kind of incident that the corpus lacks has only the taxonomy's words, which must overcome a low prior."""
        tuned, categories = self.student.tuned, self.categories
        sizes = (taught.probabilities.sum(axis=0)[:-1] @ categories.lineages)[categories.families]
        need = max(0, 1 - 2 * self.corpus.trust_in_examples)  # Half-trusted examples already speak for every family.
        gains = need * tuned.missing_family_gain / (1 + (sizes / tuned.thin_family) ** 2)
        gains -= gains.min()  # In a tiny corpus every family is thin, and none needs help against the others.
        average_logits = taught.texts.mean(axis=0) @ linear.weights[:, :-1]
        linear.bias[:-1] -= gains * average_logits  # So that an average text gains nothing.
        linear.weights[:, :-1] *= 1 + gains

    def _from_examples(self) -> Linear:
        return self._learn([self.examples], self.corpus.trust_in_examples * self._structural_priors)

    def _weight_of_corpus_text(self) -> float:
        """Against an example. A corpus far larger than trusted examples must not drown them."""
        written, collected = (sum(map(len, texts)) + 1 for texts in (self.corpus.examples, self.corpus.texts))
        return float(min(1, np.sqrt(written / collected)) ** self.corpus.trust_in_examples)

    def _learn(self, sources: list[SoftLabels], log_priors: Floats) -> Linear:
        weights, bias = self.student.learn(sources)
        bias[:-1] += log_priors
        # This changes no score. It makes a weight mean "against the other leaves", which evidence relies on.
        weights -= weights[:, :-1] @ to_probabilities(bias[None, :-1]).T
        apply_not_keywords(weights, self.categories, self.corpus)
        return Linear(weights, bias)

    def _no_incident(self, labelled: SoftLabels) -> Floats:
        """For each corpus text, by the examples and labels alone."""
        if not self.examples.has_non_incidents():
            return np.zeros(len(self.corpus.texts), np.float32)
        if not len(labelled.weights):
            return to_probabilities(self.logits_by_examples)[:, -1]
        return to_probabilities(self.student.learn([self.examples, labelled])(self.corpus.weighted))[:, -1]

    @cached_property
    def _structural_priors(self) -> Floats:
        return structural_log_priors(self.categories, self.student.tuned)
