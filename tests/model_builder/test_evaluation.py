from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from model_builder.evaluation import evaluate, f1_by_level
from model_builder.evaluation.acceptance import find_acceptance
from model_builder.evaluation.challenger import Challenger
from model_builder.evaluation.f1 import Confusion
from model_builder.evaluation.figures import Amounts, Bin, Coverage, Mistake, Pair, Screening
from model_builder.evaluation.measure import Criteria, calibrate
from model_builder.evaluation.sketches import near_copies, sketch
from risktag import InputError
from risktag.artifact.manifest import Manifest
from risktag.files import Label
from risktag.inference.scorer import allocate_scores
from risktag.messages import text_hash
from risktag.taxonomy import Category, Taxonomy

TAXONOMY = Taxonomy(Category(tuple(path)) for path in ("Ax", "Ay", "Bx", "C"))
A, AX, AY, B, BX, C = range(6)
# For each text: its gold category, its candidates, the best one's scores, and the levels published.
CASES = {
    "right": (AX, [AX, AY, BX], [0.95, 0.85], 2),
    "right parent": (AY, [AX, AY, C], [0.75, 0.35], 1),
    "wrong": (B, [AX, AY, BX], [0.35, 0.25], 0),
    "unknown words": (BX, [-1, -1, -1], [0, 0], 0),
}
OFF_TOPIC = {"weather": (None, [C, AX, AY], [0.9, 0.9], 0)}


def scripted_model(learnt=(), **manifest_fields):
    """It answers a text by its case, whatever digits follow."""

    def score(texts):
        cases = [text.rstrip(" 0123456789") for text in texts]
        _, leaves, scores, levels = map(np.array, zip(*map((CASES | OFF_TOPIC).get, cases), strict=True))
        off_topic = np.isin(cases, list(OFF_TOPIC))
        return allocate_scores(len(texts), 2, 0)._replace(
            leaves=leaves, scores=scores[:, None], levels=levels, off_topic=off_topic
        )

    fields = {"labelled_texts": list(map(text_hash, learnt)), "labelled_sketches": list(map(sketch, learnt))}
    manifest = Manifest.model_construct(**{"calibrated": False, "corpus_size": 0} | fields | manifest_fields)
    return SimpleNamespace(id="m", taxonomy=TAXONOMY, manifest=manifest, score=score)


def labelled(case, category, count):
    return [Label(f"{case} {category} {i}", f"{case} {category or 0}{i}", category, "") for i in range(count)]


LABELS = [Label(text, text, case[0], "gold.csv, row 2") for text, case in CASES.items()]
MOSTLY_RIGHT = labelled("right", AX, 180) + labelled("wrong", BX, 20)


def test_averages_equal_scikit_learns():
    gold, predicted = np.random.default_rng(1).integers([[0], [3]], [[12], [15]], (2, 200))
    expected = [
        precision_recall_fscore_support(gold, predicted, average=average, zero_division=0)[:3]
        for average in ("weighted", "macro")
    ]
    assert Confusion.of(gold, predicted).averages() == pytest.approx(np.array(expected))


def test_a_class_is_its_whole_path_and_a_level_counts_the_labels_that_reach_it():
    first, second = f1_by_level(TAXONOMY, gold=[AX, AX, BX, A], predicted=[AX, BX, C, AY])
    assert first == pytest.approx((3 * 0.8 / 4, 0.8 / 3))  # A: 2 right, 2 chosen, 3 gold. B and C score nothing.
    assert second == pytest.approx((2 * (2 / 3) / 3, (2 / 3) / 2))  # Bx is not right for Ax, though both are "x".


def test_interval_of_accuracy_is_the_binomial_one():
    confusion = Confusion.of(np.zeros(400, int), np.repeat([0, 1], [320, 80]))
    assert confusion.margins()[0, 1] == pytest.approx(1.96 * (0.8 * 0.2 / 400) ** 0.5, rel=0.1)


