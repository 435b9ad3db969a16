"""The tables of figures that the terminal and the report share."""

from collections.abc import Callable
from operator import attrgetter

from model_builder.evaluation.measure import Coverage, Estimate, Evaluation, Level


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


def with_interval(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} ({percent(estimate.low)}–{percent(estimate.high)})"


def headline_figures(evaluation: Evaluation) -> list[list[str]]:
    """A row for each measure, and a column for each level."""

    def row(name: str, figure: Callable[[Level], str]) -> list[str]:
        return [name, *map(figure, evaluation.levels)]

    averages = [
        [
            f"{average.title()} {measure.replace('f1', 'F1')}",
            *map(with_interval, map(attrgetter(f"{average}.{measure}"), evaluation.levels)),
        ]
        for average in ("weighted", "macro")
        for measure in ("f1", "precision", "recall")
    ]
    return [
        row("Gold labels", lambda level: f"{level.texts:,}"),
        *averages,
        row("Accuracy", lambda level: percent(level.accuracy)),
        row("Top-3 accuracy", lambda level: percent(level.top_3_accuracy)),
        row("Expected calibration error", lambda level: percent(level.calibration_error)),
    ]


def coverage_figures(evaluation: Evaluation) -> list[list[str]]:
    def cell(coverage: Coverage) -> str:
        return f"{percent(coverage.accuracy)} on {percent(coverage.share)}"

    levels = evaluation.levels
    return [
        ["As published", *(cell(level.published) for level in levels)],
        *([f"Score ≥ {bar}", *(cell(level.coverage[bar]) for level in levels)] for bar in levels[0].coverage),
    ]
