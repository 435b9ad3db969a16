"""`risktag check`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from risktag_ui.cli.options import IdField, TaxonomyOption, TextFields, to_fields

CASES_SHOWN = 5
COLOURS = {"pass": "green", "warn": "yellow", "fail": "red"}


def check(
    taxonomy: TaxonomyOption,
    corpus: Annotated[list[Path] | None, Option(metavar="FILE", help="Unlabelled incidents. Repeatable.")] = None,
    config: Annotated[Path | None, Option(metavar="build.toml", help="The settings that the build will use.")] = None,
    show_all: Annotated[bool, Option("--all", help=f"List every case, not the first {CASES_SHOWN}.")] = False,
    id_field: IdField = None,
    text_fields: TextFields = None,
) -> None:
    """Check a taxonomy and a corpus before a build. Exits 1 on a failure."""
    from risktag.errors import InputError
    from risktag.files import read_incidents, read_taxonomy
    from risktag.files.taxonomies import built_in_file
    from risktag_ui.cli.terminal import print_line, printable

    tree = read_taxonomy(taxonomy)
    incidents = [
        incident for file in corpus or () for incident in read_incidents(file, to_fields(id_field, text_fields))
    ]
    if corpus and not incidents:
        raise InputError(f"{corpus[0]}: the file has a header but no incidents.")
    print_line(
        f"{len(tree):,} categories on {tree.depth} levels, {len(tree.leaves):,} leaves; {len(incidents):,} incidents."
    )

    from model_builder.evaluation.checks import run_checks
    from model_builder.settings import BuildSettings, Resources

    settings = (BuildSettings.read(config) if config else BuildSettings()).for_method(Resources())
    built_in = built_in_file(taxonomy) is not None
    if built_in:
        print_line("The taxonomy is built in, and needs no check.")
    findings = list(run_checks(tree, incidents, settings.cleaning, built_in))
    for outcome, subject, cases, advice in findings:
        print_line((outcome, COLOURS[outcome]), f"  {subject}: {f'{len(cases):,}. {advice}' if cases else 'none.'}")
        for case in cases if show_all else cases[:CASES_SHOWN]:
            print_line(f"        {printable(case)}")
        if not show_all and len(cases) > CASES_SHOWN:
            print_line("        … --all lists the rest.")
    if any(finding.outcome == "fail" for finding in findings):
        raise Exit(1)
