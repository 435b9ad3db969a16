"""`risktag replay-dead`."""

from typer import Context

from risktag_ui.cli.kafka_command import cluster_of


def replay_dead(context: Context) -> None:
    """Send the dead letters since the last replay to the workers again."""
    from stream_app.kafka.replay import replay

    fates = replay(cluster_of(context))
    print(f"{fates.total():,} dead letters: {', '.join(f'{count:,} {fate}' for fate, count in fates.items())}.")
