"""`risktag demo`."""

import logging
from typing import Annotated

from typer import Option

ROWS = 8


def demo(
    web: Annotated[bool, Option("--web", help="Show the sample incidents in a browser instead.")] = False,
    port: Annotated[int, Option(min=0, max=65535, metavar="NUMBER", help="For --web. 0 picks a free one.")] = 8000,
) -> None:
    """Build a Basel model and stream sample incidents through a real worker. Needs no Kafka."""
    logging.getLogger("risktag.files").setLevel(logging.WARNING)  # What was read is our own sample.
    if web:
        from risktag_ui.web.demo import serve_demo

        serve_demo(port)
        return

    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from risktag_ui.demo import run

    console = Console()
    labelled = run(lambda step: console.print(step, highlight=False))
    table = Table("Incident (synthetic)", "Category", "Score", "Evidence", show_lines=True)
    for text, result in labelled[:ROWS]:
        category = "\n> ".join(step.name for step in result.path) or f"none: {result.reason}"
        score = f"{result.path[-1].score:.2f}" if result.path else ""
        table.add_row(*map(Text, (text, category, score, ", ".join(result.evidence))))
    console.print(table)
    statuses = [result.status for _, result in labelled]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("labelled", "partial", "abstained"))
    print(f"The first {ROWS} of {len(labelled)} incidents: {counts}. They are invented, so they show no accuracy.")
    print("Next, on your own incidents: risktag build --taxonomy basel --corpus FILE --out MODEL")
