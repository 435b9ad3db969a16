"""Compares a model with another model, or with a file of predictions, on the same gold texts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model_builder.evaluation.diff import counterparts
from model_builder.evaluation.f1 import RESAMPLES, Z_95, Confusion, Indices, gold_paths, predicted_paths
from model_builder.evaluation.figures import Comparison, Estimate
from model_builder.evaluation.gold import was_learnt
from risktag.errors import InputError
from risktag.fields import Fields
from risktag.files import Label, read_written_labels
from risktag.files.labels import find_categories
from risktag.model import Model
from risktag.taxonomy import Taxonomy


class Challenger(NamedTuple):
    name: str
    source: Model | Mapping[str, int | None]  # A file's predictions are categories by id.


class Predictions(NamedTuple):
    """A row for each gold text, and a column for each level."""

    paths: Indices
    answered: NDArray[np.bool_]


def read_challenger(path: Path, taxonomy: Taxonomy, fields: Fields) -> Challenger:
    if path.is_dir():
        model = Model.load(path)
        return Challenger(f"model {model.id}", model)
    written = read_written_labels(path, fields, fields_may_be_absent=True, keep_blank=True, allow_results=True)
    answered = [row for row in written if row.names and row.has_id]
    categories: dict[str, int | None] = {}
    for label in find_categories(answered, taxonomy):
        if categories.setdefault(label.id, label.category) != label.category:
            raise InputError(f'{label.where}: the id "{label.id}" has another prediction above. Keep one.')
    return Challenger(path.name, categories)


def predict(challenger: Challenger, taxonomy: Taxonomy, labels: Sequence[Label]) -> Predictions:
    if isinstance(challenger.source, Model):
        predictions = _from_model(challenger.source, taxonomy, labels)
        advice = "It learnt from all of them, or has none of the model's categories."
    else:
        predictions = _from_file(challenger.source, taxonomy, labels)
        advice = "Its ids must be those of the gold file."
    if not predictions.answered.any():
        raise InputError(f"--against: {challenger.name} has no usable prediction for any gold text. {advice}")
    return predictions


def compare(gold: Indices, ours: Indices, theirs: Indices) -> Comparison | None:
    """The interval is paired: each bootstrap resample of the texts scores both."""
    if not len(gold):
        return None
    triples, counts = np.unique([gold, ours, theirs], axis=1, return_counts=True)

    def both_f1(counts: Indices) -> list[float]:
        return [float(Confusion(triples[0], chosen, counts).averages()[0, 2]) for chosen in triples[1:]]

    model_f1, challenger_f1 = both_f1(counts)
    resamples = np.random.default_rng(0).multinomial(len(gold), counts / len(gold), RESAMPLES)
    margin = Z_95 * float(np.diff([both_f1(resample) for resample in resamples]).std())
    difference = model_f1 - challenger_f1
    interval = Estimate(difference, max(difference - margin, -1), min(difference + margin, 1))
    return Comparison(len(gold), model_f1, challenger_f1, interval)


def _from_model(model: Model, taxonomy: Taxonomy, labels: Sequence[Label]) -> Predictions:
    texts = [label.text or "" for label in labels]
    same = counterparts(model.taxonomy, taxonomy)
    # A leaf that our taxonomy lacks counts as its deepest ancestor that ours has. The last item is for -1.
    ours = [next((same[c] for c in reversed(lineage) if c in same), -1) for lineage in [*model.taxonomy.lineages, []]]
    scores = model.score(texts)
    in_our_taxonomy = scores._replace(leaves=np.array(ours)[scores.leaves])
    paths = predicted_paths(taxonomy, in_our_taxonomy, any(label.category is None for label in labels))[:, 0]
    unseen = ~np.array(was_learnt(model.manifest, texts))
    shared_levels = np.arange(taxonomy.depth) < max((len(taxonomy[c].path) for c in same.values()), default=0)
    return Predictions(paths, np.outer(unseen, shared_levels))


def _from_file(categories: Mapping[str, int | None], taxonomy: Taxonomy, labels: Sequence[Label]) -> Predictions:
    """A level that the file leaves blank is not counted against it, since the model is given its best full path."""
    paths = gold_paths(taxonomy, [categories.get(label.id, -1) for label in labels])
    final = {None, *taxonomy.leaves}
    is_complete = np.array([categories.get(label.id, -1) in final for label in labels])
    return Predictions(paths, (paths >= 0) | is_complete[:, None])
