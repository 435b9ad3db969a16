"""`risktag correct`."""

from getpass import getuser
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from risktag_ui.cli.kafka_command import cluster_of
from risktag_ui.cli.options import IdField, LabelFields, TextFields, to_fields


def correct(
    context: Context,
    sheet: Annotated[Path, Argument(metavar="SHEET", help="A filled review sheet, or any file of ids and labels.")],
    model: Annotated[Path | None, Option(metavar="FOLDER", help="Check the categories against this model.")] = None,
    who: Annotated[str | None, Option(metavar="NAME", help="By default, your login name.")] = None,
    why: Annotated[str | None, Option(metavar="TEXT", help="A reason, passed on with each result.")] = None,
    id_field: IdField = None,
    text_field: TextFields = None,
    label_field: LabelFields = None,
) -> None:
    """Publish a person's categories, which then overrule any model's."""
    import risktag
    from stream_app.kafka.sending import correction_records, send_all

    cluster = cluster_of(context)
    topic = cluster.topics.corrections
    taxonomy = risktag.Model.load(model).taxonomy if model else None
    fields = to_fields(id_field, text_field)
    records = correction_records(topic, sheet, taxonomy, fields, label_field, who or getuser(), why)
    print(f'Sent {send_all(cluster, [topic], records):,} corrections to "{topic}".')
