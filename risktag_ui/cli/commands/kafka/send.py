"""`risktag send`."""

import logging
from collections import Counter
from functools import partial

from typer import Context

from risktag_ui.cli.kafka_command import cluster_of
from risktag_ui.cli.options import IdField, IncidentsArgument, Keep, TextFields, to_fields


def send(
    context: Context,
    file: IncidentsArgument,
    id_field: IdField = None,
    text_field: TextFields = None,
    keep: Keep = None,
) -> None:
    """Put the incidents of a file on Kafka, keyed by id."""
    from rich.console import Console
    from rich.progress import track

    from stream_app.kafka.sending import incident_records, send_all

    cluster = cluster_of(context)
    records = partial(incident_records, cluster.topic, file, to_fields(id_field, text_field, keep))
    console = Console(stderr=True)
    tracked = partial(track, console=console, transient=True, disable=not console.is_terminal)
    keys = Counter(record.key for record in tracked(records(), "Reading"))  # All of it, so a mistake sends nothing.
    logging.getLogger("risktag.files").setLevel(logging.ERROR)  # Its warnings have been given.
    sent = send_all(cluster, [cluster.topic], tracked(records(), "Sending", keys.total()))
    print(f'Sent {sent:,} incidents to "{cluster.topic}".')
    if repeated := [key.decode() for key, count in keys.items() if key and count > 1]:
        print(f'Ids on several rows: {len(repeated):,}, such as "{repeated[0]}". The last row replaces the others.')
