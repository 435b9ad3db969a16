"""Long work, on every core, with a progress bar on a terminal's standard error and silence anywhere else."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track as rich_track

Item = TypeVar("Item")
Output = TypeVar("Output")

MAX_THREADS = 8  # Each holds a batch in memory.


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    return rich_track(items, description, total, console=console, transient=True)


def in_parallel(function: Callable[[Item], Output], items: Sequence[Item], description: str) -> list[Output]:
    """For work that releases the GIL."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))
    try:
        return list(track(pool.map(function, items), description, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)  # So that Ctrl-C does not wait for the whole queue.
