"""An evaluation as tables in a terminal."""

from model_builder.evaluation.measure import Evaluation
from model_builder.evaluation.tables import coverage_figures, headline_figures, percent
from risktag_ui.cli.terminal import print_table

ROWS_FOR_LEVEL = 10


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
