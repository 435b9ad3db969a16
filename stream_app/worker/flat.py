"""A result as plain columns: those of the back-fill's CSV, and those of a correction."""

from typing import Any

from risktag.files.result_columns import header, row_of

CORRECTION_COLUMNS = ("category", "who", "when", "why", "text_changed", "category_missing")


def flatten(result: dict[str, Any], depth: int) -> dict[str, Any]:
    depth = max(depth, len(result["path"]))  # A stored result may come from an earlier, deeper model.
    cells = zip(header(depth, list(result["fields"])), row_of(result, depth), strict=True)
    correction = result.get("correction", {})
    flat = {column: None if cell == "" else cell for column, cell in cells}  # A sink's number column takes no "".
    return flat | {f"correction_{name}": correction.get(name) for name in CORRECTION_COLUMNS}
