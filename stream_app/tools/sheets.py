"""Reads what people have decided from a file, for `risktag correct`. A mistake anywhere in it sends nothing."""

import logging
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import ValidationError
from python_calamine import CalamineWorkbook

from risktag.errors import InputError
from risktag.fields import Fields
from risktag.files.formats.opening import READERS, locate, open_table
from risktag.files.formats.streams import ending_of
from risktag.files.incident_columns import count_known, resolve
from risktag.files.labels import WrittenLabel, find_categories, read_written_labels
from risktag.files.own_files import LABELLED_BY_MODEL, SUGGESTIONS, is_review_sheet
from risktag.files.table import refusal
from risktag.messages import Correction, text_hash
from risktag.taxonomy import NO_INCIDENT, PATH_SEPARATOR, Category, Taxonomy

CHOICES_SHEET = "Choices"
MAY_BE_CODE = re.compile(r"\S+|.*\d.*")  # One word, or anything with a digit.

log = logging.getLogger(__name__)


def read_corrections(
    sheet: Path,
    taxonomy: Taxonomy | None,
    fields: Fields,
    label_fields: Sequence[str] | None,
    who: str,
    why: str | None,
) -> list[Correction]:
    """A category that cannot be checked goes as it is written, with no `names`, and the workers check it."""
    rows = _decided_rows(sheet, fields, label_fields)
    checkable = rows
    if taxonomy is None and is_review_sheet(list(rows[0].record)) and (taxonomy := _choices(sheet)):
        checkable = [row for row in rows if not MAY_BE_CODE.fullmatch(row.names[0])]  # The choices have no codes.
    found: dict[str, Category | None] = {}  # By the label's place in the file. None is no incident.
    if taxonomy:
        for label in find_categories(checkable, taxonomy):
            found[label.where] = None if label.category is None else taxonomy[label.category]

    now = datetime.now(UTC)
    corrections, problems = [], []
    for row in rows:
        # The web page's answers, and what `migrate` writes, say who decided each row and when.
        details = row.record if row.record.keys() >= {"who", "when"} else {}
        message: dict[str, object] = {
            "id": row.id,
            "category": PATH_SEPARATOR.join(row.names),
            "who": details.get("who") or who,
            "when": details.get("when") or now,
            "why": details.get("why") or details.get("note") or why,
            "text_hash": text_hash(row.text) if row.text else None,
            "review_queue": row.queue,
        }
        if category := found.get(row.where):
            message |= {"category": category.code, "names": list(category.path)}
        elif row.where in found:
            message |= {"category": NO_INCIDENT, "names": []}
        try:
            corrections.append(Correction.model_validate(message))
        except ValidationError as error:
            first = error.errors()[0]
            problems.append(f'{row.where}: "{first["loc"][0]}" cannot be sent. {first["msg"]}.')
    if problems:
        raise refusal(problems)
    return corrections


def ids_to_withdraw(argument: str, fields: Fields, label_fields: Sequence[str] | None) -> list[str]:
    """The argument is an id, a file of ids, or a sheet, of which only the answered rows count."""
    file = Path(argument.partition("#")[0])
    if ending_of(file) not in READERS and not (file.suffix and file.is_file()):
        return [argument.strip()]
    with open_table(argument, partial(count_known, fields)) as table:
        if sum(map(bool, table.columns)) == 1 and (found := resolve(table, fields)).id_field:
            return [incident_id for _, row in table.records if (incident_id := found.id(row))]
    return [row.id for row in _decided_rows(Path(argument), fields, label_fields)]


def _choices(sheet: Path) -> Taxonomy | None:
    """The taxonomy in a review sheet's drop-down list, if it still has one."""
    file, _ = locate(sheet)
    if file.suffix.lower() != ".xlsx":
        return None
    with CalamineWorkbook.from_path(file) as book:
        if CHOICES_SHEET not in book.sheet_names:
            return None
        choices = [str(row[0]) for row in book.get_sheet_by_name(CHOICES_SHEET, load_merged_cells=False).to_python()]
    paths = [choice for choice in choices if choice not in (*SUGGESTIONS, NO_INCIDENT)]
    return Taxonomy(Category(tuple(path.split(PATH_SEPARATOR))) for path in paths) if paths else None


def _decided_rows(sheet: Path, fields: Fields, label_fields: Sequence[str] | None) -> list[WrittenLabel]:
    labelled = read_written_labels(sheet, fields, label_fields)
    rows = [row for row in labelled if not row.labelled_by_model]
    advice = f'Clear "{LABELLED_BY_MODEL}" on each row that a person has checked.'
    if not rows:
        raise InputError(f"{sheet}: a language model gave every label, and a correction must be a person's. {advice}")
    if left_out := len(labelled) - len(rows):
        log.warning("%s: left out %d rows that a language model labelled. %s", sheet, left_out, advice)
    if no_id := [f"{row.where}: a correction needs the incident's id. Fill it in." for row in rows if not row.has_id]:
        raise refusal(no_id)
    return rows
