"""Reads the file that is migrated, and writes it again with its new labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from model_builder.audit.migration import Move
from model_builder.evaluation.gold import OWN_MODEL
from risktag.errors import InputError
from risktag.fields import Fields, Record, as_text, lookup
from risktag.files import WrittenLabel, read_written_labels
from risktag.files.edited_results import LEVELS
from risktag.files.formats.sheet_writer import is_as_written
from risktag.files.incident_columns import TITLES
from risktag.files.overwriting import check_overwrite, own_table
from risktag.files.own_files import (
    ANSWERS_FORMAT,
    CONTINUED,
    LABELLED_BY_MODEL,
    QUEUE,
    SUGGESTIONS,
    is_results,
    is_review_sheet,
    undefused,
)
from risktag.files.table import name_key
from risktag.files.writers import write_rows
from risktag.files.written_labels import ANSWERS
from risktag.model import Model
from risktag.taxonomy import NO_INCIDENT, PATH_SEPARATOR


class Register(NamedTuple):
    path: Path
    rows: list[WrittenLabel]
    columns: list[str]  # Those that are written again.
    crosswalk_only: bool  # The labels are people's decisions, or there is no text to weigh them against.


def read_register(path: Path, fields: Fields, label_fields: Sequence[str] | None, crosswalk_only: bool) -> Register:
    rows = read_written_labels(path, fields, label_fields, keep_blank=True, allow_results=True, flag="--from")
    if not any(row.names for row in rows):
        raise InputError(f"{path}: no row has a label. Name the column that holds them with --from.")
    columns = _columns(rows)
    if is_review_sheet(columns):
        answers = [_sheet_answer(row) for row in rows]
        return Register(path, answers, _columns(answers), True)
    if is_results(columns):
        corrections = [_correction(row) for row in rows if row.record.get("status") == "corrected"]
        if not corrections:
            raise InputError(f"{path}: these are a model's results, with no corrections. Run `risktag classify` again.")
        return Register(path, corrections, _columns(corrections), True)
    is_answers = ANSWERS_FORMAT in columns or QUEUE in columns
    return Register(path, rows, columns, crosswalk_only or is_answers or not any(row.text for row in rows))


def check_register_path(out: Path, *inputs: Path, register: Register, model: Model, force: bool) -> None:
    """Carried labels look like anyone's labels, so they are never taken for this command's earlier output."""
    is_own_table = own_table(_header(register, model), is_unedited=_label_fits_levels)

    def is_own(path: Path) -> bool:
        return (path.suffix.lower() != ".xlsx" or is_as_written(path)) and is_own_table(path)

    check_overwrite(out, *inputs, force=force, is_own=None if register.crosswalk_only else is_own)


def write_register(out: Path, register: Register, moves: Sequence[Move], model: Model) -> None:
    """Every column stays, and the new category is in `label`, where other commands look for it."""
    old_columns, new_columns = _old_columns(register), _new_columns(register, model)
    table = []
    for row, move in zip(register.rows, moves, strict=True):
        if ANSWERS_FORMAT in old_columns:  # The web page goes on appending to it, so its columns must not change.
            table.append([move.label if name == "label" else row.record.get(name) for name in register.columns])
        else:
            table.append([*map(row.record.get, old_columns), *map(_new_cells(row, move, model).get, new_columns)])
    write_rows(out, _header(register, model), table, "Register")


def _label_fits_levels(row: Record) -> bool:
    """A person who settles a flagged row changes one or the other."""
    label, *levels = (undefused(as_text(row.get(name))) for name in ("label", *(name for name, _ in LEVELS)))
    path = PATH_SEPARATOR.join(filter(None, levels))
    return label == path or (label == NO_INCIDENT and not path and not row.get("flag"))


def _header(register: Register, model: Model) -> list[str]:
    if ANSWERS_FORMAT in register.columns:
        return register.columns
    new = _new_columns(register, model)
    taken = {*map(name_key, new), *ANSWERS[0], "category"}
    header = []
    for column in _old_columns(register):
        name = column
        if name_key(column) in taken:
            while name in register.columns:  # It takes more than one turn after an earlier migration.
                name = f"old_{name}"
        header.append(name)
    return header + new


def _old_columns(register: Register) -> list[str]:
    return [name for name in register.columns if name != LABELLED_BY_MODEL]


def _new_columns(register: Register, model: Model) -> list[str]:
    levels = [f"level_{level}" for level in range(1, model.taxonomy.depth + 1)]
    scores = [] if register.crosswalk_only else ["score", "suspicion"]
    return ["label", *levels, "code", *scores, "flag", LABELLED_BY_MODEL]


def _new_cells(row: WrittenLabel, move: Move, model: Model) -> dict[str, object]:
    cells: dict[str, object] = {
        "label": move.label,
        "score": None if move.score is None else round(move.score, 3),
        "suspicion": None if move.suspicion is None else round(move.suspicion, 3),
        "flag": move.flag,
        LABELLED_BY_MODEL: OWN_MODEL + model.id if move.by_model else row.labelled_by_model,
    }
    if move.category is not None:
        category = model.taxonomy[move.category]
        cells |= {f"level_{level}": name for level, name in enumerate(category.path, 1)} | {"code": category.code}
    return cells


def _sheet_answer(row: WrittenLabel) -> WrittenLabel:
    """A review sheet's row, without what the old model said. A kept title is renamed, or it would be read as text."""
    stale = (*SUGGESTIONS, CONTINUED, "Scores", "Evidence")
    titles = set.union(*TITLES)
    cells = ((name, value) for name, value in row.record.items() if not name.startswith(stale))
    return row._replace(record={f"fields.{name}" if name_key(name) in titles else name: value for name, value in cells})


def _correction(row: WrittenLabel) -> WrittenLabel:
    """A corrected result, cut down to what the person said."""
    record: dict[str, Any] = {"id": row.id}
    for name, flat_name in (("who", "corrected_by"), ("when", "corrected_at"), ("why", "corrected_why")):
        record[name] = lookup(row.record, f"correction.{name}") or row.record.get(flat_name)
    # The path is empty if the worker's model lacked the category.
    category = lookup(row.record, "correction.category") or row.record.get("corrected_category")
    names = row.names or ((str(category),) if category else ())
    return row._replace(names=names, record=record | {"label": PATH_SEPARATOR.join(names)})


def _columns(rows: Sequence[WrittenLabel]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.record))
