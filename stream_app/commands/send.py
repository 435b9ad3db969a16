"""`risktag send`."""

from risktag.options import IdField, IncidentsArgument, Keep, TextFields, to_fields
from stream_app.cluster import Cluster, with_cluster


@with_cluster
def send(
    cluster: Cluster,
    file: IncidentsArgument,
    id_field: IdField = None,
    text_field: TextFields = None,
    keep: Keep = None,
) -> None:
    """Put the incidents of a file on Kafka, keyed by id."""
    from rich.console import Console
    from rich.progress import track

    from stream_app.sending import incident_records, send_all

    records = incident_records(cluster.topic, file, to_fields(id_field, text_field, keep))
    console = Console(stderr=True)
    tracked = track(records, "Sending", console=console, transient=True, disable=not console.is_terminal)
    print(f'Sent {send_all(cluster, [cluster.topic], tracked):,} incidents to "{cluster.topic}".')
