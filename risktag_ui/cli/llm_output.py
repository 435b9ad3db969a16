"""What commands print while they ask a language model: the dry run, the progress bar and the bill."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from risktag.llm.client import Client
from risktag.llm.request import Request
from risktag_ui.cli.terminal import print_line

CHARACTERS_PER_TOKEN = 4  # Usual for English.


def print_dry_run(client: Client, requests: Iterable[Request], may_take_more: bool = False) -> None:
    """The first request's body on standard output, and the totals on standard error."""
    total = cached = characters = 0
    for request in requests:
        body = request.body(client.endpoint.model)
        if not total:
            print_line(json.dumps(body, indent=2))
        total += 1
        if client.is_cached(request):
            cached += 1
        else:
            characters += sum(len(message["content"]) for message in body["messages"])
    print(
        f"Nothing was sent. A run would send {total - cached:,} requests to {client.endpoint.base_url}, with about"
        f" {characters // CHARACTERS_PER_TOKEN:,} input tokens. {cached:,} more are answered from the cache.",
        file=sys.stderr,
    )
    if may_take_more:
        print("The taxonomy is too large for one request, so most incidents would take further ones.", file=sys.stderr)


@contextmanager
def asking(client: Client, total: int | None, hidden: bool = False) -> Iterator[Callable[[], object]]:
    """Gives a function that advances a progress bar. What was used is printed even if the run fails."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = hidden or not sys.stderr.isatty()
    try:
        with Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden) as bar:
            yield partial(bar.advance, bar.add_task("Asking", total=total))
    finally:
        _print_usage(client)


def _print_usage(client: Client) -> None:
    usage = client.usage
    print(
        f"{usage.requests:,} requests used {usage.input_tokens:,} input and {usage.output_tokens:,} output tokens."
        f" {usage.cached_answers:,} answers came from the cache.",
        file=sys.stderr,
    )


def print_unanswered(reasons: Counter[str], what: str) -> None:
    for reason, count in reasons.most_common():
        print(f"No answer for {count:,} of the {what}: {reason}.", file=sys.stderr)
