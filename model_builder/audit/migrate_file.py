"""One run of `risktag migrate`, from the rows that were read to the files that are written."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from model_builder.audit.matching import infer_crosswalk, label_of
from model_builder.audit.migration import Move, carry, doubtful_lines, migrate
from model_builder.audit.register import Register, check_register_path, write_register
from risktag.errors import InputError
from risktag.files import read_labels
from risktag.files.table import refusal
from risktag.model import Model
from risktag.taxonomy import Taxonomy
from risktag.taxonomy.crosswalk import Crosswalk, read_crosswalk, write_crosswalk


class Migration(NamedTuple):
    moves: list[Move]
    crosswalk: Crosswalk
    inferred_path: Path | None  # Where the crosswalk was written, if none was given.
    doubtful: list[str]  # Old labels whose texts disagree with the given crosswalk.


def migrate_file(
    model: Model, register: Register, out: Path, map_path: Path | None, answer_files: Sequence[Path], force: bool
) -> Migration:
    taxonomy, rows = model.taxonomy, register.rows
    inputs = [*filter(None, (register.path, map_path)), *answer_files]
    check_register_path(out, *inputs, register=register, model=model, force=force)
    answers = _read_answers(answer_files, register, taxonomy)
    crosswalk = inferred = infer_crosswalk(model, rows)
    inferred_path = None
    if map_path:
        crosswalk = read_crosswalk(map_path, taxonomy, (label_of(row) for row in rows if row.names))
    else:
        inferred_path = out.with_name(f"{out.stem}-crosswalk.csv")
        if inferred_path.exists() and not force and not _holds(inferred_path, inferred, taxonomy):
            raise InputError(
                f"{inferred_path} exists, and may have been edited. Give it to --map, or replace it with --force."
            )
    if register.crosswalk_only:
        moves, doubtful = carry(rows, crosswalk, taxonomy, answers), []
    else:
        moves, doubtful = migrate(model, rows, crosswalk, answers), doubtful_lines(crosswalk, inferred, taxonomy)
    write_register(out, register, moves, model)
    if inferred_path:
        write_crosswalk(inferred_path, inferred, taxonomy)
    return Migration(moves, crosswalk, inferred_path, doubtful)


def _read_answers(paths: Sequence[Path], register: Register, taxonomy: Taxonomy) -> dict[str, int | None]:
    labels = [label for path in paths for label in read_labels(path, taxonomy)]
    rows_with_id = Counter(row.id for row in register.rows)
    problems = [
        f'{label.where}: {register.path} has {rows_with_id[label.id]} rows with the id "{label.id}".'
        for label in labels
        if rows_with_id[label.id] != 1
    ]
    if problems:
        raise refusal(problems, "An answer needs exactly one. Is --id-field right?")
    return {label.id: label.category for label in labels}


def _holds(path: Path, crosswalk: Crosswalk, taxonomy: Taxonomy) -> bool:
    with suppress(InputError):
        return read_crosswalk(path, taxonomy, crosswalk) == crosswalk
    return False
