"""Soft labels for the corpus: the teacher's probabilities, which obey any labels."""

import numpy as np
from scipy.sparse import csr_array

from model_builder.features.corpus import CleanCorpus
from model_builder.hyperparameters import Hyperparameters
from model_builder.student.training import SoftLabels
from model_builder.supervision.labels import Labels
from model_builder.supervision.teacher import Teacher
from risktag.inference.scorer import Floats

NEGLIGIBLE = 1e-4


def from_labels(labels: Labels, corpus: CleanCorpus, tuned: Hyperparameters) -> SoftLabels:
    """Only the labelled texts. One labelled with a parent is shared among the leaves below it."""
    probabilities = np.pad(labels.allowed / labels.allowed.sum(axis=1, keepdims=True), [(0, 0), (0, 1)])
    return SoftLabels(
        corpus.weighted[labels.rows],
        csr_array(probabilities),
        np.full(len(labels.rows), tuned.label_weight, np.float32),
    )


def from_teacher(teacher: Teacher, labels: Labels, no_incident: Floats, weight: float) -> SoftLabels:
    """All of the corpus. `no_incident` is each text's probability of that, and `weight` that of an unlabelled text."""
    no_incident, weights = no_incident.copy(), np.full(len(no_incident), weight, np.float32)
    no_incident[labels.rows], weights[labels.rows] = 0, teacher.tuned.label_weight
    probabilities = np.column_stack([teacher.teach(labels) * (1 - no_incident)[:, None], no_incident])
    probabilities[probabilities < NEGLIGIBLE] = 0
    return SoftLabels(teacher.terms, csr_array(probabilities), weights)
