"""Keeps apart workers that would overwrite each other's results. Each says in its client id what it does."""

from collections.abc import Mapping

from risktag.errors import RisktagError
from stream_app.kafka.cluster import Cluster


class RefusalError(RisktagError):
    """The worker must not go on as it is set up. It has published nothing of its batch, and leaves its group."""


def client_id(cluster: Cluster, with_redis: bool) -> str:
    return f"risktag.{'redis' if with_redis else 'stateless'}.{cluster.topics.labelled}"


def check_members(members: Mapping[str, set[str]], cluster: Cluster, with_redis: bool) -> None:
    """`members` has the client ids in each group."""
    same_kind, other_kind = client_id(cluster, with_redis), client_id(cluster, not with_redis)
    for group, client_ids in members.items():
        if group != cluster.group and client_ids & {same_kind, other_kind}:
            raise RefusalError(
                f'Workers of the group "{group}" already publish to "{cluster.topics.labelled}". '
                "Join that --group, or give this one its own --labelled-topic and --dead-topic."
            )
    if other_kind in members.get(cluster.group, ()):
        raise RefusalError(
            f'Other workers of the group "{cluster.group}" run {"without" if with_redis else "with"} --redis. '
            "Stop them all first, or run this one as they do."
        )
