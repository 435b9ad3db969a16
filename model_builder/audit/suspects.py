"""Ranks a register's rows by how likely their label is to be wrong."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from model_builder.audit.beliefs import PathRanker, Row, weigh_labels
from model_builder.audit.matching import infer_crosswalk, label_of, namesakes
from model_builder.evaluation.gold import was_learnt
from model_builder.review.suggestions import Suggestion
from risktag.files import WrittenLabel
from risktag.inference.scorer import CANDIDATES, EVIDENCE
from risktag.model import Model
from risktag.taxonomy.crosswalk import Crosswalk, read_crosswalk


class Suspect(NamedTuple):
    row: WrittenLabel
    suspicion: float  # The probability that the label is wrong.
    suggestions: list[Suggestion]  # From the text and the other rows, no deeper than the register's labels go.


def resolve_labels(model: Model, rows: Sequence[WrittenLabel], map_path: Path | None) -> tuple[Crosswalk, Crosswalk]:
    """What each label stands for, and the part of that which had to be inferred."""
    labels = list(dict.fromkeys(label_of(row) for row in rows if row.names))
    if map_path:
        return read_crosswalk(map_path, model.taxonomy, labels), {}
    known = namesakes(labels, model.taxonomy)
    if len(known) == len(labels):
        return known, {}
    inferred = {label: targets for label, targets in infer_crosswalk(model, rows).items() if label not in known}
    return known | inferred, inferred


def find_suspects(model: Model, rows: Sequence[WrittenLabel], crosswalk: Crosswalk) -> list[Suspect]:
    """The most suspect first. A row is left out if it has no usable text, or its label stands for no category."""
    judged = [row for row in rows if crosswalk.get(label_of(row))]
    texts = [row.text or "" for row in judged]
    categories = [crosswalk[label_of(row)] or () for row in judged]
    depth = max((len(model.taxonomy[category].path) for targets in categories for category in targets), default=1)
    ranker = PathRanker(model.taxonomy, depth)
    suspects = {}
    for position, belief in weigh_labels(model, list(map(Row, texts, categories, was_learnt(model.manifest, texts)))):
        suspects[position] = Suspect(judged[position], belief.suspicion, ranker.best(belief.from_text, CANDIDATES))
    return [suspects[position] for position in sorted(suspects, key=lambda i: (-suspects[i].suspicion, i))]


def find_evidence(model: Model, suspects: Sequence[Suspect]) -> list[list[str]]:
    """The model's own evidence, where it agrees with the first suggestion.

    Otherwise, the words of the text that weigh most among all rows with that suggestion.
    """
    texts = [suspect.row.text or "" for suspect in suspects]
    suggested = np.array([suspect.suggestions[0].category for suspect in suspects])
    evidence = [result["evidence"] for result in model.label(texts, encoded=True).results]
    leaves = model.score(texts).leaves[:, 0]
    differs = np.array([c not in model.taxonomy.lineages[leaf] for c, leaf in zip(suggested, leaves, strict=True)])
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    if not any(map(vectorizer.build_analyzer(), texts)):
        return evidence
    vectors, words = vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()
    overall = np.asarray(vectors.mean(axis=0)).ravel()
    for category in np.unique(suggested[differs]):
        typical = np.asarray(vectors[suggested == category].mean(axis=0)).ravel() - overall
        for position in np.flatnonzero(differs & (suggested == category)):
            own = vectors[position].indices
            strongest = own[np.argsort(-typical[own])[:EVIDENCE]]
            evidence[position] = words[strongest[typical[strongest] > 0]].tolist()
    return evidence
