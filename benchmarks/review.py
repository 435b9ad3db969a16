"""Whether the 100 incidents that `risktag review` chooses teach a model more than 100 random ones.

The corpus's own labels stand in for the analyst's answers. The figure is weighted F1 by level on the gold texts.
"""

from argparse import ArgumentParser

import numpy as np

from benchmarks.datasets import INCIDENT_SETS, Dataset
from model_builder.build import build
from model_builder.evaluation import f1_by_level
from model_builder.review.selection import choose, draw
from risktag import Model
from risktag.fields import Incident

LABELS = 100


def weighted_f1(model: Model, dataset: Dataset) -> list[float]:
    texts, gold = zip(*dataset.gold, strict=True)
    return [100 * f1.weighted for f1 in f1_by_level(dataset.taxonomy, gold, model.score(texts).leaves[:, 0])]


def compare(dataset: Dataset, seeds: int) -> None:
    answers = dataset.corpus_labels
    incidents = [Incident(str(i), text, {}) for i, (text, _) in enumerate(answers)]
    first = build(dataset.taxonomy, dataset.corpus)
    print(f"{dataset.name:5} no labels  {' / '.join(f'{f1:.1f}' for f1 in weighted_f1(first, dataset))}", flush=True)
    for name, select in (("random", draw), ("chosen", choose)):
        runs = []
        for seed in range(seeds):
            labels = [answers[int(incident.id)] for incident in select(first, incidents, LABELS, seed)]
            runs.append(weighted_f1(build(dataset.taxonomy, dataset.corpus, labels=labels), dataset))
        levels = (f"{level.mean():.1f} ± {level.std(ddof=1):.1f}" for level in np.transpose(runs))
        print(f"{dataset.name:5} {name:10} {' / '.join(levels)}", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=INCIDENT_SETS)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print("Mean ± standard deviation over the seeds")
    for name in options.sets:
        compare(Dataset(name), options.seeds)
