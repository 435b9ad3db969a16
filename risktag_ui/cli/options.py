"""Arguments and options that several commands share. Give each option the default None."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from risktag.fields import Fields

ModelArgument = Annotated[Path, Argument(metavar="MODEL", help="A model folder, from `risktag build`.")]
IncidentsArgument = Annotated[
    Path,
    Argument(metavar="FILE", help="Incidents: CSV, TSV, XLSX, JSON Lines, JSON, Parquet or a folder of text files."),
]
TaxonomyOption = Annotated[
    str, Option("--taxonomy", metavar="FILE|basel", help="A file, or `basel`, `basel-business-lines` or `causes`.")
]
IdField = Annotated[str | None, Option("--id-field", metavar="NAME", help="The field that holds the id.")]
TextFields = Annotated[
    list[str] | None,
    Option("--text-field", metavar="NAME", help="A field that holds text. Repeatable; dotted paths are allowed."),
]
Keep = Annotated[
    list[str] | None, Option("--keep", metavar="NAME", help="A field to pass on with each result. Repeatable.")
]
Also = Annotated[
    list[str] | None,
    Option("--also", metavar="NAME=MODEL", help="A further model, such as for causes. Results gain it. Repeatable."),
]
LabelFields = Annotated[
    list[str] | None,
    Option("--label-field", metavar="NAME", help="The field that holds the category. Repeat it for one a level."),
]
Force = Annotated[bool, Option("--force", help="Replace the output file, whatever it holds.")]


def to_fields(id_field: str | None, text_fields: list[str] | None, keep: list[str] | None = None) -> Fields:
    return Fields(id_field, tuple(text_fields or ()), tuple(keep or ()))
