"""`risktag evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from risktag_ui.cli.options import IdField, LabelFields, ModelArgument, TextFields, to_fields


def evaluate(
    model: ModelArgument,
    gold: Annotated[Path, Argument(help="Texts with their right categories, such as a filled review sheet.")],
    json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page for a validator.")] = None,
    id_field: IdField = None,
    text_fields: TextFields = None,
    label_fields: LabelFields = None,
) -> None:
    """Measure a model against gold labels."""
    import orjson

    from model_builder import evaluation
    from model_builder.evaluation.report import write_report
    from risktag.files import read_labels
    from risktag.model import Model
    from risktag_ui.cli.evaluation_summary import print_summary

    loaded = Model.load(model)
    labels = read_labels(gold, loaded.taxonomy, to_fields(id_field, text_fields), label_fields)
    figures = evaluation.evaluate(loaded, labels)
    if report:
        write_report(report, loaded, figures, gold)
    if json:
        echo(orjson.dumps(figures, option=orjson.OPT_INDENT_2))
    else:
        print_summary(figures)
