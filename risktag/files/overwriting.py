"""Decides whether a command may replace the file at its output path."""

from collections.abc import Callable, Iterable
from pathlib import Path

from risktag.errors import InputError
from risktag.fields import Record, as_text
from risktag.files.formats.opening import all_tables, locate

IsOwn = Callable[[Path], bool]


def check_overwrite(out: Path, *inputs: str | Path, force: bool = False, is_own: IsOwn | None = None) -> None:
    """Every command that writes a file calls this, before it starts its work.

    `is_own` tells whether an existing file is plainly this command's earlier output, with nothing added. Any other file
    needs `force`, and an input is never replaced.
    """
    if not out.exists():
        return
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give the name of a file.")
    if any(out.samefile(locate(source)[0]) for source in inputs):
        raise InputError(f"{out} is the input, and would be overwritten. Choose another name.")
    if not force and out.stat().st_size and not (is_own and is_own(out)):
        raise InputError(
            f"{out} exists, and may hold answers or other work that this command did not write."
            " Choose another name, or replace it with --force."
        )


def own_table(
    required: Iterable[str],
    optional: Iterable[str] = (),
    answers: Iterable[str] = (),
    is_unedited: Callable[[Record], bool] = lambda row: True,
) -> IsOwn:
    """Recognises a table by its columns, and by `is_unedited` on each of its rows.

    It must have the `required` columns. Those in `answers`, and any neither required nor optional, must be blank.
    """
    needed = set(required)
    written = (needed | set(optional)) - set(answers)
    written |= {f"'{name}" for name in written}  # As a CSV file has a name that starts like a formula.

    def is_own(path: Path) -> bool:
        try:
            with all_tables(path, lambda columns: len(needed.intersection(columns))) as tables:
                if len(tables) != 1 or not needed.issubset(tables[0].columns):
                    return False
                (table,) = tables
                for _, row in table.records:
                    if not written.issuperset(row) and any(as_text(row[name]).strip() for name in row.keys() - written):
                        return False
                    if not is_unedited(row):
                        return False
                return not table.problems
        except InputError:
            return False

    return is_own
