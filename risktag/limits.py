"""Limits, set well above real use. Input past one is refused before any work is done on it."""

MAX_CATEGORIES = 10_000
MAX_COLUMNS = 16_384  # As many as a spreadsheet has.
MAX_LEVELS = 16
MAX_RECORD_CHARACTERS = 16_000_000  # A line of a file, or a JSON record, with all its fields.
MAX_TEXT_BYTES = 1_000_000
SURELY_SHORT = MAX_TEXT_BYTES // 4  # In characters, since each is at most four bytes.


def is_too_long(text: str) -> bool:
    return len(text) > SURELY_SHORT and len(text.encode(errors="replace")) > MAX_TEXT_BYTES
