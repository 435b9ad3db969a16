"""`risktag evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option, echo

from risktag_ui.cli.options import Force, IdField, LabelFields, ModelArgument, TextFields, to_fields


def evaluate(
    model: ModelArgument,
    gold: Annotated[Path, Argument(help="Texts with their right categories, such as a filled review sheet.")],
    json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page for a validator.")] = None,
    pass_marks: Annotated[
        list[float] | None,
        Option("--pass-mark", metavar="PERCENT", help="The weighted F1 to reach, or exit 1. Repeat for each level."),
    ] = None,
    precision: Annotated[
        float, Option(metavar="PERCENT", help="How often results that are accepted unread must be right.")
    ] = 90,
    against: Annotated[
        Path | None, Option(metavar="MODEL|FILE", help="A challenger: a model, or a file of ids and predictions.")
    ] = None,
    amount: Annotated[str | None, Option(metavar="COLUMN", help="Also weigh errors by this column.")] = None,
    intended_use: Annotated[str | None, Option(metavar="TEXT", help="What the model is for, for the report.")] = None,
    limits: Annotated[str | None, Option(metavar="TEXT", help="What it must not be used for, likewise.")] = None,
    force: Force = False,
    id_field: IdField = None,
    text_fields: TextFields = None,
    label_fields: LabelFields = None,
) -> None:
    """Measure a model against gold labels."""
    marks = [_as_share(mark, "--pass-mark") for mark in pass_marks or ()]
    target_precision = _as_share(precision, "--precision")

    import orjson

    from model_builder.evaluation import measure
    from model_builder.evaluation.challenger import read_challenger
    from model_builder.evaluation.gold import read_gold
    from model_builder.evaluation.report import Statement, check_report_path, write_report
    from risktag.model import Model
    from risktag_ui.cli.evaluation_summary import print_summary

    if report:
        check_report_path(report, gold, force=force)
    loaded, fields = Model.load(model), to_fields(id_field, text_fields)
    labels, amounts = read_gold(gold, loaded.taxonomy, fields, label_fields, amount)
    challenger = read_challenger(against, loaded.taxonomy, fields) if against else None
    figures = measure.evaluate(loaded, labels, amounts, challenger, measure.Criteria(marks, target_precision))
    if report:
        write_report(report, loaded, figures, gold, Statement(intended_use, limits))
    if json:
        echo(orjson.dumps(figures, option=orjson.OPT_INDENT_2))
    else:
        print_summary(figures)
    if not figures.passed:
        raise Exit(1)


def _as_share(value: float, flag: str) -> float:
    """Both 80 and 0.8 mean 80%."""
    if not 0 <= value <= 100:
        raise BadParameter("give a percentage, from 0 to 100.", param_hint=flag)
    return value / 100 if value > 1 else value
