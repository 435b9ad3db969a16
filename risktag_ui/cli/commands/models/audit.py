"""`risktag audit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from risktag_ui.cli.options import Force, IdField, Keep, LabelFields, ModelArgument, TextFields, to_fields


def audit(
    model: ModelArgument,
    file: Annotated[Path, Argument(metavar="FILE", help="A register: incidents with their present labels.")],
    out: Annotated[Path, Option(metavar="FILE", help="A review sheet (.xlsx), or a .csv or .jsonl file.")],
    count: Annotated[
        int | None, Option("-n", min=1, help="How many rows to write. By default all, or 5,000 in a sheet.")
    ] = None,
    map_path: Annotated[
        Path | None, Option("--map", metavar="FILE", help="A crosswalk, if the labels are of another taxonomy.")
    ] = None,
    force: Force = False,
    id_field: IdField = None,
    text_fields: TextFields = None,
    label_fields: LabelFields = None,
    keep: Keep = None,
) -> None:
    """Rank a register's rows by how likely their label is to be wrong."""
    from model_builder.audit.suspects import find_suspects, resolve_labels
    from model_builder.audit.suspects_file import check_suspects_path, write_suspects
    from risktag.errors import InputError
    from risktag.files import read_written_labels
    from risktag.model import Model
    from risktag_ui.cli.migration_summary import print_crosswalk
    from risktag_ui.cli.terminal import print_line

    loaded = Model.load(model)
    rows = read_written_labels(file, to_fields(id_field, text_fields, keep), label_fields, keep_blank=True)
    check_suspects_path(out, *filter(None, (file, map_path)), keep=keep or (), force=force)
    crosswalk, inferred = resolve_labels(loaded, rows, map_path)
    suspects = find_suspects(loaded, rows, crosswalk)
    if not suspects:
        raise InputError(
            f"{file}: no row has a label and a usable text. Name their columns with --label-field and --text-field."
        )
    written = write_suspects(out, loaded, suspects, count)
    if inferred:
        print_crosswalk(
            "The taxonomy lacks these labels. Unless you give --map, they are read as", inferred, loaded.taxonomy
        )
        print_line()
    expected = sum(suspect.suspicion for suspect in suspects)
    print_line(f"Of {len(suspects):,} labels, roughly {expected:,.0f} are wrong, by the sum of their suspicions.")
    if skipped := len(rows) - len(suspects):
        print_line(f"{skipped:,} more rows have no category or no usable text, and were not audited.")
    print_line(f"Wrote {written:,} rows to {out}, the most suspect first.")
