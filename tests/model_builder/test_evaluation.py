from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from model_builder.evaluation import evaluate, f1_by_level
from model_builder.evaluation.f1 import Confusion
from model_builder.evaluation.measure import Bin, Coverage, Pair, calibrate
from risktag import InputError
from risktag.files import Label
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


def scripted_model(learnt=()):
    def score(texts):
        _, leaves, scores, levels = map(np.array, zip(*map(CASES.get, texts), strict=True))
        return SimpleNamespace(leaves=leaves, scores=scores[:, None], levels=levels)

    manifest = SimpleNamespace(labelled_texts=list(map(text_hash, learnt)), calibrated=False)
    return SimpleNamespace(id="m", taxonomy=TAXONOMY, manifest=manifest, score=score)


LABELS = [Label("", text, case[0], "gold.csv, row 2") for text, case in CASES.items()]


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
