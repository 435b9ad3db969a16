"""Finds the header among the first rows of a grid. It comes before the data, never from inside it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, zip_longest

from risktag.fields import as_text
from risktag.files.cells import Row, could_be_headings, filled, is_blank, shape
from risktag.files.table import Recognise, name_key

HEADER_WITHIN = 50  # Rows of titles and notes that may stand above the header.
LONGEST_HEADING = 200

# The usual headings in German, French, Spanish, Italian, Dutch and Portuguese.
_FOREIGN_HEADING = re.compile(
    r"(unter|sous|sub|sotto|haupt)?(kategorie|cat[eé]gor[ií][ae])|bezeichnung|libell[eé]|nom|nombre|nome|naam|titel"
    r"|titre|t[ií]tulo|titolo|(be|om)sch(reibung|rijving)|descri(pci[oó]n|zione|ção)|définition|definici[oó]n"
    r"|definizione|definitie|nummer|n[uú]m[eé]ro|c[oó]digo|codice|datum|fecha|betrag|montant|importe|importo|bedrag"
    r"|(stich|schlag|schlüssel)wörter|motscl[eé]s|palabrasclave|parolechiave|trefwoorden"
)
_NUMBERED_HEADING = re.compile(r"(\D+) (\d)")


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


def translates(row: Row, header: Row) -> bool:
    """Whether the row is the header in another language: it has usual headings, or numbers the levels as that does."""
    cells = filled(row)
    if len(cells) != len(filled(header)) or len(cells) < 2 or not could_be_headings(row):
        return False
    if 2 * sum(bool(_FOREIGN_HEADING.fullmatch(name_key(cell[:LONGEST_HEADING]))) for cell in cells) > len(cells):
        return True
    numbered = [(_NUMBERED_HEADING.fullmatch(cell), above) for cell, above in zip(cells, filled(header), strict=True)]
    words = Counter(found[1] for found, above in numbered if found and above.endswith(found[2]))
    return any(count > 1 for count in words.values())


def recurs_below(row: Row, below: Sequence[Row]) -> bool:
    """Whether a cell has one like it further down its column, as "Tier 1" has "Tier 2". No heading does."""
    numbered = {i: shape(text) for i, cell in enumerate(row) if (text := as_text(cell)[:100]) != shape(text)}
    others = (other for other in below if other != row)
    return any(
        i < len(other) and shape(as_text(other[i])[:100]) == like for other in others for i, like in numbered.items()
    )


def joined_header(upper: Row, lower: Row, recognise: Recognise) -> Row | None:
    """One header from two rows, where each heading of the upper one is merged over several of the lower."""
    pairs = list(zip_longest(column_names(upper), map(as_text, lower), fillvalue=""))
    is_merged = any(below and not above for above, below in pairs[1:]) and pairs[0][0]
    if not (is_merged and could_be_headings(lower) and score(lower, recognise)):
        return None
    groups = list(accumulate([above for above, _ in pairs], _or_the_last))
    joined = [f"{group} {below}" if below else above for group, (above, below) in zip(groups, pairs, strict=True)]
    return joined if score(joined, recognise) >= score(upper, recognise) else None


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
    if recurs_below(row, head[index + 1 :]):
        return True
    if is_surely_header(row, recognise):
        return width > 2 and len(as_wide) > 2  # A whole table stands above it. Pairs are only "Owner: Risk".
    is_set_apart = is_blank(head[index - 1]) or (width == 1 and len(as_wide) == 1)
    return not (is_set_apart and could_be_headings(row) and (width <= 2 or len(as_wide) == 1))


def _could_head(row: Row) -> bool:
    return could_be_headings(row) and not any(text.endswith(":") for text in filled(row)[:1])


def _or_the_last(last: str, heading: str) -> str:
    return heading or last
