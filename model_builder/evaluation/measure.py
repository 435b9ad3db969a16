"""Every figure of an evaluation. Its JSON form is these classes, field for field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from model_builder.evaluation.f1 import Confusion, Indices, Reals, ancestors
from risktag.errors import InputError
from risktag.files import Label
from risktag.messages import text_hash
from risktag.taxonomy import Taxonomy

if TYPE_CHECKING:
    from risktag.model import Model

BINS = 10
NONE = "(no category)"


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Averages:
    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class Coverage:
    """The share of texts that get a category, and how many of those get the right one."""

    share: float
    accuracy: float | None


@dataclass(frozen=True)
class Bin:
    texts: int
    score: float
    accuracy: float


@dataclass(frozen=True)
class CategoryFigures:
    code: str
    path: str
    gold: int
    chosen: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Pair:
    gold: str
    chosen: str
    texts: int


@dataclass(frozen=True)
class Level:
    level: int
    texts: int
    weighted: Averages
    macro: Averages
    accuracy: float
    top_3_accuracy: float
    published: Coverage  # With the model's own abstentions. All else takes the best full path.
    coverage: dict[str, Coverage]  # By the lowest score accepted.
    calibration_error: float | None
    calibration: list[Bin]
    categories: list[CategoryFigures]  # Most frequent first.
    pairs: list[Pair]  # Most frequent first, the right ones included.

    @property
    def confusions(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.gold != pair.chosen]


@dataclass(frozen=True)
class Evaluation:
    model: str
    calibrated: bool
    texts: int
    left_out: int  # Gold texts that were among the model's training labels.
    levels: list[Level]
    never_chosen: list[str]


def evaluate(model: "Model", labels: Sequence[Label]) -> Evaluation:
    if textless := next((label for label in labels if label.text is None), None):
        raise InputError(f"{textless.where}: the label has no text. Add it, or name its column with --text-field.")
    learnt = set(model.manifest.labelled_texts)
    unseen = [label for label in labels if text_hash(label.text or "") not in learnt]
    if not unseen:
        raise InputError("The model learnt from every one of these texts. Draw others with `risktag review --random`.")
    taxonomy = model.taxonomy
    scores = model.score([label.text or "" for label in unseen])
    categories = [-1 if label.category is None else label.category for label in unseen]
    gold, candidates = ancestors(taxonomy, categories), ancestors(taxonomy, scores.leaves)
    levels = []
    for i in range(taxonomy.depth):
        if (rows := gold[:, i] >= 0).any():
            at_level = gold[rows, i], candidates[rows, :, i], scores.scores[rows, 0, i].astype(float)
            levels.append(_level(taxonomy, i + 1, *at_level, published=scores.levels[rows] > i))
    chosen = set(np.unique(candidates[:, 0]).tolist())
    never = [str(category) for i, category in enumerate(taxonomy) if i not in chosen]
    return Evaluation(model.id, model.manifest.calibrated, len(unseen), len(labels) - len(unseen), levels, never)


def calibrate(scores: Reals, right: NDArray[np.bool_]) -> tuple[float | None, list[Bin]]:
    """The expected calibration error, and its bins of equal width."""
    places = np.minimum(scores * BINS, BINS - 1).astype(int)
    members = [places == place for place in np.unique(places)]
    bins = [Bin(int(rows.sum()), float(scores[rows].mean()), float(right[rows].mean())) for rows in members]
    return sum(b.texts * abs(b.score - b.accuracy) for b in bins) / len(scores) if bins else None, bins


def _level(
    taxonomy: Taxonomy, level: int, gold: Indices, candidates: Indices, scores: Reals, published: NDArray[np.bool_]
) -> Level:
    best = candidates[:, 0]
    right, answered = best == gold, best >= 0
    confusion = Confusion.of(gold, best)
    weighted, macro = (
        Averages(*(Estimate(v, max(v - m, 0.0), min(v + m, 1.0)) for v, m in zip(values, margins, strict=True)))
        for values, margins in zip(confusion.averages().tolist(), confusion.margins().tolist(), strict=True)
    )

    def coverage(kept: NDArray[np.bool_]) -> Coverage:
        return Coverage(float(kept.mean()), float(right[kept].mean()) if kept.any() else None)

    return Level(
        level,
        len(gold),
        weighted,
        macro,
        float(right.mean()),
        float((candidates == gold[:, None]).any(axis=1).mean()),
        coverage(published),
        {f"{step / BINS:.1f}": coverage(answered & (scores >= step / BINS)) for step in range(BINS)},
        *calibrate(scores[answered], right[answered]),
        _categories(taxonomy, confusion),
        _pairs(taxonomy, confusion),
    )


def _categories(taxonomy: Taxonomy, confusion: Confusion) -> list[CategoryFigures]:
    support, chosen, measures = confusion.by_category()
    found = [
        CategoryFigures(taxonomy[i].code, str(taxonomy[i]), int(support[i]), int(chosen[i]), *measures[:, i].tolist())
        for i in np.flatnonzero(support + chosen).tolist()
    ]
    return sorted(found, key=lambda category: (-category.gold, -category.chosen))


def _pairs(taxonomy: Taxonomy, confusion: Confusion) -> list[Pair]:
    found = [
        Pair(str(taxonomy[gold]), str(taxonomy[chosen]) if chosen >= 0 else NONE, count)
        for gold, chosen, count in np.stack(confusion, axis=1).tolist()
    ]
    return sorted(found, key=lambda pair: -pair.texts)
