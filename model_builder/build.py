"""From a taxonomy and a corpus to a frozen model."""

from collections.abc import Sequence
from dataclasses import replace

from threadpoolctl import threadpool_limits

from model_builder.cache import digest
from model_builder.dictionaries.enrichment import load_resources
from model_builder.export import freeze, library_versions
from model_builder.methods import distillation, paper
from model_builder.settings import BuildSettings, Resources
from risktag.artifact.manifest import Manifest
from risktag.errors import InputError
from risktag.messages import text_hash
from risktag.model import Model
from risktag.taxonomy import Taxonomy

__all__ = ["BuildSettings", "build"]


def build(
    taxonomy: Taxonomy,
    corpus: Sequence[str],
    settings: BuildSettings = BuildSettings(),  # noqa: B008 (frozen)
    labels: Sequence[tuple[str, int]] = (),
    resources: Resources = Resources(),  # noqa: B008 (frozen)
) -> Model:
    """`labels` are pairs of a text and the index of its category, which may be a parent."""
    if labels and settings.method == "paper":
        raise InputError("The paper's method cannot use labels. Leave out --labels, or use the default method.")
    settings = settings.for_method(resources)
    inputs = {"taxonomy": digest(map(repr, taxonomy)), "corpus": digest(corpus), "labels": digest(labels)}
    if not settings.enrichment.keywords:
        taxonomy = Taxonomy(replace(category, keywords=(), not_keywords=()) for category in taxonomy)
    inputs |= load_resources(settings.enrichment, resources)
    with threadpool_limits(1, "blas"):  # Sums then come out the same, and so does the id, however many cores are free.
        if settings.method == "paper":
            learnt = paper.learn(taxonomy, corpus, settings, resources)
        else:
            learnt = distillation.learn(taxonomy, corpus, labels, settings, resources)
    manifest = Manifest(
        method=settings.method,
        settings=settings.model_dump(mode="json", exclude={"method", "seed"}),
        seed=settings.seed,
        calibrated=learnt.calibrated,
        corpus_size=len(corpus),
        inputs=inputs | learnt.resources,
        libraries=library_versions(),
        labelled_texts=sorted({text_hash(text) for text, _ in labels}),
    )
    return freeze(taxonomy, learnt, manifest)