def test_calibration_error_weighs_each_bin_by_its_texts():
    error, bins = calibrate(np.array([1.0, 0.9, 0.95, 0.2]), np.array([True, True, False, True]))
    assert bins == [Bin(1, 0.2, 1), Bin(3, pytest.approx(0.95), pytest.approx(2 / 3))]
    assert error == pytest.approx((0.8 + 3 * (0.95 - 2 / 3)) / 4)


def test_figures_of_a_small_case_worked_by_hand():
    evaluation = evaluate(scripted_model(), LABELS)
    first, second = evaluation.levels
    assert (first.texts, first.accuracy, first.top_3_accuracy) == (4, 2 / 4, 3 / 4)
    assert (second.texts, second.accuracy, second.top_3_accuracy) == (3, 1 / 3, 2 / 3)
    assert (first.published, second.published) == (Coverage(2 / 4, 1), Coverage(1 / 3, 1))
    assert (first.coverage["0.3"], first.coverage["0.8"]) == (Coverage(3 / 4, 2 / 3), Coverage(1 / 4, 1))
    assert second.coverage["0.9"] == Coverage(0, None)
    assert first.confusions == [Pair("B", "(no category)", 1), Pair("B", "A", 1)]
    assert [(c.path, c.gold, c.chosen, c.f1) for c in first.categories] == [("A", 2, 3, 0.8), ("B", 2, 0, 0)]
    assert evaluation.never_chosen == ["A > y", "B", "B > x", "C"]


def test_texts_that_the_model_learnt_from_are_left_out():
    evaluation = evaluate(scripted_model(learnt=["right"]), LABELS)
    assert (evaluation.texts, evaluation.left_out, evaluation.levels[1].accuracy) == (3, 1, 0)
    with pytest.raises(InputError, match="learnt from every one"):
        evaluate(scripted_model(learnt=CASES), LABELS)


def test_gold_label_without_a_text_is_an_error_with_its_row():
    with pytest.raises(InputError, match="row 2: the label has no text"):
        evaluate(scripted_model(), [LABELS[0]._replace(text=None)])


def test_training_text_with_a_year_appended_is_left_out():
    evaluation = evaluate(
        scripted_model(learnt=["right parent"]), [LABELS[0], LABELS[1]._replace(text="right parent 2026")]
    )
    assert (evaluation.texts, evaluation.left_out, evaluation.sample.near_copies) == (1, 1, 1)


def test_sketches_find_edited_copies_and_no_other_text(sample_texts):
    learnt = [text for text in sample_texts[:100] if len(text.split()) > 5]
    sketches = list(map(sketch, learnt))
    assert all(near_copies([f"{text.upper()} Closed, 5/1/2026." for text in learnt], sketches))
    assert not any(near_copies([*sample_texts[100:], "", "2026"], sketches))


def test_sketch_stays_as_models_have_stored_it():
    assert text_hash(sketch("A teller stole cash from the vault.")) == "256b38675da1d2e0"


def test_gold_texts_in_the_corpus_are_counted_and_an_old_model_says_that_it_cannot_tell():
    evaluation = evaluate(scripted_model(corpus_size=1, corpus_texts=[text_hash("wrong")]), LABELS)
    assert "1 gold texts were in the model's corpus" in " ".join(evaluation.limits)
    assert evaluate(scripted_model(corpus_size=1), LABELS).sample.in_corpus is None


@pytest.mark.parametrize(("depth", "by_level"), [(1, [True, False]), (2, [True, True]), (None, [True, None])])
def test_only_the_levels_that_labels_reached_are_calibrated(depth, by_level):
    evaluation = evaluate(scripted_model(calibrated=True, calibrated_levels=depth), LABELS)
    assert [level.calibrated for level in evaluation.levels] == by_level
    assert evaluation.calibrated == (depth != 1)


@pytest.mark.parametrize(
    "copied", [labelled("wrong", AX, 12), labelled("right parent", A, 12), labelled("right", AX, 100)]
)
def test_labels_that_repeat_the_models_doubtful_answers_are_refused(copied):
    with pytest.raises(InputError, match="look like its own output"):
        evaluate(scripted_model(), labelled("right", AX, 30) + copied)


