"""Measures a model against gold labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from model_builder.evaluation.acceptance import find_acceptance
from model_builder.evaluation.challenger import Challenger, Predictions, compare, predict
from model_builder.evaluation.f1 import Confusion, Indices, Reals, gold_paths, is_refused, predicted_paths
from model_builder.evaluation.figures import (
    Amounts,
    Averages,
    Bin,
    CategoryFigures,
    Coverage,
    Estimate,
    Evaluation,
    Level,
    Mistake,
    Pair,
    Screening,
)
from model_builder.evaluation.gold import Gold, refuse_own_output, select_gold
from model_builder.evaluation.limits import describe_calibration, describe_levels, describe_sample, is_calibrated, judge
from risktag.errors import InputError
from risktag.files import Label
from risktag.inference.scorer import Scores
from risktag.model import Model
from risktag.taxonomy import NO_INCIDENT, Category, Taxonomy

BINS = 10
FEW_ERRORS = 10  # With fewer wrong answers, or fewer right ones, the bootstrap's interval is too narrow.
NO_CATEGORY = "(no category)"


class Criteria(NamedTuple):
    """What the user asks of the model, as shares."""

    pass_marks: Sequence[float] = ()  # For weighted F1, from level 1 down.
    precision: float = 0.9  # Of the results that are accepted unread.


class Trial(NamedTuple):
    """The gold labels beside what was predicted. The arrays have a row for each text."""

    gold: Gold
    truth: Indices  # By level.
    candidates: Indices  # By rank and level.
    scores: Scores
    is_incident: NDArray[np.bool_]
    challenger: Predictions | None


def evaluate(
    model: Model,
    labels: Sequence[Label],
    amounts: Sequence[float | None] | None = None,
    challenger: Challenger | None = None,
    criteria: Criteria = Criteria(),  # noqa: B008 (frozen)
) -> Evaluation:
    taxonomy, manifest = model.taxonomy, model.manifest
    gold = select_gold(manifest, labels, amounts)
    scores = model.score([label.text or "" for label in gold.labels])
    refuse_own_output(taxonomy, gold.labels, scores)
    is_incident = np.array([label.category is not None for label in gold.labels])
    truth = gold_paths(taxonomy, [label.category for label in gold.labels])
    depth = int((truth >= 0).any(axis=0).sum())
    if len(criteria.pass_marks) > depth:
        raise InputError(f"--pass-mark is given for {len(criteria.pass_marks)} levels, but the gold reaches {depth}.")
    candidates = predicted_paths(taxonomy, scores, with_none=not is_incident.all())
    predictions = predict(challenger, taxonomy, gold.labels) if challenger else None
    trial = Trial(gold, truth, candidates, scores, is_incident, predictions)

    levels = [_level(model, trial, index, criteria) for index in range(depth)]
    limits = describe_sample(gold.sample, gold.left_out, manifest)
    limits += filter(None, [describe_calibration(manifest, taxonomy.depth)])
    limits += describe_levels(levels)
    if depth < taxonomy.depth:
        limits.append(f"The gold labels stop at level {depth}, so deeper levels are not measured.")
    chosen = set(np.unique(candidates[:, 0]).tolist())
    return Evaluation(
        model=model.id,
        calibrated=is_calibrated(manifest, taxonomy.depth) is not False,
        texts=len(gold.labels),
        left_out=gold.left_out,
        sample=gold.sample,
        limits=limits,
        challenger=challenger.name if challenger else None,
        target_precision=criteria.precision,
        levels=levels,
        screening=Screening(
            non_incidents=int((~is_incident).sum()),
            non_incidents_labelled=_share(scores.levels[~is_incident] > 0),
            incidents_refused=_share(is_refused(scores)[is_incident]),
        ),
        misclassified=_mistakes(taxonomy, trial),
        never_chosen=[str(category) for i, category in enumerate(taxonomy) if i not in chosen],
    )


def calibrate(scores: Reals, right: NDArray[np.bool_]) -> tuple[float | None, list[Bin]]:
    """The expected calibration error, and its bins of equal width."""
    places = np.minimum(scores * BINS, BINS - 1).astype(int)
    members = [places == place for place in np.unique(places)]
    bins = [Bin(int(rows.sum()), float(scores[rows].mean()), float(right[rows].mean())) for rows in members]
    error = sum(b.texts * abs(b.score - b.accuracy) for b in bins) / len(scores) if bins else None
    return error, bins


def _level(model: Model, trial: Trial, index: int, criteria: Criteria) -> Level:
    taxonomy = model.taxonomy
    truth, best = trial.truth[:, index], trial.candidates[:, 0, index]
    scores, published = trial.scores.scores[:, 0, index].astype(float), trial.scores.levels > index
    counted = truth >= 0
    right = counted & (best == truth)
    scored = counted & (best >= 0) & (best < len(taxonomy))  # The answer `none` has no score.
    confusion = Confusion.of(truth[counted], best[counted])
    weighted, macro = _averages(confusion)
    calibration_error, bins = calibrate(scores[scored], right[scored])
    judged = counted | ~trial.is_incident  # A category for a text that is no incident is wrong at every level.

    def coverage(kept: NDArray[np.bool_]) -> Coverage:
        return Coverage(float(kept[counted].mean()), _share(right[counted & kept]))

    against = pass_mark = None
    if trial.challenger:
        shared = counted & trial.challenger.answered[:, index]
        against = compare(truth[shared], best[shared], trial.challenger.paths[shared, index])
    if index < len(criteria.pass_marks):
        pass_mark = judge(criteria.pass_marks[index], weighted.f1, trial.gold.sample, len(truth))
    return Level(
        level=index + 1,
        texts=int(counted.sum()),
        weighted=weighted,
        macro=macro,
        accuracy=float(right[counted].mean()),
        top_3_accuracy=float((trial.candidates[:, :, index] == truth[:, None]).any(axis=1)[counted].mean()),
        published=coverage(published),
        coverage={f"{step / BINS:.1f}": coverage(scored & (scores >= step / BINS)) for step in range(BINS)},
        calibrated=is_calibrated(model.manifest, index + 1),
        calibration_error=calibration_error,
        calibration=bins,
        categories=_categories(taxonomy, confusion),
        pairs=_pairs(taxonomy, confusion),
        acceptance=find_acceptance(scores[judged], right[judged], published[judged], criteria.precision),
        amounts=_amounts(trial.gold.amounts, counted, right),
        against=against,
        pass_mark=pass_mark,
    )


def _averages(confusion: Confusion) -> tuple[Averages, Averages]:
    texts = int(confusion.counts.sum())

    def estimate(value: float, margin: float) -> Estimate:
        low, high = value - margin, value + margin
        if min(value, 1 - value) * texts < FEW_ERRORS:
            wilson = binomtest(round(value * texts), texts).proportion_ci(method="wilson")
            low, high = min(low, float(wilson.low)), max(high, float(wilson.high))
        return Estimate(value, max(low, 0.0), min(high, 1.0))

    values, margins = confusion.averages().tolist(), confusion.margins().tolist()
    return Averages(*map(estimate, values[0], margins[0])), Averages(*map(estimate, values[1], margins[1]))


def _amounts(amounts: Sequence[float | None], counted: NDArray[np.bool_], right: NDArray[np.bool_]) -> Amounts | None:
    if all(amount is None for amount in amounts):
        return None
    weights = np.abs([amount or 0.0 for amount in amounts])
    total, wrong = float(weights[counted].sum()), float(weights[counted & ~right].sum())
    return Amounts(total, wrong, 1 - wrong / total if total else None)


def _mistakes(taxonomy: Taxonomy, trial: Trial) -> list[Mistake]:
    best = trial.candidates[:, 0]
    wrong = (trial.truth >= 0) & (trial.truth != best)
    mistakes = []
    for row in np.flatnonzero(wrong.any(axis=1)):
        label, called_none = trial.gold.labels[row], best[row, 0] == len(taxonomy)
        gold = _category(taxonomy, len(taxonomy) if label.category is None else label.category)
        chosen = _category(taxonomy, len(taxonomy) if called_none else trial.scores.leaves[row, 0])
        mistakes.append(
            Mistake(label.id, int(wrong[row].argmax()) + 1, str(gold), str(chosen), trial.gold.amounts[row])
        )
    return sorted(mistakes, key=lambda mistake: (-abs(mistake.amount or 0), mistake.level))


def _categories(taxonomy: Taxonomy, confusion: Confusion) -> list[CategoryFigures]:
    support, chosen, measures = confusion.by_category()
    found = []
    for i in np.flatnonzero(support + chosen).tolist():
        category = _category(taxonomy, i)
        found.append(
            CategoryFigures(category.code, str(category), int(support[i]), int(chosen[i]), *measures[:, i].tolist())
        )
    return sorted(found, key=lambda category: (-category.gold, -category.chosen))


def _pairs(taxonomy: Taxonomy, confusion: Confusion) -> list[Pair]:
    found = [
        Pair(str(_category(taxonomy, gold)), str(_category(taxonomy, chosen)), count)
        for gold, chosen, count in np.stack(confusion, axis=1).tolist()
    ]
    return sorted(found, key=lambda pair: -pair.texts)


def _category(taxonomy: Taxonomy, index: int) -> Category:
    if index == len(taxonomy):
        return Category((NO_INCIDENT,), NO_INCIDENT)
    return taxonomy[index] if index >= 0 else Category((NO_CATEGORY,))


def _share(flags: NDArray[np.bool_]) -> float | None:
    return float(flags.mean()) if len(flags) else None
