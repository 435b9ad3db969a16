"""`risktag replay-dead`."""

from typing import Annotated

from typer import Context, Option

from risktag_ui.cli.kafka_command import cluster_of
from risktag_ui.cli.options import IdField


def replay_dead(
    context: Context,
    id_field: IdField = None,
    include_unsure: Annotated[
        bool,
        Option("--include-unsure", help="Go through all letters, and also send those that a delete may have followed."),
    ] = False,
) -> None:
    """Send the dead letters since the last replay to the workers again."""
    from stream_app.tools.replay import replay

    fates = replay(cluster_of(context), id_field, include_unsure)
    print(f"{fates.total():,} dead letters: {', '.join(f'{count:,} {fate}' for fate, count in fates.items())}.")
