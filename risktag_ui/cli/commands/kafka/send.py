"""`risktag send`."""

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
    """Put the incidents of a file on Kafka, keyed by id. Other columns go only if a worker, or --keep, keeps them."""
    from rich.console import Console
    from rich.progress import track

    from stream_app.tools.send_file import send_file

    cluster = cluster_of(context)
    console = Console(stderr=True)
    tracked = partial(track, console=console, transient=True, disable=not console.is_terminal)
    keys = send_file(cluster, file, to_fields(id_field, text_field, keep), partitioner, tracked)
    print(f'Sent {keys.total():,} incidents to "{cluster.topic}".')
    if repeated := [key.decode() for key, count in keys.items() if key and count > 1]:
        print(f'Ids on several rows: {len(repeated):,}, such as "{repeated[0]}". The last row replaces the others.')
