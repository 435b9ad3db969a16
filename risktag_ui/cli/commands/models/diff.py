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
    from model_builder.evaluation.diff import compare
    from risktag.files import read_incidents
    from risktag.model import Model
    from risktag.taxonomy import PATH_SEPARATOR
    from risktag_ui.cli.terminal import print_line, printable

    before, after = Model.load(old), Model.load(new)
    changes = compare(before, after, read_incidents(file, to_fields(id_field, text_fields)))
    total, changed = changes.kinds.total(), changes.moves.total()
    print_line(f"From model {before.id} to {after.id}, {changed:,} of {total:,} incidents change category.\n")
    for kind, count in changes.kinds.items():
        print_line(f"{count:9,} {count / (total or 1):7.1%}  {kind}")
    for move, count in changes.moves.most_common(shown):
        origin, target = (printable(PATH_SEPARATOR.join(path)) or "(no category)" for path in move)
        print_line(f"\n{count:9,}  from {origin}\n{'':9}  to   {target}")
        for incident_id, opening in changes.examples[move]:
            print_line(f"{'':13}{printable(f'{incident_id}: {opening}')}")
    if len(changes.moves) > shown:
        print_line(f"\nThere are {len(changes.moves) - shown:,} rarer moves. Raise -n to list them.")
