"""Validation texts that ship with the benchmarks, and what is measured on them."""

import csv
from pathlib import Path

import numpy as np


def rows(name):
    with Path(__file__).with_name(f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def texts(name):
    return [row["text"] for row in rows(name)]


def labelled(name, taxonomy, column="label"):
    return [(row["text"], taxonomy.find(row[column])) for row in rows(name) if row[column]]


def top_levels(model, texts):
    """The published top-level category of each text, or -1."""
    scores, tops = model.score(texts), np.array([lineage[0] for lineage in model.taxonomy.lineages])
    return np.where(scores.levels > 0, tops[scores.leaves[:, 0]], -1)


def changed_by_boilerplate(model, incidents):
    """For each disclaimer, signature and footer, the share of incidents whose top level it changes."""
    bare = top_levels(model, incidents)
    followed = ([f"{incident}\n\n{boilerplate}" for incident in incidents] for boilerplate in texts("boilerplate"))
    return np.array([np.mean(top_levels(model, some) != bare) for some in followed])
