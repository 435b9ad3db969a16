"""The review workbook. `read_labels` reads it back once it is filled in."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from textwrap import wrap
from typing import Any

from xlsxwriter import Workbook

from model_builder.review.suggestions import Suggestion, suggest
from risktag.fields import Incident, as_text
from risktag.files.formats.sheet_writer import write_value
from risktag.files.labels import CONTINUED, LABELLED_BY_MODEL, QUEUE, SUGGESTIONS
from risktag.files.writers import as_cell, replacing
from risktag.model import Model
from risktag.taxonomy import NO_INCIDENT, Taxonomy

ANSWER = "Category"
WIDTHS = {"Id": 14, "Text": 80, ANSWER: 34, **dict.fromkeys(SUGGESTIONS, 30), "Scores": 10, "Evidence": 24, QUEUE: 14}
OTHER_WIDTH = 22
CELL_CHARACTERS = 16_000  # Excel's limit is 32,767, and it counts an emoji as two.
OPTIONS = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd"}
LINE_POINTS = 15
MAX_LINES = 27  # A row is at most 409 points high.
HEADER_ROW = 1  # Counted from 0. The instruction is above it.
INSTRUCTION = (
    "Under Category, pick a suggestion or any category, or type a code. If unsure, pick a parent or leave it blank. "
    f'For a text that is no incident, pick "{NO_INCIDENT}".'
)


def write_sheet(
    path: Path,
    model: Model,
    incidents: Sequence[Incident],
    queue: str,
    extra_columns: Mapping[str, Sequence[object]] | None = None,
    suggestions: Sequence[Sequence[Suggestion]] | None = None,
    evidence: Sequence[Sequence[str]] | None = None,
) -> None:
    """`queue` says how the incidents were picked. Suggestions and evidence are the model's unless they are given."""
    texts = [incident.text for incident in incidents]
    evidence = evidence or [result["evidence"] for result in model.label(texts).results]
    columns: dict[str, Sequence[object]] = {
        "Id": [incident.id for incident in incidents],
        "Text": [text[:CELL_CHARACTERS] for text in texts],
        ANSWER: [""] * len(incidents),
        **(extra_columns or {}),
        **_suggestion_columns(suggestions or suggest(model, texts), model.taxonomy),
        "Evidence": [", ".join(words) for words in evidence],
    }
    columns |= _kept_columns(incidents, taken=[*columns, QUEUE, LABELLED_BY_MODEL])
    columns[QUEUE] = [queue] * len(incidents)
    columns |= _continued_columns(texts)

    widths = [WIDTHS.get("Text" if name.startswith(CONTINUED) else name, OTHER_WIDTH) for name in columns]
    with Workbook(content := BytesIO(), OPTIONS) as book:
        sheet = _lay_out(book, list(columns), widths)
        for number, row in enumerate(zip(*columns.values(), strict=True), HEADER_ROW + 1):
            sheet.set_row(number, LINE_POINTS * min(max(map(_lines, row, widths)), MAX_LINES))
            _write_row(sheet, number, row)
        answer = list(columns).index(ANSWER)
        drop_down = _drop_down(book, model.taxonomy)
        sheet.data_validation(HEADER_ROW + 1, answer, HEADER_ROW + len(incidents), answer, drop_down)
    with replacing(path) as scratch:
        scratch.write_bytes(content.getvalue())


def _suggestion_columns(suggestions: Sequence[Sequence[Suggestion]], taxonomy: Taxonomy) -> dict[str, list[str]]:
    columns = {
        name: [str(taxonomy[offered[rank].category]) if rank < len(offered) else "" for offered in suggestions]
        for rank, name in enumerate(SUGGESTIONS)
    }
    columns["Scores"] = ["\n".join(f"{suggestion.score:.2f}" for suggestion in offered) for offered in suggestions]
    return columns


def _kept_columns(incidents: Sequence[Incident], taken: Sequence[str]) -> dict[str, list[object]]:
    """A field named like one of the sheet's own columns gets the prefix that it has in results."""
    own = {name.casefold() for name in taken}
    columns = {}
    for name in incidents[0].fields:
        clashes = name.casefold() in own or name.startswith(CONTINUED)
        columns[f"fields.{name}" if clashes else name] = [as_cell(incident.fields[name]) for incident in incidents]
    return columns


def _continued_columns(texts: Sequence[str]) -> dict[str, list[str]]:
    starts = range(CELL_CHARACTERS, max(map(len, texts)), CELL_CHARACTERS)
    return {
        f"{CONTINUED} {number}": [text[start : start + CELL_CHARACTERS] for text in texts]
        for number, start in enumerate(starts, 1)
    }


def _lay_out(book: Any, header: list[str], widths: list[int]) -> Any:
    sheet = book.add_worksheet("Review")
    text = {"text_wrap": True, "valign": "top", "border": 1, "border_color": "#C8CDD4"}
    plain = book.add_format(text)
    answer = book.add_format({**text, "bg_color": "#FFF6DF", "num_format": "@"})  # So a typed 1.10 is not 1.1.
    for column, (name, width) in enumerate(zip(header, widths, strict=True)):
        sheet.set_column(column, column, width, answer if name == ANSWER else plain)
    sheet.set_row(0, None, book.add_format({"italic": True}))
    _write_row(sheet, 0, [INSTRUCTION])
    sheet.set_row(HEADER_ROW, None, book.add_format({"bold": True, "bottom": 1}))
    _write_row(sheet, HEADER_ROW, header)
    sheet.freeze_panes(HEADER_ROW + 1, 0)
    return sheet


def _drop_down(book: Any, taxonomy: Taxonomy) -> dict[str, object]:
    choices = [*SUGGESTIONS, *map(str, taxonomy)]
    if taxonomy.means_no_incident(NO_INCIDENT):
        choices.append(NO_INCIDENT)
    sheet = book.add_worksheet("Choices")
    sheet.hide()
    for number, choice in enumerate(choices):
        _write_row(sheet, number, [choice])
    source = f"=Choices!$A$1:$A${len(choices)}"
    return {"validate": "list", "source": source, "show_error": False}  # A code is as good as a choice.


def _write_row(sheet: Any, number: int, row: Sequence[object]) -> None:
    for column, value in enumerate(row):
        write_value(sheet, number, column, value)


def _lines(value: object, width: int) -> int:
    return sum(len(wrap(line, width)) or 1 for line in as_text(value)[: width * MAX_LINES].splitlines())
