"""Decides which gold labels may measure a model, so that the figures cannot flatter it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from model_builder.evaluation.f1 import ancestors
from model_builder.evaluation.figures import Sample
from model_builder.evaluation.sketches import near_copies
from risktag.amounts import amounts_of
from risktag.artifact.manifest import Manifest
from risktag.errors import InputError
from risktag.fields import Fields
from risktag.files import Label, read_written_labels
from risktag.files.labels import find_categories
from risktag.inference.scorer import Scores
from risktag.messages import text_hash
from risktag.taxonomy import Taxonomy

FAIR_QUEUES = (None, "random")
OWN_MODEL = "risktag model "  # With its id, the `labelled_by_model` of a category that a frozen model chose.
# See `refuse_own_output`.
NEARLY_ALL = 0.97
DOUBTFUL_SCORE = 0.5
TELLING_TEXTS = 10
SOME_TEXTS = 20
MANY_TEXTS = 100
EXPECTED_ERRORS = 5
DRAW_OTHERS = "Draw a sample with `risktag review --random`, and have a person fill it in."


class Gold(NamedTuple):
    labels: list[Label]
    amounts: list[float | None]
    left_out: int
    sample: Sample


def read_gold(
    path: Path, taxonomy: Taxonomy, fields: Fields, label_fields: Sequence[str] | None, amount: str | None
) -> tuple[list[Label], list[float | None] | None]:
    """The labels, and their amounts if a column is named."""
    written = read_written_labels(
        path, Fields(fields.id_field, fields.text_fields, (amount,) if amount else ()), label_fields
    )
    try:
        labels = find_categories(written, taxonomy)
    except InputError as error:
        raise InputError(f"{error}\nIf these are an older taxonomy's names, see `risktag migrate --help`.") from None
    if not amount:
        return labels, None
    return labels, [None if value is None else float(value) for value in amounts_of(written, amount)]


def select_gold(manifest: Manifest, labels: Sequence[Label], amounts: Sequence[float | None] | None) -> Gold:
    for label in labels:
        if label.text is None:
            raise InputError(f"{label.where}: the label has no text. Add it, or name its column with --text-field.")
        if (label.labelled_by_model or "").startswith(OWN_MODEL):
            raise InputError(f"{label.where}: the category is a risktag model's own output, not gold. {DRAW_OTHERS}")
    # An incident that was answered twice counts once, with its later answer.
    distinct = list({(label.id, label.text): i for i, label in enumerate(labels)}.values())
    fair = [i for i in distinct if labels[i].queue in FAIR_QUEUES] or distinct
    texts = [labels[i].text or "" for i in fair]
    unseen = [i for i, learnt in zip(fair, was_learnt(manifest, texts), strict=True) if not learnt]
    if not unseen:
        raise InputError(f"The model learnt from every one of these texts, or from a near copy. {DRAW_OTHERS}")

    kept, left_out = [labels[i] for i in unseen], len(fair) - len(unseen)
    hashes = [text_hash(label.text or "") for label in kept]
    knows_corpus = bool(manifest.corpus_texts) or not manifest.corpus_size
    kept_amounts = [amounts[i] if amounts else None for i in unseen]
    sample = Sample(
        near_copies=left_out - _count_among(list(map(text_hash, texts)), manifest.labelled_texts),
        chosen_left_out=len(distinct) - len(fair),
        chosen=sum(label.queue not in FAIR_QUEUES for label in kept),
        in_corpus=_count_among(hashes, manifest.corpus_texts) if knows_corpus else None,
        repeated=len(hashes) - len(set(hashes)),
        model_labelled=dict(Counter(label.labelled_by_model for label in kept if label.labelled_by_model)),
        without_amount=kept_amounts.count(None) if amounts else 0,
    )
    return Gold(kept, kept_amounts, left_out, sample)


def was_learnt(manifest: Manifest, texts: Sequence[str]) -> list[bool]:
    """For each text, whether the model learnt a label for it or for a near copy."""
    learnt, copies = set(manifest.labelled_texts), near_copies(texts, manifest.labelled_sketches)
    return [is_copy or text_hash(text) in learnt for text, is_copy in zip(texts, copies, strict=True)]


def refuse_own_output(taxonomy: Taxonomy, labels: Sequence[Label], scores: Scores) -> None:
    """Knows the model's results by their content, since their columns may have been renamed.

    People do not agree with nearly all of a model's answers if it doubts many of them, or stop at a parent just where
    it did. Nor do they agree with every one of many answers, of which the model itself expects several to be wrong,
    or repeat every path exactly, the short ones too.
    """
    rows = np.flatnonzero([label.category is not None for label in labels])
    if not len(rows):
        return
    gold = ancestors(taxonomy, [label.category for label in labels if label.category is not None])
    best = ancestors(taxonomy, scores.leaves[rows, 0])
    depths = (gold >= 0).sum(axis=1)
    agrees = ((gold == best) | (gold < 0)).all(axis=1)
    own_scores = scores.scores[rows, 0, depths - 1]
    stops_short = depths < (best >= 0).sum(axis=1)
    same_depths = depths == scores.levels[rows]
    telling = own_scores < DOUBTFUL_SCORE
    if len(set(depths)) > 1 and same_depths.mean() >= NEARLY_ALL:
        telling |= stops_short
    shares_doubts = agrees.mean() >= NEARLY_ALL and (agrees & telling).sum() >= TELLING_TEXTS
    is_too_good = agrees.all() and len(rows) >= MANY_TEXTS and (1 - own_scores).sum() >= EXPECTED_ERRORS
    is_exact_copy = (agrees & same_depths).all() and len(rows) >= SOME_TEXTS and stops_short.any()
    if shares_doubts or is_too_good or is_exact_copy:
        raise InputError(
            f"{agrees.sum():,} of {len(rows):,} gold labels repeat the model's answer, even where it is in doubt."
            f" They look like its own output, which cannot measure it. {DRAW_OTHERS}"
        )


def _count_among(hashes: Sequence[str], known: Sequence[str]) -> int:
    known_set = set(known)
    return sum(each in known_set for each in hashes)
