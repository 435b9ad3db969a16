"""From a taxonomy and a corpus to a frozen model."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace

from threadpoolctl import threadpool_limits

from model_builder.cache import digest
from model_builder.dictionaries.enrichment import load_resources
from model_builder.evaluation.sketches import sketch
from model_builder.export import freeze
from model_builder.hyperparameters import Hyperparameters
from model_builder.libraries import import_gensim, library_versions
from model_builder.methods import distillation, paper
from model_builder.settings import BuildSettings, Resources
from model_builder.student.calibration import MIN_LABELS
from model_builder.supervision.examples import Example
from risktag.artifact.manifest import Manifest
from risktag.errors import InputError
from risktag.messages import text_hash
from risktag.model import Model
from risktag.taxonomy import Taxonomy

__all__ = ["BuildSettings", "build"]

PEOPLE = "people"


def build(
    taxonomy: Taxonomy,
    corpus: Sequence[str],
    settings: BuildSettings = BuildSettings(),  # noqa: B008 (frozen)
    labels: Sequence[Example] = (),
    resources: Resources = Resources(),  # noqa: B008 (frozen)
    examples: Sequence[Example] = (),
    labelled_by_model: Mapping[str, str] | None = None,
    tuned: Hyperparameters = Hyperparameters(),  # noqa: B008 (frozen)
) -> Model:
    """Labels and examples are pairs of a text and its category's index, which may be a parent's or None.

    `labelled_by_model` has the language model's name for each text whose label is no person's.
    """
    if settings.method == "paper" and (labels or examples):
        given = "labels" if labels else "examples"
        raise InputError(f"The paper's method cannot use {given}. Leave out --{given}, or use the default method.")
    settings = settings.for_method(resources)
    recorded = settings.model_dump(mode="json", exclude={"method", "seed"})
    inputs: dict[str, Iterable[object]] = {
        "taxonomy": taxonomy,
        "corpus": corpus,
        "labels": labels,
        "examples": examples,
    }
    hashes = {name: digest(map(repr, parts)) for name, parts in inputs.items()}
    if settings.method == "paper":
        import_gensim()  # First, since on a Python without it no other advice helps.
    hashes |= load_resources(settings.enrichment, resources)
    if not settings.enrichment.keywords:
        taxonomy = Taxonomy(replace(category, keywords=(), not_keywords=()) for category in taxonomy)
    with threadpool_limits(1, "blas"):  # Sums then come out the same, and so does the id, however many cores are free.
        if settings.method == "paper":
            learnt = paper.learn(taxonomy, corpus, settings, resources)
        else:
            examples = _all_examples(taxonomy, examples, has_incidents=bool(corpus or labels))
            learnt = distillation.learn(taxonomy, corpus, labels, examples, settings, resources, tuned)
            recorded["hyperparameters"] = asdict(tuned)
    labellers = [(labelled_by_model or {}).get(text, PEOPLE) for text, _ in labels]
    by_people = [category for (_, category), labeller in zip(labels, labellers, strict=True) if labeller == PEOPLE]
    calibrated_levels = _calibrated_levels(taxonomy, by_people)
    manifest = Manifest(
        method=settings.method,
        settings=recorded,
        seed=settings.seed,
        calibrated=calibrated_levels > 0,
        calibrated_levels=calibrated_levels,
        corpus_size=len(corpus),
        inputs=hashes | learnt.resources,
        libraries=library_versions(),
        labelled_texts=sorted({text_hash(text) for text, _ in labels}),
        labelled_sketches=sorted({sketch(text) for text, _ in (*labels, *examples)}),
        corpus_texts=sorted(set(map(text_hash, learnt.corpus.texts))),
        label_counts=dict(sorted(Counter(labellers).items())),
        examples=len(examples),
    )
    return freeze(taxonomy, learnt, manifest)


def _all_examples(taxonomy: Taxonomy, given: Sequence[Example], has_incidents: bool) -> list[Example]:
    """With those in the taxonomy itself, and each once."""
    own = [(text, index) for index, category in enumerate(taxonomy) for text in category.examples]
    examples = list(dict.fromkeys([*own, *given]))
    if examples and not has_incidents and all(category is None for _, category in examples):
        raise InputError('Every example is "none". Add examples of incidents too, or a --corpus of them.')
    return examples


def _calibrated_levels(taxonomy: Taxonomy, categories: Sequence[int | None]) -> int:
    """How many levels enough of people's labels settle. A label that is a leaf settles all."""
    leaves = set(taxonomy.leaves)
    depths = [taxonomy.depth if c in leaves else len(taxonomy[c].path) for c in categories if c is not None]
    return sorted(depths, reverse=True)[MIN_LABELS - 1] if len(depths) >= MIN_LABELS else 0
