"""`risktag send`."""

import logging
from collections import Counter
from functools import partial

from typer import Context

from risktag_ui.cli.kafka_command import PartitionerOption, cluster_of
from risktag_ui.cli.options import IdField, IncidentsArgument, Keep, TextFields, to_fields


def send(
    context: Context,
    file: IncidentsArgument,
    id_field: IdField = None,
    text_field: TextFields = None,
    keep: Keep = None,
    partitioner: PartitionerOption = None,
) -> None:
    """Put the incidents of a file on Kafka, keyed by id. With --keep, other columns stay behind."""
    from rich.console import Console
    from rich.progress import track

    from stream_app.tools.incident_records import incident_records
    from stream_app.tools.sending import send_all

    cluster = cluster_of(context)
    records = partial(incident_records, file, to_fields(id_field, text_field, keep))
    console = Console(stderr=True)
    tracked = partial(track, console=console, transient=True, disable=not console.is_terminal)
    # The whole file is read once before any of it is sent, so that a mistake sends nothing.
    keys = Counter(record.key for record in tracked(records(), "Reading"))
    logging.getLogger("risktag.files").setLevel(logging.ERROR)  # The second reading would repeat its warnings.
    sent = send_all(cluster, cluster.topic, tracked(records(), "Sending", keys.total()), partitioner)
    print(f'Sent {sent:,} incidents to "{cluster.topic}".')
    if repeated := [key.decode() for key, count in keys.items() if key and count > 1]:
        print(f'Ids on several rows: {len(repeated):,}, such as "{repeated[0]}". The last row replaces the others.')
