"""The compiled path against sums done by hand, on a model small enough for that."""

import numpy as np
import pytest
from scipy.special import softmax

from model_builder.export import make_weights
from risktag import Model
from risktag.artifact.manifest import Manifest
from risktag.artifact.serialization import Parts, pack
from risktag.inference.scorer import Rules
from risktag.taxonomy import Category, Taxonomy
from risktag.text.cleaner import Cleaner

TAXONOMY = Taxonomy([Category(("Fraud", "Cards")), Category(("Fraud", "Cheques")), Category(("Outage",))])
TERMS = {  # Logits for Cards, Cheques, Outage and "no incident", then topicality.
    "card": (6, 0, 0, 0, 2),
    "cheque": (0, 6, 0, 0, 2),
    "football": (0, 0, 1, 0, -3),
    "fraud": (2, 2, 0, 0, 2),
    "server": (0, 0, 6, 0, 2),
    "vague": (0, 0, 0, 0, 0),
    "profit": (0, 0, 0, 20, 2),
}


def tiny_model(categories=None, min_score=0.5, lead_emphasis=0.0):
    cleaner = Cleaner.from_forms({"the": [], **{term: [term] for term in TERMS}})
    rows = np.array([TERMS[term] for term in cleaner.vocabulary], np.float32)
    weights = make_weights(np.ones(len(rows)), rows[:, 4], rows[:, :4], np.array([0, 0, 0, -4]), categories)
    rules = Rules(min_score, -0.5, categories is not None, lead_emphasis)
    manifest = Manifest(method="", settings={}, seed=0, calibrated=False, corpus_size=0, inputs={}, libraries={})
    return Model(manifest, pack(Parts(TAXONOMY, cleaner, weights, rules), {}))


def one(text, **settings):
    return tiny_model(**settings).classify([text])[0]


def names(path):
    return [step.name for step in path]


def test_scores_are_the_softmax_of_the_unit_term_vector_summed_up_the_tree():
    # Counts of 4 and 1 are damped to 2 and 1, a vector of length √5.
    cards, cheques, outage = softmax((2 * np.array([2, 2, 0]) + np.array([0, 0, 6])) / 5**0.5)
    [found] = tiny_model().probabilities(["fraud Fraud the FRAUD server fraud"])
    assert found == pytest.approx([cards + cheques, cards, cheques, outage], abs=1e-4)


def test_unfolded_categories_are_compared_by_cosine():
    categories = np.array([[3, 0, 0, 0], [0, 3, 0, 0], [0, 0, 3, 0], [0, 0, 0, 0]])
    projected = np.array([8, 2, 0, 0])
    expected = softmax(categories[:3] @ projected / np.linalg.norm(projected))
    assert tiny_model(categories).probabilities(["card fraud"])[0, 1:] == pytest.approx(expected, abs=1e-4)


def test_opening_terms_weigh_more():
    weights = np.array([1 + 2, 1 + 2 / 1.1])
    expected = softmax(np.array([6, 6, 0]) * [*weights / np.linalg.norm(weights), 0])
    assert tiny_model(lead_emphasis=2.0).probabilities(["card cheque"])[0, 1:] == pytest.approx(expected, abs=1e-4)


def test_markup_is_stripped_by_every_call():
    assert (tiny_model().probabilities(["<p class='server'>card</p>"]) == tiny_model().probabilities(["card"])).all()


def test_sure_text_is_labelled_to_a_leaf_with_the_other_paths_behind_it():
    result = one("card")
    assert (result.status, result.reason, names(result.path)) == ("labelled", None, ["Fraud", "Cards"])
    assert [names(c.path) for c in result.candidates] == [["Fraud", "Cards"], ["Fraud", "Cheques"], ["Outage"]]


def test_path_stops_at_the_parent_when_the_children_tie():
    result = one("fraud")
    assert (result.status, result.reason, names(result.path)) == ("partial", "low_confidence", ["Fraud"])


def test_doubt_at_the_top_level_abstains_but_keeps_the_candidates():
    result = one("vague", min_score=0.7)
    assert (result.status, result.reason, result.path, len(result.candidates)) == ("abstained", "low_confidence", [], 3)


@pytest.mark.parametrize("text", ["", "  ", "the", "2024"])
def test_text_with_no_known_term_is_unusable(text):
    result = one(text)
    assert (result.status, result.reason, result.candidates, result.evidence) == ("abstained", "no_usable_text", [], [])


@pytest.mark.parametrize("text", ["football football card", "card profit"])
def test_other_subjects_and_non_incidents_are_off_topic(text):
    result = one(text)
    assert (result.status, result.reason, result.path) == ("abstained", "off_topic", [])
    assert result.candidates


def test_long_text_is_scored_by_its_on_topic_stretch_wherever_that_is():
    point, filler = "card fraud " * 6, "football " * 500
    expected = one(point).candidates
    for text in (point + filler, filler + point + filler, filler + point):
        assert (one(text).status, one(text).candidates) == ("labelled", expected)


def test_evidence_is_the_strongest_words_as_written():
    assert one("A vague FRAUD by Cárd, not a server").evidence == ["Cárd", "FRAUD"]


def test_numbers_do_not_count_as_unknown_words():
    labelled = tiny_model().label(["card 2024 zzz the", "qqq"])
    assert (labelled.words, labelled.unknown_words) == (5, 2)
