"""Publishes people's corrections, and withdraws them."""

from collections.abc import Iterable, Sequence

from risktag.fields import Fields
from risktag.messages import Correction
from stream_app.kafka.admin import connect, offsets_of, require_topics
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.envelopes import read_id
from stream_app.kafka.partitioners import Partitioner
from stream_app.tools.reading import UnreadableTopicError, read_records
from stream_app.tools.sending import Outgoing, send_all


def publish_corrections(
    cluster: Cluster,
    corrections: Sequence[Correction] = (),
    withdraw: Iterable[str] = (),
    partitioner: Partitioner | None = None,
) -> int:
    """Sends corrections, and withdraws those of the ids in `withdraw`. Returns their number once Kafka has them all.

    It blocks, and raises RisktagError if Kafka cannot be reached or refuses.
    """
    records = [Outgoing(each.id.encode(), each.model_dump_json().encode()) for each in corrections]
    withdrawals = _withdrawals(cluster, ids) if (ids := set(withdraw)) else {}
    records += [tombstone for tombstones in withdrawals.values() for tombstone in tombstones]
    send_all(cluster, cluster.topics.corrections, records, partitioner)
    return len(corrections) + len(withdrawals)


def _withdrawals(cluster: Cluster, ids: set[str]) -> dict[str, list[Outgoing]]:
    """For each id that has a correction, a tombstone wherever one lies.

    A correction in another partition, or under another form of the key, would outlive its tombstone and come back.
    """
    topic = cluster.topics.corrections
    with connect(cluster) as admin:
        require_topics(admin, topic)
        offsets = offsets_of(admin, topic)
    standing: dict[tuple[bytes | None, int], str] = {}  # The id of the correction under each key and partition.
    try:
        for record in read_records(cluster, topic, offsets):
            if record.value is None:
                standing.pop((record.key, record.partition), None)
            elif (incident_id := read_id(record.key, None, Fields())) and incident_id in ids:
                standing[record.key, record.partition] = incident_id
    except UnreadableTopicError:
        standing = {(incident_id.encode(), partition): incident_id for incident_id in ids for partition in offsets}
    withdrawals: dict[str, list[Outgoing]] = {}
    for (key, partition), incident_id in standing.items():
        withdrawals.setdefault(incident_id, []).append(Outgoing(key, None, partition=partition))
    return withdrawals
