"""`risktag topics create`."""

from typing import Annotated

from typer import Option, Typer

from stream_app.kafka.cluster import Cluster, with_cluster

topics = Typer(help="Set up the topics.", no_args_is_help=True)


@topics.command(context_settings={"auto_envvar_prefix": "RISKTAG"})
@with_cluster
def create(
    cluster: Cluster,
    partitions: Annotated[int, Option(min=1, metavar="N", help="The most workers that can share the work.")] = 6,
    replicas: Annotated[int | None, Option(min=1, metavar="N", help="By default, the broker's setting.")] = None,
) -> None:
    """Create the four topics. Those that exist are left as they are."""
    from stream_app.kafka.admin import connect, create_topics

    with connect(cluster) as admin:
        created = create_topics(admin, cluster, partitions, replicas)
    for topic in cluster.topics:
        print(f"{topic}: {'created' if topic in created else 'already there'}")
