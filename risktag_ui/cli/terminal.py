"""Prints tables in which users' text stays text."""

import sys
from collections.abc import Iterable, Sequence
from io import TextIOWrapper

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table
from rich.text import Text

PIPED_WIDTH = 160


def console() -> Console:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe on Windows has no code for most of Unicode.
    found = Console(markup=False, emoji=False, highlight=False)
    if not found.is_terminal:
        found.width = PIPED_WIDTH
    return found


def printable(text: str) -> str:
    """One line, with no control character that a terminal would obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def print_line(*parts: str | tuple[str, str]) -> None:
    """Parts are text, or text and its style."""
    console().print(Text.assemble(*parts), soft_wrap=True)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    table = Table(title=Text(title, "bold"), title_justify="left", box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, name in enumerate(header):
        table.add_column(Text(name), justify="left" if i < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console().print("", table)
