"""Knows the rows of a grid that are not records: totals, footers, and the second half of a split row."""

import re

from risktag.fields import as_text
from risktag.files.cells import Row, filled, is_code, is_number, is_prose, shape

LONGEST_CAPTION = 60

_TOTAL = re.compile(
    r"(?:grand |sub-? ?|[\w-]+ (?=total$))?(?:totals?|sum|summe|gesamt|totale|totaal|average)"
    r"(?: (?:of |for )?(?:\w+ )?(?:amount|count|events|incidents|losses|records|rows|categories|q[1-4]|\d+))?"
    r"\s*(?::.{0,30}|\(.{0,30}\))?\s*",
    re.IGNORECASE,
)
# Beside its numbers, a total may have a count, a currency, or a dash for an empty cell.
_BESIDE_TOTAL = re.compile(r"\d[\d,]* [a-z]+s|[A-Z]{3}|[-–—]")
# A footer of several cells starts with a caption, as in: Prepared by, Risk team.
_CAPTION = re.compile(
    r"(?:\w+ ){0,3}(?:\w+:|totals?|count)|(?:sub-?)?totals?\b.*|(?:number|no\.) of \w+|\w+ed (?:by|on|at)"
    r"|(?:\w+ )?date|rows|records|trailer|source|signature|version",
    re.IGNORECASE,
)
_SOURCE = re.compile(r"(?:sources?|filters?|applied filters|disclaimer)\s*:|©", re.IGNORECASE)
_NOTE = re.compile(
    r"notes?\s*:|\*|\W+$|copyright\W+(?:c\W+)?\d|page \d+|last (?:updated|reviewed|modified)\b|version:? \d"
    r"|(?:report )?(?:generated|exported|printed|created|downloaded|extracted|run)(?::| on| at| by| from| with)"
    r"|\(?\d[\d,]* (?:rows?|records?|items?|issues?|incidents?|events?)\b|\W*end of (?:report|file|data|export|list)"
    r"|(?:strictly )?confidential(?:$|.*(?:distribut|internal use))|(?:for )?internal use only|total\b.*\d",
    re.IGNORECASE,
)


def may_be_stray(first: str, row: Row) -> bool:
    """A quick test: totals and footers have blank cells, or start with a caption."""
    if not first.strip() or row[-1] == "":
        return True
    return len(first) < LONGEST_CAPTION and bool(_TOTAL.fullmatch(first) or _CAPTION.fullmatch(first))


def is_total(cells: list[str]) -> bool:
    caption, *others = cells
    are_sums = all(is_number(cell) or _BESIDE_TOTAL.fullmatch(cell) for cell in others)
    return len(caption) < LONGEST_CAPTION and bool(_TOTAL.fullmatch(caption)) and are_sums


def is_footer(row: Row, previous: Row, width: int, after_gap: bool) -> bool:
    """Whether the row is a footer, provided that no record comes after it."""
    cells = filled(row)
    first = cells[0][:200]
    if not as_text(row[0]).strip():
        return len(cells) == 1 and bool(_SOURCE.match(first)) and not is_prose(first)
    if is_total(cells):
        return True
    if width == 1:
        return False
    above = as_text(previous[0]) if previous else ""
    stands_among_ids = is_code(above) and not is_code(first)
    if len(cells) > 1:
        has_caption = bool(_CAPTION.fullmatch(first)) and not any(map(is_prose, cells[1:]))
        return has_caption and (stands_among_ids or (after_gap and len(cells) < width))
    if _SOURCE.match(first) or (after_gap and stands_among_ids):
        return True
    stands_among_texts = is_prose(above) and is_prose(first) and not after_gap  # "Total outage for 3 hours."
    return bool(_NOTE.match(first)) and not stands_among_texts


def continues(row: Row, previous: Row, width: int) -> bool:
    """Whether a line break outside quotation marks has split a row in two. Rows that are only short are common."""
    if not previous or (len(row) >= width and len(previous) > 1) or width == 1:
        return False
    first, above = as_text(row[0]).strip(), as_text(previous[0]).strip()
    if not first or not above:
        return False
    halves_fit = len(previous) + len(row) == width + 1
    if is_code(first):
        has_lost_its_text = " " in as_text(previous[-1]) and is_number(as_text(row[-1]))
        return halves_fit and len(row) < width and has_lost_its_text and shape(first) != shape(above)
    if len(row) >= width:  # The break is in the first cell.
        return first[0].islower() and above[0].isupper() and " " in first and " " in above
    if is_code(above):
        return " " in first or (not first.isupper() and (len(previous) < width or first.islower() or len(row) == 1))
    if halves_fit and _ends_sentence(first) and not _ends_sentence(above) and " " in as_text(previous[-1]):
        return True
    ends_in_number = len(row) > 1 and is_number(as_text(row[-1])) and not is_number(as_text(previous[-1]))
    return (first[0].islower() and above[0].isupper() and (" " in first or halves_fit)) or (
        halves_fit and ends_in_number
    )


def _ends_sentence(text: str) -> bool:
    return text.endswith((".", "!", "?")) and text.count(" ") > 1
