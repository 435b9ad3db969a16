"""Finds the header among the first rows of a grid. It comes before the data, never from inside it."""

from collections import Counter
from collections.abc import Sequence

from risktag.fields import as_text
from risktag.files.cells import Row, could_be_headings, filled, is_blank
from risktag.files.table import Recognise

HEADER_WITHIN = 50  # Rows of titles and notes that may stand above the header.
LONGEST_HEADING = 200


def find_header(head: Sequence[Row], recognise: Recognise) -> int:
    """The index of the first row with the most known names or, failing that, of the first wide row."""
    scores = [score(row, recognise) for row in head]
    for index in sorted(range(len(head)), key=lambda i: -scores[i]):
        if scores[index] and not _is_inside_data(head, index, recognise):
            return index
    widths = [len(filled(row)) for row in head]
    wide = [index for index, width in enumerate(widths) if 2 * width > max(widths)]
    return next((index for index in wide if _could_head(head[index])), wide[0] if wide else 0)


def score(row: Row, recognise: Recognise) -> int:
    return recognise([name for name in column_names(row) if len(name) <= LONGEST_HEADING])


def is_surely_header(row: Row, recognise: Recognise) -> bool:
    """Data may hold one known name, such as "Story" or "Tier 1", but hardly several and nothing like a value."""
    if not could_be_headings(row):
        return False
    return score(row, recognise) > max((score([cell], recognise) for cell in filled(row)), default=0)


def column_names(row: Row) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for cell in row:
        name = " ".join(as_text(cell).split())
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return names


def _is_inside_data(head: Sequence[Row], index: int, recognise: Recognise) -> bool:
    row = head[index]
    width = len(filled(row))
    as_wide = [above for above in head[:index] if len(filled(above)) >= width]
    if not any(map(_could_head, as_wide)):
        return False
    if is_surely_header(row, recognise):
        return width > 2 and len(as_wide) > 2  # A whole table stands above it. Pairs are only "Owner: Risk".
    is_set_apart = is_blank(head[index - 1]) or (width == 1 and len(as_wide) == 1)
    return not (is_set_apart and could_be_headings(row) and (width <= 2 or len(as_wide) == 1))


def _could_head(row: Row) -> bool:
    return could_be_headings(row) and not any(text.endswith(":") for text in filled(row)[:1])
