"""Behaviour of the default method. Its accuracy is measured in benchmarks/, never on the sample."""

from dataclasses import replace
from string import ascii_lowercase

import numpy as np
import pytest
from scipy.sparse import csr_array

from model_builder.build import build
from model_builder.features import embeddings
from model_builder.features.categories import Categories
from model_builder.features.cleaning import clean_corpus
from model_builder.features.encoder import Encoder
from model_builder.settings import CleaningSettings, Resources
from model_builder.student.calibration import SCALE_BOUNDS, fit_calibrated, fit_scale
from model_builder.student.linear import Linear
from model_builder.supervision.priors import typicality
from risktag import InputError
from risktag.messages import text_hash
from risktag.taxonomy import Category, Taxonomy

RISKS = Taxonomy(
    [
        Category(("Fraud", "Card fraud")),
        Category(("Fraud", "Bribery")),
        Category(("Disaster", "Flood")),
        Category(("Disaster", "Fire")),
        Category(("System outage",)),
    ]
)
MATCH_REPORT = "The striker scored twice in the second half as the champions won the derby before a home crowd. "


def best(model, text):
    return " > ".join(step.name for step in model.classify([text])[0].candidates[0].path)


def changed(name, **fields):
    return Taxonomy(replace(category, **fields) if category.name == name else category for category in RISKS)


@pytest.fixture(scope="module")
def cold():
    return build(RISKS, [])


def test_names_alone_reach_words_that_no_text_had(cold):
    assert best(cold, "The blaze gutted the building") == "Disaster > Fire"
    assert best(cold, "Our servers crashed") == "System outage"


def test_keywords_of_a_parent_reach_its_children(cold):
    text = "A zorblat was reported"
    model = build(changed("Disaster", keywords=("zorblat",)), [])
    disaster = RISKS.find("Disaster")
    assert model.probabilities([text])[0, disaster] > 0.8 > cold.probabilities([text])[0, disaster]


def test_not_keyword_pushes_a_category_away(cold):
    text = "A flood of requests crashed the website"
    model = build(changed("Disaster", not_keywords=("requests",)), [])
    disaster = RISKS.find("Disaster")
    assert model.probabilities([text])[0, disaster] < cold.probabilities([text])[0, disaster] / 5


def test_labels_teach_house_words_and_leave_other_categories_reachable(sample_texts):
    labels = [(f"Project Heron {verb} again", RISKS.find("Bribery")) for verb in ("came up", "was raised", "surfaced")]
    labels += [(f"Code Kestrel was {verb}", RISKS.find("Disaster")) for verb in ("declared", "called")]
    model = build(RISKS, sample_texts, labels=labels)
    assert best(model, "Heron") == "Fraud > Bribery"
    assert best(model, "Kestrel").startswith("Disaster")
    assert best(model, "The servers crashed and the system was down") == "System outage"
    assert not model.manifest.calibrated
    assert text_hash(labels[0][0]) in model.manifest.labelled_texts


def test_leaf_that_is_most_like_its_parent_is_the_typical_one():
    paths = [("Fraud", "Expenses"), ("Fraud", "Scams and deception"), ("Flood",), ("Fire",)]
    unusual, usual, *top_level = typicality(Categories(Taxonomy(map(Category, paths)), Encoder(Resources().encoder), 0))
    assert usual == pytest.approx(-unusual) and usual > 0.05
    assert top_level == [0, 0]


def test_enough_labels_calibrate_the_scores(model, sample_texts):
    labels = list(zip(sample_texts[:60], model.score(sample_texts[:60]).leaves[:, 0].tolist(), strict=True))
    assert build(model.taxonomy, sample_texts, labels=labels).manifest.calibrated
    assert not model.manifest.calibrated


def test_calibration_finds_the_scale_at_which_scores_match_the_hit_rate():
    right = np.repeat(np.eye(2), [80, 20], axis=0)
    assert fit_scale(np.tile([3.0, 0], (100, 1)), [right]) == pytest.approx(np.log(80 / 20) / 3, abs=1e-3)


def test_model_that_only_memorises_its_labels_has_its_scores_flattened():
    right = np.tile(np.eye(2, dtype=np.float32), (30, 1))

    def memorise(used):
        weights = np.tile(np.float32([8, 0, 0]), (60, 1))  # Sure of the first leaf, which is right half of the time.
        weights[used, :2] = 8 * right[used]
        return Linear(weights, np.zeros(3, np.float32))

    calibrated = fit_calibrated(memorise, csr_array(np.eye(60)), [right], seed=0)
    assert calibrated.weights[:, :2] == pytest.approx(8 * right * SCALE_BOUNDS[0], abs=0.01)


def test_other_subjects_abstain(model):
    [result] = model.classify([MATCH_REPORT])
    assert (result.status, result.reason) == ("abstained", "off_topic")


def test_kind_of_incident_that_the_corpus_lacked_is_on_topic(model, sample_texts):
    frauds = [text for text in sample_texts if "fraud" in best(model, text).split(">")[0].lower()]
    [result] = build(model.taxonomy, frauds).classify(["An earthquake and floods destroyed two branch buildings."])
    assert result.reason != "off_topic"
    assert result.candidates[0].path[0].name == "Damage to physical assets"


