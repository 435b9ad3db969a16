"""An evaluation as tables in a terminal."""

from collections.abc import Callable
from operator import attrgetter

from model_builder.evaluation.measure import Coverage, Estimate, Evaluation, Level
from model_builder.terminal import print_table

ROWS_FOR_LEVEL = 10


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


def print_summary(evaluation: Evaluation) -> None:
    print(f"Model {evaluation.model} on {evaluation.texts:,} gold texts.")
    if evaluation.left_out:
        print(f"Left out {evaluation.left_out:,} more, which were among the model's training labels.")
    if not evaluation.calibrated:
        print("Its scores are uncalibrated: they rank, but are not probabilities.")
    header = ["", *(f"Level {level.level}" for level in evaluation.levels)]
    print_table("Best full path, in % with 95% intervals", header, headline_figures(evaluation))
    print_table("Accuracy on the % of texts covered", header, coverage_figures(evaluation))
    for level in evaluation.levels:
        shown = level.categories[:ROWS_FOR_LEVEL]
        print_table(
            f"Level {level.level}: the largest {len(shown)} of {len(level.categories)} categories",
            ["Category", "Gold", "Chosen", "Precision", "Recall", "F1"],
            ([c.path, c.gold, c.chosen, *map(percent, (c.precision, c.recall, c.f1))] for c in shown),
        )
        if pairs := [[pair.gold, pair.chosen, pair.texts] for pair in level.confusions[: ROWS_FOR_LEVEL // 2]]:
            print_table(f"Level {level.level}: most confused", ["Gold", "Chosen", "Texts"], pairs, text_columns=2)
    print("\n--json and --report list every category.")
