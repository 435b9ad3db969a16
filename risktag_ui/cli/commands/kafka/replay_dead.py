"""`risktag replay-dead`."""

from stream_app.kafka.cluster import Cluster, with_cluster


@with_cluster
def replay_dead(cluster: Cluster) -> None:
    """Send the dead letters since the last replay to the workers again."""
    from stream_app.kafka.replay import replay

    fates = replay(cluster)
    print(f"{fates.total():,} dead letters: {', '.join(f'{count:,} {fate}' for fate, count in fates.items())}.")
