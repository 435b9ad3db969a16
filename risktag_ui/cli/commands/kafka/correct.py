"""`risktag correct`."""

from getpass import getuser
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

from risktag_ui.cli.kafka_command import PartitionerOption, cluster_of
from risktag_ui.cli.options import IdField, LabelFields, TextFields, to_fields


def correct(
    context: Context,
    arguments: Annotated[
        list[str],
        Argument(
            metavar="SHEET", help="A filled review sheet, or any file of ids and labels. --withdraw also takes ids."
        ),
    ],
    model: Annotated[Path | None, Option(metavar="FOLDER", help="Check the categories against this model.")] = None,
    who: Annotated[str | None, Option(metavar="NAME", help="By default, your login name.")] = None,
    why: Annotated[str | None, Option(metavar="TEXT", help="A reason, passed on with each result.")] = None,
    withdraw: Annotated[bool, Option("--withdraw", help="Take these incidents' corrections back.")] = False,
    id_field: IdField = None,
    text_field: TextFields = None,
    label_field: LabelFields = None,
    partitioner: PartitionerOption = None,
) -> None:
    """Publish a person's categories, which then overrule any model's."""
    import risktag
    from stream_app.tools.corrections import publish_corrections
    from stream_app.tools.sheets import ids_to_withdraw, read_corrections

    cluster = cluster_of(context)
    topic = cluster.topics.corrections
    fields = to_fields(id_field, text_field)
    if withdraw:
        ids = {incident_id for each in arguments for incident_id in ids_to_withdraw(each, fields, label_field)}
        withdrawn = publish_corrections(cluster, withdraw=ids)
        print(f'Withdrew {withdrawn:,} corrections from "{topic}".')
        if withdrawn < len(ids):
            print(f"Ids that had no correction: {len(ids) - withdrawn:,}.")
        return
    if len(arguments) > 1:
        raise BadParameter("Give one file. Only --withdraw takes several ids.")
    taxonomy = risktag.Model.load(model).taxonomy if model else None
    corrections = read_corrections(Path(arguments[0]), taxonomy, fields, label_field, who or getuser(), why)
    print(f'Sent {publish_corrections(cluster, corrections, partitioner=partitioner):,} corrections to "{topic}".')
    if unchecked := sum(correction.names is None for correction in corrections):
        print(f"Categories not checked, for lack of --model: {unchecked:,}. The workers dead-letter any unknown one.")
