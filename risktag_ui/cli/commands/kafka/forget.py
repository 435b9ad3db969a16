"""`risktag forget`."""

from typing import Annotated

from typer import Argument, Context, Option

from risktag_ui.cli.kafka_command import cluster_of
from risktag_ui.cli.options import IdField


def forget(
    context: Context,
    ids: Annotated[list[str], Argument(metavar="ID...", help="The incidents to erase.")],
    redis: Annotated[str | None, Option(metavar="URL", help="The workers' Redis, if they have one.")] = None,
    id_field: IdField = None,
) -> None:
    """Erase incidents from the results, corrections, dead letters and Redis."""
    from stream_app.tools import forgetting

    erased = forgetting.forget(cluster_of(context), {incident_id.strip() for incident_id in ids}, redis, id_field)
    counts = [f"{erased.results:,} results", f"{erased.corrections:,} corrections"]
    counts += [f"{erased.dead_letters:,} dead letters"]
    if erased.redis is not None:
        counts += [f"{erased.redis:,} entries in Redis"]
    print(f"Erased {', '.join(counts)}.")
    if erased.results or erased.corrections:
        print("Kafka drops the old results and corrections when it next compacts their topics: see docs/operations.md.")
    if erased.letters_without_id:
        print(f"{erased.letters_without_id:,} dead letters have no id that can be read, and were left.")
