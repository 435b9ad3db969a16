"""The tables of figures that the terminal and the report share."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from model_builder.evaluation.figures import Coverage, Estimate, Evaluation

Figures = TypeVar("Figures")


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


def with_interval(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} ({percent(estimate.low)}–{percent(estimate.high)})"


def money(amount: float | None) -> str:
    return "–" if amount is None else f"{amount:,.2f}".removesuffix(".00")


def headline_figures(evaluation: Evaluation) -> list[list[str]]:
    """A row for each measure, and a column for each level. So have the other tables."""
    return _rows(
        evaluation.levels,
        {
            "Gold labels": lambda level: f"{level.texts:,}",
            "Weighted F1": lambda level: with_interval(level.weighted.f1),
            "Weighted precision": lambda level: with_interval(level.weighted.precision),
            "Weighted recall": lambda level: with_interval(level.weighted.recall),
            "Macro F1": lambda level: with_interval(level.macro.f1),
            "Macro precision": lambda level: with_interval(level.macro.precision),
            "Macro recall": lambda level: with_interval(level.macro.recall),
            "Accuracy": lambda level: percent(level.accuracy),
            "Top-3 accuracy": lambda level: percent(level.top_3_accuracy),
            "Expected calibration error": lambda level: percent(level.calibration_error),
            "Scores calibrated": lambda level: {True: "yes", False: "no", None: "not recorded"}[level.calibrated],
        },
    )


def acceptance_figures(evaluation: Evaluation) -> list[list[str]]:
    return _rows(
        [level.acceptance for level in evaluation.levels],
        {
            "Lowest score to accept": lambda acceptance: f"{acceptance.score:.3f}",
            "Texts accepted, %": lambda acceptance: percent(acceptance.share),
            "Their precision, %": lambda acceptance: percent(acceptance.precision),
            "At least, with 95% confidence": lambda acceptance: percent(acceptance.precision_low),
        },
    )


def no_acceptance_sentence(evaluation: Evaluation) -> str:
    return (
        f"No score is shown to give {100 * evaluation.target_precision:g}% precision, so no result can be accepted"
        " unread. More gold labels, or a lower --precision, may show one."
    )


def amount_figures(evaluation: Evaluation) -> list[list[str]]:
    return _rows(
        [level.amounts for level in evaluation.levels],
        {
            "Total amount": lambda amounts: money(amounts.total),
            "Misclassified amount": lambda amounts: money(amounts.misclassified),
            "Accuracy by amount, %": lambda amounts: percent(amounts.accuracy),
        },
    )


def challenger_figures(evaluation: Evaluation) -> list[list[str]]:
    return _rows(
        [level.against for level in evaluation.levels],
        {
            "Texts compared": lambda against: f"{against.texts:,}",
            "This model's weighted F1": lambda against: percent(against.model_f1),
            "The challenger's": lambda against: percent(against.challenger_f1),
            "Difference, with a paired 95% interval": lambda against: _signed(against.difference),
            "Better": lambda against: _winner(against.difference),
        },
    )


def screening_sentence(evaluation: Evaluation) -> str:
    screening, parts = evaluation.screening, []
    if screening.non_incidents:
        share = percent(screening.non_incidents_labelled)
        parts.append(f"labels {share}% of the {screening.non_incidents:,} texts that are no incident")
    if screening.incidents_refused is not None:
        parts.append(f"refuses {percent(screening.incidents_refused)}% of the incidents as off-topic or unusable")
    return f"The model {', and '.join(parts)}."


def coverage_figures(evaluation: Evaluation) -> list[list[str]]:
    def cell(coverage: Coverage) -> str:
        return f"{percent(coverage.accuracy)} on {percent(coverage.share)}"

    levels = evaluation.levels
    return [
        ["As published", *(cell(level.published) for level in levels)],
        *([f"Score ≥ {bar}", *(cell(level.coverage[bar]) for level in levels)] for bar in levels[0].coverage),
    ]


def _rows(by_level: Sequence[Figures | None], cells: dict[str, Callable[[Figures], str]]) -> list[list[str]]:
    """No rows if no level has these figures."""
    if not any(by_level):
        return []
    return [[name, *(cell(figures) if figures else "–" for figures in by_level)] for name, cell in cells.items()]


def _signed(estimate: Estimate) -> str:
    return f"{100 * estimate.value:+.1f} ({100 * estimate.low:+.1f} to {100 * estimate.high:+.1f})"


def _winner(difference: Estimate) -> str:
    if difference.low > 0:
        return "this model"
    return "the challenger" if difference.high < 0 else "neither clearly"
