"""Turns what a method has learnt into a model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model_builder.dictionaries.dictionary import Dictionary, distinct
from model_builder.features.corpus import CleanCorpus
from risktag.artifact.folder import seal
from risktag.artifact.manifest import Manifest
from risktag.artifact.serialization import Parts, pack
from risktag.inference.scorer import Floats, Rules, Weights
from risktag.model import Model
from risktag.taxonomy import Taxonomy

TEXTS_FOR_MIX = 5_000


class Learnt(NamedTuple):
    """Both methods come to this shape."""

    corpus: CleanCorpus
    dictionaries: list[Dictionary]
    weights: Weights
    rules: Rules
    resources: dict[str, str]  # The hash of each that was used.


def make_weights(
    idf: Floats, topicality: Floats, projection: Floats, bias: Floats, categories: Floats | None = None
) -> Weights:
    """Eight bits for a weight keep a model small, and its rows in the processor's cache."""
    if categories is None:
        categories = np.empty((0, projection.shape[1]), np.float32)
    scales = np.maximum(projection.max(axis=1), -projection.min(axis=1)) / 127
    steps = np.array(
        [np.round(row / (scale or 1)).astype(np.int8) for row, scale in zip(projection, scales, strict=True)]
    )
    idf, topicality, scales, categories, bias = (
        np.asarray(a, np.float32) for a in (idf, topicality, scales, categories, bias)
    )
    return Weights(idf, topicality, steps, scales, categories, bias)


def freeze(taxonomy: Taxonomy, learnt: Learnt, manifest: Manifest) -> Model:
    dictionaries = {
        taxonomy[leaf].code: distinct(d) for leaf, d in zip(taxonomy.leaves, learnt.dictionaries, strict=True)
    }
    files = pack(Parts(taxonomy, learnt.corpus.cleaner, learnt.weights, learnt.rules), dictionaries)
    mix = _category_mix(Model(manifest, files), learnt.corpus.texts)
    return Model(seal(manifest.model_copy(update={"category_mix": mix}), files), files)


def _category_mix(model: Model, texts: Sequence[str]) -> dict[str, float]:
    """Among the texts that get a label, as the worker counts them."""
    scores = model.score(texts[:: len(texts) // TEXTS_FOR_MIX + 1])
    tops = [model.taxonomy.lineages[leaf][0] for leaf in scores.leaves[scores.levels > 0, 0]]
    return {model.taxonomy[top].code: round(tops.count(top) / len(tops), 4) for top in sorted(set(tops))}
