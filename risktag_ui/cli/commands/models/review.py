"""`risktag review`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from risktag.errors import InputError
from risktag_ui.cli.options import Force, IdField, IncidentsArgument, Keep, ModelArgument, TextFields, to_fields

MAX_INCIDENTS = 5000  # Weeks of one person's time.


def review(
    model: ModelArgument,
    file: IncidentsArgument,
    out: Annotated[Path, Option(metavar="SHEET.xlsx", help="The workbook to write.")],
    count: Annotated[int, Option("-n", min=1, max=MAX_INCIDENTS, help="How many incidents.")] = 100,
    random: Annotated[bool, Option("--random", help="Draw an unbiased sample, to evaluate with.")] = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Another seed gives another sample.")] = 0,
    id_field: IdField = None,
    text_fields: TextFields = None,
    keep: Keep = None,
    force: Force = False,
) -> None:
    """Write a workbook of the incidents most worth labelling."""
    if out.suffix.lower() != ".xlsx":
        raise InputError(f"{out}: the sheet's name must end in .xlsx.")

    from model_builder.review.selection import RANDOM, WORTH_LABELLING, choose, draw
    from model_builder.review.sheet import write_sheet
    from risktag.files import read_incidents
    from risktag.files.overwriting import check_overwrite
    from risktag.model import Model

    check_overwrite(out, file, force=force)  # Even a blank sheet may be open on someone's screen.
    loaded = Model.load(model)
    select, queue = (draw, RANDOM) if random else (choose, WORTH_LABELLING)
    incidents = select(loaded, read_incidents(file, to_fields(id_field, text_fields, keep)), count, seed)
    if not incidents:
        raise InputError(f"{file}: no incident is left to review. Each is empty, or already among the model's labels.")
    write_sheet(out, loaded, incidents, queue)
    use = "risktag evaluate" if random else "risktag build --labels"
    print(f"Wrote {len(incidents):,} incidents to {out}. Fill in its Category column, save it, and give it to `{use}`.")
