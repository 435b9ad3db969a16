"""Moves labels to the model's taxonomy: a register's by text and label together, people's by the crosswalk."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from model_builder.audit.beliefs import PathRanker, Row, leaves_under, weigh_labels
from model_builder.audit.matching import label_of
from risktag.files import WrittenLabel
from risktag.model import Model
from risktag.taxonomy import NO_INCIDENT, Taxonomy
from risktag.taxonomy.crosswalk import Crosswalk, Targets, common_ancestor

# Why a row deserves a person's look.
CONTRADICTED = "text contradicts old label"
DOUBTED = "text casts doubt on old label"
TEXT_ONLY = "no old label or counterpart, so by text alone"
LABEL_ONLY = "no usable text, so by old label alone"
UNDECIDED = "needs a person to choose"

DOUBTFUL_SUSPICION = 0.2  # On the benchmark corpora, most wrong labels reach it, and about one right one in twenty.


class Move(NamedTuple):
    """Where one row goes."""

    label: str  # A category's path, `none`, or empty if there is nothing to go by.
    category: int | None
    flag: str = ""
    by_model: bool = False  # The text chose it, not the crosswalk or a person.
    score: float | None = None
    suspicion: float | None = None  # The probability that the old label is wrong.


def migrate(
    model: Model, rows: Sequence[WrittenLabel], crosswalk: Crosswalk, answers: Mapping[str, int | None]
) -> list[Move]:
    """`answers` are people's new categories by id. They overrule both text and old label."""
    taxonomy = model.taxonomy
    everything = tuple(category for category, parent in enumerate(taxonomy.parents) if parent < 0)
    targets = [_targets(row, crosswalk, answers) for row in rows]
    moves = [_by_crosswalk(own, taxonomy, LABEL_ONLY) for own in targets]  # Stands where the text says nothing.
    off_topic = model.score([row.text or "" for row in rows]).off_topic
    positions = [i for i, own in enumerate(targets) if own or (own is not None and not off_topic[i])]
    ranker = PathRanker(taxonomy, taxonomy.depth)
    for place, belief in weigh_labels(model, [Row(rows[i].text or "", targets[i] or everything) for i in positions]):
        position = positions[place]
        own, probabilities = targets[position] or (), belief.from_text_and_label
        is_answered = rows[position].id in answers
        if is_answered:
            probabilities = (belief.from_text + np.finfo(np.float32).tiny) * leaves_under(taxonomy, [own])[0]
            probabilities /= probabilities.sum()
        ((leaf, score),) = ranker.best(probabilities, 1)
        flag = "" if is_answered else _flag(own, taxonomy.lineages[leaf], belief.suspicion)
        suspicion = belief.suspicion if own and not is_answered else None
        moves[position] = Move(str(taxonomy[leaf]), leaf, flag, own != (leaf,), score, suspicion)
    return moves


def carry(
    rows: Sequence[WrittenLabel], crosswalk: Crosswalk, taxonomy: Taxonomy, answers: Mapping[str, int | None]
) -> list[Move]:
    """People's decisions are only renamed. A category that was split becomes the new ones' common parent."""
    return [
        _by_crosswalk(_targets(row, crosswalk, answers), taxonomy) if row.names or row.id in answers else Move("", None)
        for row in rows
    ]


def doubtful_lines(crosswalk: Crosswalk, inferred: Crosswalk, taxonomy: Taxonomy) -> list[str]:
    """The old labels whose texts point to none of the categories that the crosswalk gives."""
    return [
        label
        for label, given in crosswalk.items()
        if given and (found := inferred.get(label)) and not leaves_under(taxonomy, [given, found]).all(axis=0).any()
    ]


def _flag(targets: tuple[int, ...], chosen_path: list[int], suspicion: float) -> str:
    if not targets:
        return TEXT_ONLY
    if set(targets).isdisjoint(chosen_path):
        return CONTRADICTED
    return DOUBTED if suspicion > DOUBTFUL_SUSPICION else ""


def _targets(row: WrittenLabel, crosswalk: Crosswalk, answers: Mapping[str, int | None]) -> Targets:
    if row.id in answers:
        answer = answers[row.id]
        return None if answer is None else (answer,)
    return crosswalk[label_of(row)] if row.names else ()


def _by_crosswalk(targets: Targets, taxonomy: Taxonomy, flag: str = "") -> Move:
    if targets is None:
        return Move(NO_INCIDENT, None)
    category = common_ancestor(targets, taxonomy)
    return Move("", None, UNDECIDED) if category is None else Move(str(taxonomy[category]), category, flag)
