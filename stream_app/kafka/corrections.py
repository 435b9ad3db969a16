"""Publishes people's corrections, and withdraws them."""

from collections.abc import Iterable, Sequence

from risktag.messages import Correction
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.sending import Outgoing, send_all


def publish_corrections(cluster: Cluster, corrections: Sequence[Correction] = (), withdraw: Iterable[str] = ()) -> int:
    """Sends corrections, and withdraws those of the ids in `withdraw`. Returns their number once Kafka has them all.

    It blocks, and raises RisktagError if Kafka cannot be reached or refuses.
    """
    topic = cluster.topics.corrections
    records = [Outgoing(topic, each.id.encode(), each.model_dump_json().encode()) for each in corrections]
    records += [Outgoing(topic, incident_id.encode(), None) for incident_id in withdraw]
    return send_all(cluster, [topic], records)
