"""`risktag classify`."""

import gc
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from risktag.fields import Fields
from risktag_ui.cli.llm_options import DryRun, Llm, LlmBelow, LlmConcurrency, LlmModel, LlmRate, to_second_opinion
from risktag_ui.cli.options import Also, Force, IdField, IncidentsArgument, Keep, ModelArgument, TextFields, to_fields

ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000  # Imports and rows make many objects but no cycles.


def classify(
    model: ModelArgument,
    file: IncidentsArgument,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .jsonl, .csv or .xlsx file. Without it, JSON Lines are printed.")
    ] = None,
    id_field: IdField = None,
    text_fields: TextFields = None,
    keep: Keep = None,
    also: Also = None,
    force: Force = False,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_below: LlmBelow = None,
    llm_concurrency: LlmConcurrency = None,
    llm_rate: LlmRate = None,
    dry_run: DryRun = False,
) -> None:
    """Label every incident in a file."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwinds, and so removes partial output.

    fields = to_fields(id_field, text_fields, keep)
    if second_opinion := to_second_opinion(llm, llm_model, llm_below, llm_concurrency, llm_rate, dry_run):
        from risktag_ui.cli.llm_classify import classify_with_opinions, print_planned_opinions

        if dry_run:
            print_planned_opinions(model, file, fields, *second_opinion)
            return
        statuses = classify_with_opinions(model, file, out, fields, force, *second_opinion, also=also or ())
    else:
        statuses = _classify_alone(model, file, out, fields, force, also or ())
    gc.freeze()  # Skips the garbage collection at exit, which would find nothing.
    counts = ", ".join(f"{statuses[status]:,} {status}" for status in ("labelled", "partial", "abstained"))
    print(f"{statuses.total():,} incidents: {counts}.", file=sys.stderr)


def _classify_alone(
    model: Path, file: Path, out: Path | None, fields: Fields, force: bool, also: Sequence[str]
) -> Counter[str]:
    from risktag.backfill import backfill

    if not (out and sys.stderr.isatty()):
        return backfill(model, file, out, fields, lambda done: None, force, also)

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("Labelling", BarColumn(), "{task.completed:,} incidents", TimeElapsedColumn())
    # No refreshing thread: the back-fill forks.
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True) as bar:
        task = bar.add_task("", total=None)
        return backfill(
            model, file, out, fields, lambda done: bar.update(task, completed=done, refresh=True), force, also
        )
