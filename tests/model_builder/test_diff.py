from types import SimpleNamespace

import numpy as np
from typer.testing import CliRunner

from model_builder.evaluation.diff import KINDS, compare, compare_taxonomies
from risktag import Model
from risktag.fields import Incident
from risktag.files import SAMPLE
from risktag.taxonomy import Category, Taxonomy
from risktag_ui.cli.app import app


def publishing(codes, *answers):
    """A model whose categories have one letter for each level, and which gives these paths in turn."""
    taxonomy = Taxonomy(Category(tuple(path), code) for path, code in codes.items())
    leaves = np.array([[taxonomy.find(list(path)) if path else -1] for path in answers])
    scores = SimpleNamespace(leaves=leaves, levels=np.array(list(map(len, answers))))
    return SimpleNamespace(taxonomy=taxonomy, score=lambda texts: scores)


def incidents(count):
    return [Incident(str(i), "text", {}) for i in range(count)]


def test_each_incident_is_counted_under_one_kind_of_change():
    codes = {"Ax": "", "Ay": "", "B": ""}
    old, new = publishing(codes, "Ax", "Ax", "Ax", "", "Ay"), publishing(codes, "Ax", "B", "Ay", "A", "A")
    changes = compare(old, new, incidents(5))
    assert changes.kinds == dict.fromkeys(KINDS, 1)
    assert changes.examples[("A", "x"), ("B",)] == [("1", "text")]


def test_renaming_or_renumbering_a_category_moves_nothing():
    old = publishing({"A": "1", "B": "2", "C": "3"}, "A", "B", "C")
    new = publishing({"Z": "1", "B": "3", "C": "2"}, "Z", "B", "C")
    assert not compare(old, new, incidents(3)).moves
    recoded = {("B",): ("2", "3"), ("C",): ("3", "2")}
    assert compare_taxonomies(old.taxonomy, new.taxonomy) == ([], [], {("A",): ("Z",)}, recoded)
    assert not any(compare_taxonomies(old.taxonomy, old.taxonomy))


def test_command_counts_what_the_two_models_publish(model, model_path, other_model_path, sample_texts):
    old, new = (
        [[s.code for s in r.path] for r in m.classify(sample_texts)] for m in (model, Model.load(other_model_path))
    )
    arguments = ["diff", str(model_path), str(other_model_path), str(SAMPLE), "-n", "999"]
    output = CliRunner().invoke(app, arguments).stdout
    assert f"{sum(map(list.__ne__, old, new))} of {len(old)} incidents change category" in output
    assert "from Damage to physical assets" in output
    assert "The taxonomies differ" in output
    assert "synthetic-" in output
