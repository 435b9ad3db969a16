"""`risktag diff`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from risktag_ui.cli.options import IdField, IncidentsArgument, TextFields, to_fields


def diff(
    old: Annotated[Path, Argument(help="The model in use.")],
    new: Annotated[Path, Argument(help="The model that would replace it.")],
    file: IncidentsArgument,
    shown: Annotated[int, Option("-n", min=0, help="How many of the most common moves to list.")] = 10,
    id_field: IdField = None,
    text_fields: TextFields = None,
) -> None:
    """Show how many incidents a new model would move, and from where to where."""
    from model_builder.evaluation.diff import compare, compare_taxonomies
    from risktag.files import read_incidents
    from risktag.model import Model
    from risktag.taxonomy import PATH_SEPARATOR
    from risktag_ui.cli.terminal import print_line, printable

    def named(path: tuple[str, ...]) -> str:
        return printable(PATH_SEPARATOR.join(path)) or "(no category)"

    before, after = Model.load(old), Model.load(new)
    differences = compare(before, after, read_incidents(file, to_fields(id_field, text_fields)))
    taxonomies = compare_taxonomies(before.taxonomy, after.taxonomy)
    if any(taxonomies):
        print_line("The taxonomies differ. `risktag migrate` carries stored labels and corrections to the new one.")
        cases = {
            "added": [named(path) for path in taxonomies.added],
            "removed": [named(path) for path in taxonomies.removed],
            "renamed": [f"{named(path)}, now {named(now)}" for path, now in taxonomies.renamed.items()],
            "with another code": [f"{named(p)}: {was}, now {now}" for p, (was, now) in taxonomies.recoded.items()],
        }
        for kind, lines in cases.items():
            if lines:
                print_line(f"{len(lines):9,}  {kind}" + (f", of which the first {shown}" if len(lines) > shown else ""))
            for line in lines[:shown]:
                print_line(f"{'':13}{printable(line)}")
        print_line()
    total, changed = differences.kinds.total(), differences.moves.total()
    print_line(f"From model {before.id} to {after.id}, {changed:,} of {total:,} incidents change category.\n")
    for kind, count in differences.kinds.items():
        print_line(f"{count:9,} {count / (total or 1):7.1%}  {kind}")
    for move, count in differences.moves.most_common(shown):
        origin, target = map(named, move)
        print_line(f"\n{count:9,}  from {origin}\n{'':9}  to   {target}")
        for incident_id, opening in differences.examples[move]:
            print_line(f"{'':13}{printable(f'{incident_id}: {opening}')}")
    if len(differences.moves) > shown:
        print_line(f"\nThere are {len(differences.moves) - shown:,} rarer moves. Raise -n to list them.")
