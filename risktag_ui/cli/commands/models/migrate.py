"""`risktag migrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from risktag_ui.cli.options import Force, IdField, ModelArgument, TextFields, to_fields


def migrate(
    model: ModelArgument,
    file: Annotated[
        Path, Argument(metavar="FILE", help="A register, label file, review sheet, answers file or export.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The same rows with new labels: .xlsx, .csv or .jsonl.")],
    old_columns: Annotated[
        list[str] | None, Option("--from", metavar="COLUMN", help="The old label. Repeat it for one a level.")
    ] = None,
    map_path: Annotated[
        Path | None,
        Option("--map", metavar="FILE", help="A crosswalk, with columns `old` and `new`. By default, it is inferred."),
    ] = None,
    answers: Annotated[
        list[Path] | None,
        Option("--labels", metavar="FILE", help="People's new categories, such as a filled audit sheet. Repeatable."),
    ] = None,
    amount: Annotated[str | None, Option(metavar="COLUMN", help="Also total this column.")] = None,
    crosswalk_only: Annotated[
        bool, Option("--crosswalk-only", help="The labels are people's decisions: rename them, and ignore the text.")
    ] = False,
    force: Force = False,
    id_field: IdField = None,
    text_fields: TextFields = None,
) -> None:
    """Move a register, or stored labels, to the model's taxonomy."""
    from model_builder.audit.migrate_file import migrate_file
    from model_builder.audit.register import read_register
    from risktag.amounts import amounts_of
    from risktag.model import Model
    from risktag_ui.cli.migration_summary import print_migration

    loaded = Model.load(model)
    fields = to_fields(id_field, text_fields, [amount] if amount else None)
    register = read_register(file, fields, old_columns, crosswalk_only)
    amounts = amounts_of(register.rows, amount) if amount else None
    migration = migrate_file(loaded, register, out, map_path, answers or (), force)
    print_migration(migration, register, amounts, loaded.taxonomy, out)
