"""`risktag build`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from risktag_ui.cli.options import IdField, LabelFields, TaxonomyOption, TextFields, to_fields


class Method(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


def build(
    taxonomy: TaxonomyOption,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to write.")],
    corpus: Annotated[list[Path] | None, Option(metavar="FILE", help="Unlabelled incidents. Repeatable.")] = None,
    labels: Annotated[list[Path] | None, Option(metavar="FILE", help="Labels or a review sheet. Repeatable.")] = None,
    examples: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Written examples of the categories, or `basel` for its own. Repeatable."),
    ] = None,
    method: Annotated[Method | None, Option(help="See docs/method.md.")] = None,
    config: Annotated[Path | None, Option(metavar="build.toml", help="Cleaning and other settings.")] = None,
    wordnet: Annotated[Path | None, Option(metavar="DIR", help="WordNet, for the paper's method.")] = None,
    vectors: Annotated[Path | None, Option(metavar="FILE", help="GloVe or word2vec, for the paper's method.")] = None,
    encoder: Annotated[str | None, Option(metavar="DIR|hf:NAME", help="An ONNX sentence encoder.")] = None,
    id_field: IdField = None,
    text_fields: TextFields = None,
    label_fields: LabelFields = None,
) -> None:
    """Build a model from a taxonomy and unlabelled incidents."""
    from model_builder.inputs import read_examples, read_inputs
    from model_builder.settings import BuildSettings, Resources
    from risktag.artifact.folder import check_replaceable
    from risktag.files.taxonomies import built_in_file

    check_replaceable(out)
    settings = BuildSettings.read(config) if config else BuildSettings()
    if method:
        settings = settings.model_copy(update={"method": method.value})
    given = {"wordnet": wordnet, "vectors": vectors, "encoder": encoder}
    resources = Resources.model_validate({name: place for name, place in given.items() if place})
    inputs = read_inputs(taxonomy, corpus or [], labels or [], to_fields(id_field, text_fields), label_fields or [])
    built_in = [taxonomy] if built_in_file(taxonomy) and settings.method != "paper" else []
    written = read_examples([*built_in, *(examples or [])], inputs.taxonomy)

    from model_builder.build import build as build_model  # Seconds of imports, so only once the input is good.

    model = build_model(
        inputs.taxonomy, inputs.corpus, settings, inputs.labels, resources, written, inputs.labelled_by_model
    )
    model.save(out)
    by_model = f" ({len(inputs.labelled_by_model):,} model-labelled)" if inputs.labelled_by_model else ""
    echo(
        f"Built model {model.id} in {out}: {len(model.taxonomy):,} categories, {len(inputs.corpus):,} incidents,"
        f" {model.manifest.examples:,} examples, {len(inputs.labels):,} labels{by_model}."
        f" Scores are {'calibrated' if model.manifest.calibrated else 'uncalibrated'}."
    )
