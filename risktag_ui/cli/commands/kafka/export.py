"""`risktag export`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from risktag_ui.cli.kafka_command import cluster_of
from risktag_ui.cli.options import Force


def export(
    context: Context,
    out: Annotated[Path, Option(metavar="FILE", help="A .jsonl, .csv or .xlsx file.")],
    force: Force = False,
) -> None:
    """Write every incident's current result, corrections included, to a file."""
    from stream_app.tools.exporting import export_results

    print(f"Wrote {export_results(cluster_of(context), out, force):,} results to {out}.")
