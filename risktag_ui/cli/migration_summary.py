"""A migration as tables in a terminal."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from model_builder.audit.matching import label_of
from model_builder.audit.migrate_file import Migration
from model_builder.audit.migration import UNDECIDED
from model_builder.audit.register import Register
from risktag.taxonomy import Taxonomy
from risktag.taxonomy.crosswalk import Crosswalk, target_names
from risktag_ui.cli.terminal import print_line, print_table, printable

IDS_SHOWN = 20


def print_crosswalk(title: str, crosswalk: Crosswalk, taxonomy: Taxonomy) -> None:
    rows = ([old, "; ".join(target_names(new, taxonomy)) or "(no counterpart)"] for old, new in crosswalk.items())
    print_line(f"{title}:")
    print_table("", ["Old", "New"], rows, text_columns=2)


def print_migration(
    migration: Migration, register: Register, amounts: Sequence[Decimal | None] | None, taxonomy: Taxonomy, out: Path
) -> None:
    if migration.inferred_path:
        print_crosswalk("The crosswalk was inferred", migration.crosswalk, taxonomy)
    _print_totals(migration, register, amounts, taxonomy)
    print_line()
    for flag, count in Counter(move.flag for move in migration.moves if move.flag).most_common():
        print_line(f"{count:9,}  flagged: {flag}")
    undecided = [row.id for row, move in zip(register.rows, migration.moves, strict=True) if move.flag == UNDECIDED]
    if undecided:
        ids = ", ".join(undecided[:IDS_SHOWN]) + ("…" if len(undecided) > IDS_SHOWN else ".")
        print_line(printable(f"These need a person, and are left blank: {ids}"))
    for label in migration.doubtful:
        print_line(printable(f'Check the crosswalk for "{label}": its texts point to other categories.'))
    if register.crosswalk_only:
        print_line("The labels were moved by the crosswalk alone, not by their texts.")
    print_line(f"Wrote {len(migration.moves):,} rows to {out}.")
    if migration.inferred_path:
        print_line(f"Wrote the crosswalk to {migration.inferred_path}. Check it, edit it, and give it to --map.")


def _print_totals(
    migration: Migration, register: Register, amounts: Sequence[Decimal | None] | None, taxonomy: Taxonomy
) -> None:
    groups: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for position, (row, move) in enumerate(zip(register.rows, migration.moves, strict=True)):
        new = move.label if move.category is None else taxonomy[move.category].path[0]
        groups[label_of(row) or "(blank)", new or "(blank)"].append(position)
    ordered = sorted(groups.items(), key=lambda group: (group[0][0], -len(group[1])))
    table = []
    for names, positions in [*ordered, (("Total", ""), list(range(len(register.rows))))]:
        cells = [*names, f"{len(positions):,}", f"{sum(bool(migration.moves[i].flag) for i in positions):,}"]
        if amounts:
            cells.append(f"{sum(amounts[i] or Decimal(0) for i in positions):,.2f}")
        table.append(cells)
    header = ["Old", "New, at level 1", "Rows", "Flagged", *(["Amount"] if amounts else [])]
    print_table("From old to new", header, table, text_columns=2)
