"""Puts a file's incidents on Kafka, with the columns that the workers keep and no others."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from risktag.fields import Fields
from risktag.files.table import quoted
from stream_app.kafka.admin import connect, require_topics
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.partitioners import Partitioner
from stream_app.tools.incident_records import RESERVED, ColumnChoice, incident_records
from stream_app.tools.kept_fields import current_values, workers_keep
from stream_app.tools.sending import Outgoing, send_all

Track = Callable[[Iterable[Outgoing], str, int | None], Iterable[Outgoing]]  # Takes a title and a total, as Rich's.

log = logging.getLogger(__name__)


def send_file(
    cluster: Cluster, path: Path, fields: Fields, partitioner: Partitioner | None, track: Track
) -> Counter[bytes | None]:
    """Returns how many rows had each id. The whole file is read once first, so that a mistake sends nothing."""
    with connect(cluster) as admin:
        require_topics(admin, cluster.topic)
        keep = workers_keep(cluster, admin)
        choice = ColumnChoice(fields, keep)
        ids = Counter(record.key for record in track(incident_records(path, fields, choice), "Reading", None))
        lacking = [name for name in keep or () if name not in (*RESERVED, *choice.names)]
        current = current_values(cluster, admin, ids, lacking) if lacking else {}

    if keep is None and not fields.keep and choice.held_back:
        problem = f"No worker's --keep can be seen from here, so {quoted(choice.held_back)} will not be sent."
        log.warning("%s If a worker keeps any of them, name all that it keeps with --keep.", problem)
    if current is None:
        problem = f"The workers keep {quoted(lacking)}, which will be empty in these incidents' results."
        log.warning('%s To leave them as they are, send with the right to read "%s".', problem, cluster.topics.labelled)

    logging.getLogger("risktag.files").setLevel(logging.ERROR)  # The second reading would repeat its warnings.
    records = incident_records(path, fields, choice, current)
    send_all(cluster, cluster.topic, track(records, "Sending", ids.total()), partitioner)
    return ids
