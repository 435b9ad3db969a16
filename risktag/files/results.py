"""Writes results as JSON Lines, CSV or a workbook."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from risktag.files.edited_results import is_unedited_message, unedited_rows
from risktag.files.formats.sheet_writer import is_as_written
from risktag.files.overwriting import IsOwn, check_overwrite, own_table
from risktag.files.result_columns import NO_VERDICT, header, kept_columns, row_of
from risktag.files.writers import Encoded, encode_rows, json_lines, output_format, table_writer
from risktag.limits import MAX_LEVELS
from risktag.messages import Result
from risktag.model import Model

RESULTS_AT_ONCE = 1000


def write_results(
    out: Path | None,
    results: Iterable[dict[str, Any]],
    depth: int,
    keep: Sequence[str] = (),
    inputs: Sequence[str | Path] = (),
    force: bool = False,
    computed: Mapping[str, Callable[[dict[str, Any]], object]] | None = None,
    also: Sequence[str] = (),
) -> int:
    """Writes result messages in flat memory, and returns their number.

    A table has columns for `depth` levels, and for the kept fields named in `keep`. `computed` adds
    further columns, each with the function that gives its cell. `also` names the further models.
    """
    ending, count, remaining = output_format(out), 0, iter(results)
    further = computed or {}
    columns = dict(zip(dict.fromkeys(keep), kept_columns(keep, further), strict=True))

    def with_cells(result: dict[str, Any]) -> dict[str, Any]:
        kept = {column: result.get("fields", {}).get(name) for name, column in columns.items()}
        verdicts = {name: result.get("also", {}).get(name, NO_VERDICT) for name in also}
        return result | {"fields": kept | {name: cell(result) for name, cell in further.items()}, "also": verdicts}

    with results_writer(out, depth, [*columns.values(), *further], inputs, force, also) as write:
        while batch := list(islice(remaining, RESULTS_AT_ONCE)):
            if ending != ".jsonl":
                batch = list(map(with_cells, batch))
            write(encode_results(batch, ending, depth))
            count += len(batch)
    return count


@contextmanager
def results_writer(
    out: Path | None,
    depth: int,
    keep: Sequence[str],
    inputs: Sequence[str | Path],
    force: bool,
    also: Sequence[str],
    model: Model | None = None,
) -> Iterator[Callable[[Encoded], object]]:
    """Gives a function that appends the output of `encode_results`, which may run on another core.

    With `model`, more edits are found in the results that it wrote earlier.
    """
    if out:
        check_overwrite(out, *inputs, force=force, is_own=_own_results(output_format(out), keep, also, model))
    with table_writer(out, header(depth, keep, also), "Results") as write:
        yield write


def encode_results(results: list[dict[str, Any]], ending: str, depth: int) -> Encoded:
    if ending == ".jsonl":
        return json_lines(results)
    return encode_rows([row_of(result, depth) for result in results], ending)


def _own_results(ending: str, keep: Sequence[str], also: Sequence[str], model: Model | None) -> IsOwn:
    if ending == ".jsonl":
        required = ["id", "status", "path", "model", "text_hash"]
        return own_table(required, Result.model_fields, is_unedited=is_unedited_message)
    required, optional = header(1, ()), header(MAX_LEVELS, keep, also)
    if ending == ".xlsx":
        return lambda path: is_as_written(path) and own_table(required, optional)(path)
    return own_table(required, optional, is_unedited=unedited_rows(model))
