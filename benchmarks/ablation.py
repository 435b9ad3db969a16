"""What each part of the default method is worth: weighted F1 on the corpus's own labels, with that part changed."""

import sys
from contextlib import ExitStack
from unittest.mock import patch

from benchmarks.datasets import INCIDENT_SETS, Dataset
from benchmarks.scoring import PAPER_RESOURCES, cell, f1_of, print_table
from model_builder.build import build
from model_builder.methods import distillation as default
from model_builder.settings import BuildSettings
from model_builder.student import training as student
from model_builder.supervision import priors, teacher
from model_builder.supervision import similarity as views

SETS = (*INCIDENT_SETS, "banking77", "snippets")


def without(**weights):
    return [patch.object(teacher, name, getattr(teacher, name)._replace(**weights)) for name in ("SKEWED", "EVEN")]


CHANGES = {
    "None": [],
    "No LSA": [*without(dictionary=0), patch.object(views, "LSA_WEIGHT", 0)],
    "No stretched directions": [patch.object(views, "AMPLIFICATION", 0)],
    "No family likeness or size": without(family=0, family_size=0),
    "No priors": [
        patch.multiple(priors, CLOSENESS_WEIGHT=0, MENTION_WEIGHT=0, TYPICALITY_WEIGHT=0, BRANCHING_WEIGHT=0)
    ],
    "No prior for typical leaves": [patch.object(priors, "TYPICALITY_WEIGHT", 0)],
    "No centroids": without(centroid=0),
    "No neighbours": without(neighbours=0),
    "Always treated as even": [patch.object(default, "evenness", return_value=1.0)],
    "Always treated as skewed": [patch.object(teacher, "EVEN", teacher.SKEWED)],
    "No penalty on the student's logits": [patch.object(student, "SHRINKAGE", 0)],
}


def row(name, datasets, patches=(), **arguments):
    with ExitStack() as stack:
        for change in patches:
            stack.enter_context(change)
        return [name, *(cell(f1_of(build(d.taxonomy, d.corpus, **arguments), d.corpus_labels)) for d in datasets)]


def rows(datasets):
    for name, patches in CHANGES.items():
        yield row(name, datasets, patches)
    yield row("With WordNet, GloVe and FAC", datasets, resources=PAPER_RESOURCES)
    cuts = BuildSettings(cleaning={"library_stop_words": True, "max_text_share": 0.5})
    yield row("With the paper's stop lists and frequency cut", datasets, settings=cuts)


if __name__ == "__main__":
    names = sys.argv[1:] or SETS
    print_table(["Change", *names], rows([Dataset(name) for name in names]))
