"""What each step of the default method is worth: weighted F1 on the corpus's own labels, with that step left out."""

import sys

from benchmarks.datasets import INCIDENT_SETS, Dataset
from benchmarks.scoring import cell, f1_of, print_table
from model_builder.build import build
from model_builder.hyperparameters import Hyperparameters

SETS = (*INCIDENT_SETS, "construction", "banking77")
LEFT_OUT = {
    "Nothing": [],
    "Likeness to the family": ["family_weight", "family_size_prior"],
    "LSA": ["dictionary_weight", "lsa_weight"],
    "Priors": ["closeness_prior", "mention_prior", "typicality_prior", "branching_prior"],
    "Less trust in a short taxonomy's priors": ["half_trusted_leaves"],
    "Refining": ["rounds"],
    "Naive Bayes": ["bayes_share"],
}


def row(step, datasets):
    tuned = Hyperparameters(**dict.fromkeys(LEFT_OUT[step], 0))
    return [step, *(cell(f1_of(build(d.taxonomy, d.corpus, tuned=tuned), d.corpus_labels)) for d in datasets)]


if __name__ == "__main__":
    names = sys.argv[1:] or SETS
    datasets = [Dataset(name) for name in names]
    print_table(["Left out", *names], (row(step, datasets) for step in LEFT_OUT))
