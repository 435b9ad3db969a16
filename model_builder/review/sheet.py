"""The review workbook. `read_labels` reads it back once it is filled in."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from textwrap import wrap
from typing import Any

from xlsxwriter import Workbook

from risktag.fields import Incident
from risktag.files.labels import CONTINUED, SUGGESTIONS
from risktag.files.writers import replacing
from risktag.messages import Candidate
from risktag.model import Model
from risktag.taxonomy import PATH_SEPARATOR, Taxonomy

WIDTHS = {"Id": 14, "Text": 80, "Category": 34, **dict.fromkeys(SUGGESTIONS, 30), "Scores": 10, "Evidence": 24}
CELL_CHARACTERS = 16_000  # Excel's limit is 32,767, and it counts an emoji as two.
LINE_POINTS, MAX_LINES = 15, 27  # A row is at most 409 points high.
INSTRUCTION = (
    "Under Category, pick a suggestion or any category, or type a code. If unsure, pick a parent or leave it blank."
)


def write_sheet(path: Path, model: Model, incidents: Sequence[Incident]) -> None:
    results = model.classify([incident.text for incident in incidents])
    parts = [_parts(incident.text) for incident in incidents]
    header = [*WIDTHS, *(f"{CONTINUED} {number}" for number in range(1, max(map(len, parts))))]
    with Workbook(content := BytesIO(), {"in_memory": True}) as book:
        sheet = _lay_out(book, header)
        for number, (incident, result, (text, *rest)) in enumerate(zip(incidents, results, parts, strict=True), 2):
            paths = [_path(candidate) for candidate in result.candidates] + [""] * len(SUGGESTIONS)
            scores = "\n".join(f"{candidate.path[-1].score:.2f}" for candidate in result.candidates)
            evidence = ", ".join(result.evidence)
            row = [incident.id, text, "", *paths[: len(SUGGESTIONS)], scores, evidence, *rest]
            sheet.set_row(number, LINE_POINTS * min(max(map(_lines, row, WIDTHS.values())), MAX_LINES))
            _write_row(sheet, number, row)
        column = header.index("Category")
        sheet.data_validation(2, column, len(incidents) + 1, column, _drop_down(book, model.taxonomy))
    with replacing(path) as scratch:
        scratch.write_bytes(content.getvalue())


def _lay_out(book: Any, header: list[str]) -> Any:
    sheet = book.add_worksheet("Review")
    text = {"text_wrap": True, "valign": "top", "border": 1, "border_color": "#C8CDD4"}
    plain = book.add_format(text)
    answer = book.add_format({**text, "bg_color": "#FFF6DF", "num_format": "@"})  # So a typed 1.10 is not 1.1.
    for column, name in enumerate(header):
        sheet.set_column(column, column, WIDTHS.get(name, WIDTHS["Text"]), answer if name == "Category" else plain)
    sheet.set_row(0, None, book.add_format({"italic": True}))
    _write_row(sheet, 0, [INSTRUCTION])
    sheet.set_row(1, None, book.add_format({"bold": True, "bottom": 1}))
    _write_row(sheet, 1, header)
    sheet.freeze_panes(2, 0)
    return sheet


def _drop_down(book: Any, taxonomy: Taxonomy) -> dict[str, object]:
    choices = book.add_worksheet("Choices")
    choices.hide()
    for number, choice in enumerate([*SUGGESTIONS, *map(str, taxonomy)]):
        _write_row(choices, number, [choice])
    source = f"=Choices!$A$1:$A${len(SUGGESTIONS) + len(taxonomy)}"
    return {"validate": "list", "source": source, "show_error": False}  # A code is as good as a choice.


def _write_row(sheet: Any, number: int, row: Sequence[str]) -> None:
    """Never through XlsxWriter's `write`, which reads formulas and links into text."""
    for column, text in enumerate(row):
        if text.startswith("<r>") and text.endswith("</r>"):  # `write_string` would copy this into the sheet as XML.
            sheet.write_rich_string(number, column, text[:1], text[1:2], text[2:])
        elif text:
            sheet.write_string(number, column, text)


def _lines(text: str, width: int) -> int:
    return sum(len(wrap(line, width)) or 1 for line in text[: width * MAX_LINES].splitlines())


def _parts(text: str) -> list[str]:
    return [text[start : start + CELL_CHARACTERS] for start in range(0, len(text) or 1, CELL_CHARACTERS)]


def _path(candidate: Candidate) -> str:
    return PATH_SEPARATOR.join(step.name for step in candidate.path)
