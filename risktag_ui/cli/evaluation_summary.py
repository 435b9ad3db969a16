"""An evaluation as tables in a terminal."""

from model_builder.evaluation import tables
from model_builder.evaluation.figures import Evaluation
from risktag_ui.cli.terminal import print_line, print_table, printable

ROWS_FOR_LEVEL = 10


def print_summary(evaluation: Evaluation) -> None:
    print(f"Model {evaluation.model} on {evaluation.texts:,} gold texts.")
    for limit in evaluation.limits:
        print_line(printable(limit))
    header = ["", *(f"Level {level.level}" for level in evaluation.levels)]
    print_table("Best full path, in % with 95% intervals", header, tables.headline_figures(evaluation))
    print_line(f"\n{tables.screening_sentence(evaluation)}")
    print_table("Accuracy on the % of texts covered", header, tables.coverage_figures(evaluation))
    if rows := tables.acceptance_figures(evaluation):
        print_table(f"Accepting unread, for {100 * evaluation.target_precision:g}% precision", header, rows)
    else:
        print_line(f"\n{tables.no_acceptance_sentence(evaluation)}")
    if rows := tables.amount_figures(evaluation):
        print_table("Errors weighted by amount", header, rows)
    if rows := tables.challenger_figures(evaluation):
        print_table(printable(f"Against {evaluation.challenger}"), header, rows)
    for level in evaluation.levels:
        shown = level.categories[:ROWS_FOR_LEVEL]
        print_table(
            f"Level {level.level}: the largest {len(shown)} of {len(level.categories)} categories",
            ["Category", "Gold", "Chosen", "Precision", "Recall", "F1"],
            ([c.path, c.gold, c.chosen, *map(tables.percent, (c.precision, c.recall, c.f1))] for c in shown),
        )
        if pairs := [[pair.gold, pair.chosen, pair.texts] for pair in level.confusions[: ROWS_FOR_LEVEL // 2]]:
            print_table(f"Level {level.level}: most confused", ["Gold", "Chosen", "Texts"], pairs, text_columns=2)
    print("\n--json and --report list every category, and the misclassified ids.")
    for level in evaluation.levels:
        if mark := level.pass_mark:
            print_line(f"Level {level.level}, pass mark {100 * mark.mark:g}: {mark.outcome.upper()} ({mark.reason}).")
