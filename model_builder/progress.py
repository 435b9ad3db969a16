"""Progress on a terminal's standard error; silence anywhere else."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track as rich_track

Item = TypeVar("Item")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    return rich_track(items, description, total, console=console, transient=True)