def test_point_at_the_end_of_a_long_story_decides(model):
    point = "Hackers used ransomware and malware to encrypt the bank's servers, and demanded a ransom."
    [result] = model.classify([MATCH_REPORT * 110 + point])
    assert result.path and best(model, MATCH_REPORT * 110 + point) == best(model, point)


def test_teacher_reads_all_of_a_text_that_the_encoder_has_no_budget_for(sample_texts, monkeypatch):
    monkeypatch.setattr(embeddings, "WORD_BUDGET", 3_000)
    opening, encoder = "The committee met to go through the agenda. " * 30, Encoder(Resources().encoder)
    texts = [
        opening + ending * 30 for ending in ("A fire burnt the office. ", "Hackers stole passwords. ")
    ] + sample_texts
    corpus = clean_corpus(texts, RISKS, CleaningSettings(), general=True)
    embedded = embeddings.embed_texts(
        encoder, corpus, len(texts), embeddings.embed_terms(encoder, corpus, RISKS), seed=0
    )
    assert (embedded[:2] @ encoder.embed(["fire", "hackers"], "").T).argmax(axis=0).tolist() == [0, 1]


@pytest.mark.parametrize(
    "corpus",
    [
        ["", " "],
        ["?!"] * 40,
        ["The same flood again."] * 40,
        [f"flood {a}{b}x" for a in "bcdfghj" for b in "klmnpq"],
        ["flood \ud800"],
    ],
)
def test_degenerate_corpus_still_builds(corpus):
    assert best(build(RISKS, corpus), "A bribe was paid, a case of bribery") == "Fraud > Bribery"


def test_taxonomy_of_one_category_builds(sample_texts):
    assert best(build(Taxonomy([Category(("Fraud",))]), sample_texts), "fraud") == "Fraud"


def test_labels_alone_are_enough(sample_texts):
    model = build(RISKS, [], labels=[(text, RISKS.find("Flood")) for text in sample_texts[:35]])
    assert best(model, sample_texts[0]) == "Disaster > Flood"


def test_abbreviation_in_a_name_seeds_its_dictionary():
    model = build(Taxonomy([Category(("IT",)), Category(("Fraud",))]), [])
    assert [entry.term for entry in model.dictionaries["IT"]] == ["inform", "technolog"]


HERON = [f"Project Heron {verb} again" for verb in ("came up", "was raised", "surfaced")]


def test_examples_teach_wording_and_never_calibrate():
    bribery = RISKS.find("Bribery")
    examples = [(f"{text}, said office {letter}", bribery) for text in HERON for letter in ascii_lowercase]
    model = build(RISKS, [], examples=examples)
    assert best(model, "Heron") == "Fraud > Bribery"
    assert best(model, "The computers went offline") == "System outage"  # Though it has no example against 78.
    assert (model.manifest.calibrated, model.manifest.examples, model.manifest.labelled_texts) == (False, 78, [])


def test_examples_in_the_taxonomy_are_learnt_and_not_stored(tmp_path):
    model = build(changed("Bribery", examples=tuple(HERON)), [])
    model.save(tmp_path / "model")
    assert best(model, "Heron") == "Fraud > Bribery"
    assert not any(HERON[0].encode() in path.read_bytes() for path in (tmp_path / "model").iterdir())


def test_labels_of_none_teach_what_is_no_incident(sample_texts):
    drills = [f"The {n} fire drill and evacuation exercise was completed as planned" for n in ("first", "next")]
    incidents = [("A fire gutted the branch", RISKS.find("Fire")), ("Servers were down", RISKS.find("System outage"))]
    model = build(RISKS, sample_texts, labels=[*incidents, *((text, None) for text in drills)])
    drill, fire = model.classify(["A fire drill and evacuation exercise was completed", "A fire destroyed the office"])
    assert (drill.reason, fire.path[-1].name) == ("off_topic", "Fire")


def test_examples_of_none_alone_are_refused():
    with pytest.raises(InputError, match='Every example is "none"'):
        build(RISKS, [], examples=[("Profits rose", None)])


def test_copies_in_the_corpus_count_once(sample_texts):
    copies = [f"Ticket {number}: the payments server was down." for number in range(3000)]
    once, often = (build(RISKS, [*sample_texts, *some]) for some in (copies[:1], copies))
    assert (once.probabilities(sample_texts) == often.probabilities(sample_texts)).all()


def test_labels_that_stop_at_the_top_calibrate_only_it_and_a_language_models_none(sample_texts):
    labels = [(text, RISKS.find("Fraud" if n % 2 else "Disaster")) for n, text in enumerate(sample_texts[:60])]
    assert build(RISKS, [], labels=labels).manifest.calibrated_levels == 1
    manifest = build(RISKS, [], labels=labels, labelled_by_model=dict.fromkeys(sample_texts[:20], "big")).manifest
    assert (manifest.calibrated, manifest.label_counts) == (False, {"big": 20, "people": 40})
