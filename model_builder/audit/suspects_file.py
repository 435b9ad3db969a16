"""Writes an audit's suspects as a review sheet, or as a plain table with a column for answers."""

from collections.abc import Sequence
from pathlib import Path

from model_builder.audit.matching import label_of
from model_builder.audit.suspects import Suspect, find_evidence
from model_builder.review.sheet import ANSWER, WIDTHS, write_sheet
from risktag.fields import Incident
from risktag.files.overwriting import check_overwrite, own_table
from risktag.files.own_files import QUEUE
from risktag.files.table import name_key
from risktag.files.writers import output_format, write_rows
from risktag.files.written_labels import ANSWERS
from risktag.model import Model
from risktag.text.markup import escaped

AUDIT_QUEUE = "audit"
MAX_SHEET_ROWS = 5000  # Weeks of one person's time.
SHEET_LABEL = "Current label"
SHEET_SUSPICION = "Suspicion"
TABLE_ANSWER = "correct_category"
TABLE_COLUMNS = ("id", "suspicion", "current_label", "suggestion", "score", "evidence", TABLE_ANSWER, "text", QUEUE)


def check_suspects_path(out: Path, *inputs: Path, keep: Sequence[str], force: bool) -> None:
    kept = [*keep, *(f"fields.{name}" for name in keep)]
    if output_format(out) == ".xlsx":
        is_own = own_table([*WIDTHS, SHEET_LABEL, SHEET_SUSPICION], kept, answers=[ANSWER])
    else:
        is_own = own_table(TABLE_COLUMNS, kept, answers=[TABLE_ANSWER])
    check_overwrite(out, *inputs, force=force, is_own=is_own)


def write_suspects(out: Path, model: Model, suspects: Sequence[Suspect], count: int | None) -> int:
    """Writes the first `count`, and returns how many that was."""
    is_sheet = output_format(out) == ".xlsx"
    shown = suspects[: count or (MAX_SHEET_ROWS if is_sheet else None)]
    evidence = find_evidence(model, suspects)[: len(shown)]
    (_write_sheet if is_sheet else _write_table)(out, model, shown, evidence)
    return len(shown)


def _write_sheet(out: Path, model: Model, suspects: Sequence[Suspect], evidence: list[list[str]]) -> None:
    incidents = [Incident(each.row.id, each.row.text or "", each.row.fields) for each in suspects]
    columns: dict[str, Sequence[object]] = {
        SHEET_LABEL: [label_of(each.row) for each in suspects],
        SHEET_SUSPICION: [round(each.suspicion, 3) for each in suspects],
    }
    write_sheet(out, model, incidents, AUDIT_QUEUE, columns, [each.suggestions for each in suspects], evidence)


def _write_table(out: Path, model: Model, suspects: Sequence[Suspect], evidence: list[list[str]]) -> None:
    taken = {*map(name_key, TABLE_COLUMNS), *ANSWERS[0]}
    kept = [f"fields.{name}" if name_key(name) in taken else name for name in suspects[0].row.fields]
    rows = []
    for (row, suspicion, (best, *_)), words in zip(suspects, evidence, strict=True):
        suggestion = [str(model.taxonomy[best.category]), round(best.score, 3), ", ".join(words)]
        incident = [escaped(row.text or ""), AUDIT_QUEUE, *row.fields.values()]
        rows.append([row.id, round(suspicion, 3), label_of(row), *suggestion, "", *incident])
    write_rows(out, [*TABLE_COLUMNS, *kept], rows)
