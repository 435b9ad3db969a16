"""`risktag topics create`."""

from typing import Annotated

from typer import Option

from stream_app.cluster import Cluster, with_cluster


@with_cluster
def create(
    cluster: Cluster,
    partitions: Annotated[int, Option(min=1, metavar="N", help="The most workers that can share the work.")] = 6,
    replicas: Annotated[int | None, Option(min=1, metavar="N", help="By default, the broker's setting.")] = None,
) -> None:
    """Create the four topics. Those that exist are left as they are."""
    from stream_app import broker

    with broker.connect(cluster) as admin:
        created = broker.create_topics(admin, cluster, partitions, replicas)
    for topic in cluster.topics:
        print(f"{topic}: {'created' if topic in created else 'already there'}")
