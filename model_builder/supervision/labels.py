"""Learns from a few labels a regularised correction to the label-free logits."""

import numpy as np
from scipy.sparse import csr_array

from model_builder.features.categories import Categories
from model_builder.student.linear import softmax
from risktag.inference.scorer import Floats

# The prior variance of a correction that goes with a text's meaning, with its terms, and with neither.
MEANING_VARIANCE, TERM_VARIANCE, BIAS_VARIANCE = 10.0, 2.0, 1.0
STEPS, MOMENTUM = 60, 0.8
MAX_LABELS = 3_000  # The cost is cubic in them. The student learns from any further ones directly.
MAX_CURVATURE = 0.5  # Of the softmax loss.


def correct(
    logits: Floats, joint: Floats, terms: csr_array, categories: Categories, labelled: list[int], allowed: Floats
) -> Floats:
    """Kernel logistic regression with weights for every category, which a leaf sums along its path.

    So a label also helps its siblings, and one that stops at a parent counts for all the leaves below it.
    """
    step = -(-len(labelled) // MAX_LABELS)
    labelled, allowed = labelled[::step], allowed[::step]
    kernel = MEANING_VARIANCE * joint @ joint[labelled].T + TERM_VARIANCE * (terms @ terms[labelled].T).toarray()
    kernel += BIAS_VARIANCE
    lineages = categories.lineages / np.float32(np.sqrt(categories.taxonomy.depth))

    def along_paths(weights: Floats) -> Floats:
        return np.asarray(weights @ lineages @ lineages.T)

    among_labelled = kernel[labelled]
    damping = np.linalg.inv(MAX_CURVATURE * among_labelled + np.eye(len(labelled), dtype=np.float32))
    weights, velocity = np.zeros_like(allowed), np.zeros_like(allowed)
    for _ in range(STEPS):
        ahead = weights + MOMENTUM * velocity
        corrected = logits[labelled] + among_labelled @ along_paths(ahead)
        error = softmax(np.where(allowed > 0, corrected, -np.inf)) - softmax(corrected)
        velocity = MOMENTUM * velocity + damping @ (error - ahead)
        weights += velocity
    return np.asarray(kernel @ along_paths(weights))