def test_small_copy_is_known_by_stopping_just_where_the_model_did():
    with pytest.raises(InputError, match="look like its own output"):
        evaluate(scripted_model(), labelled("right", AX, 20) + labelled("right parent", A, 1))
    assert evaluate(scripted_model(), labelled("right", AX, 20) + labelled("right", A, 1)).levels


def test_few_right_answers_are_measured_with_a_wide_interval():
    f1 = evaluate(scripted_model(), labelled("right", AX, 5)).levels[0].weighted.f1
    assert (f1.value, f1.low) == (1, pytest.approx(5 / (5 + 1.96**2), abs=0.001))


def test_text_that_is_no_incident_is_right_only_when_called_off_topic():
    labels = labelled("weather", None, 3) + labelled("right", None, 1) + labelled("weather", C, 1) + LABELS[:1]
    evaluation = evaluate(scripted_model(), labels)
    assert evaluation.screening == Screening(4, non_incidents_labelled=1 / 4, incidents_refused=1 / 2)
    assert evaluation.levels[0].accuracy == 4 / 6
    assert [(m.gold, m.chosen) for m in evaluation.misclassified] == [("none", "A > x"), ("C", "none")]


def test_chosen_texts_are_left_out_of_a_random_sample():
    labels = [LABELS[0]._replace(queue="audit"), LABELS[2]._replace(queue="random")]
    evaluation = evaluate(scripted_model(), labels)
    assert (evaluation.texts, evaluation.sample.chosen_left_out, evaluation.levels[0].accuracy) == (1, 1, 0)


@pytest.mark.parametrize(
    ("mark", "change", "outcome"),
    [
        (0.7, {}, "pass"),
        (0.84, {}, "inconclusive"),  # Weighted F1 is 0.9 * 18 / 19, or 0.853.
        (0.86, {}, "fail"),
        (0.7, {"queue": "amount"}, "inconclusive"),
        (0.7, {"labelled_by_model": "some-llm"}, "inconclusive"),
    ],
)
def test_pass_needs_the_whole_interval_on_a_fair_sample_that_people_labelled(mark, change, outcome):
    evaluation = evaluate(
        scripted_model(), [each._replace(**change) for each in MOSTLY_RIGHT], criteria=Criteria([mark])
    )
    assert (evaluation.levels[0].pass_mark.outcome, evaluation.passed) == (outcome, outcome == "pass")


def test_errors_weigh_their_absolute_amount():
    evaluation = evaluate(scripted_model(), LABELS, amounts=[60, 10, -30, None])
    assert evaluation.levels[0].amounts == Amounts(total=100, misclassified=30, accuracy=0.7)
    assert evaluation.misclassified[:2] == [
        Mistake("wrong", 1, "B", "A > x", -30),
        Mistake("right parent", 2, "A > y", "A > x", 10),
    ]


def test_interval_against_a_challenger_is_paired():
    same = Challenger("same", {label.id: AX for label in MOSTLY_RIGHT})
    difference = evaluate(scripted_model(), MOSTLY_RIGHT, challenger=same).levels[0].against.difference
    assert (difference.low, difference.high) == (0, 0)
    perfect = Challenger("perfect", {label.id: label.category for label in MOSTLY_RIGHT[10:]})
    against = evaluate(scripted_model(), MOSTLY_RIGHT, challenger=perfect).levels[0].against
    assert (against.texts, against.challenger_f1) == (190, 1)
    assert against.difference.high < 0
    with pytest.raises(InputError, match="Its ids must be"):
        evaluate(scripted_model(), LABELS, challenger=same)


def test_accepted_results_reach_the_precision_in_nearly_all_samples():
    random, thresholds = np.random.default_rng(0), []
    for _ in range(100):
        scores = random.uniform(size=1000)  # A result is right as often as its score says.
        found = find_acceptance(scores, random.uniform(size=1000) < scores, np.ones(1000, bool), 0.8)
        thresholds.append(found.score)
    assert np.mean(np.array(thresholds) >= 0.6) >= 0.95  # The true precision above t is (1 + t) / 2.
    assert np.median(thresholds) < 0.8
    assert find_acceptance(np.ones(10), np.ones(10, bool), np.ones(10, bool), 0.8) is None
