"""`risktag topics create`."""

from typing import Annotated

from typer import Context, Option, Typer

from risktag_ui.cli.kafka_command import FROM_ENVIRONMENT, KafkaCommand, cluster_of

topics = Typer(help="Set up the topics.", no_args_is_help=True)


@topics.command(cls=KafkaCommand, context_settings=FROM_ENVIRONMENT)
def create(
    context: Context,
    partitions: Annotated[int, Option(min=1, metavar="N", help="The most workers that can share the work.")] = 6,
    replicas: Annotated[int | None, Option(min=1, metavar="N", help="By default, the broker's setting.")] = None,
) -> None:
    """Create the four topics. Those that exist are left as they are."""
    from stream_app.kafka.admin import connect
    from stream_app.tools.topics import create_topics

    cluster = cluster_of(context)
    with connect(cluster) as admin:
        created = create_topics(admin, cluster, partitions, replicas)
    for topic in cluster.topics:
        print(f"{topic}: {'created' if topic in created else 'already there'}")
        if refused := created.get(topic):
            print(f"  without {', '.join(refused)}, which this broker does not allow. See docs/operations.md.")
