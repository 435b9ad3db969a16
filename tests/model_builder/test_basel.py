"""The built-in Basel model with no corpus: floors on held-out texts, and how it reads."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import held_out
from model_builder.build import build
from model_builder.evaluation.f1 import f1_by_level
from model_builder.inputs import read_examples
from risktag.files import read_taxonomy

BASEL = read_taxonomy("basel")
OUTAGE = "The mobile app was down for three hours after a failed upgrade."


@pytest.fixture(scope="module")
def basel():
    return build(BASEL, [], examples=read_examples(["basel"], BASEL))


def top(model, text):
    path = model.classify([text])[0].path
    return path[0].code if path else None


@pytest.mark.parametrize(("name", "floors"), [("register", [91, 89, 83]), ("newswire", [94, 93, 90])])
def test_held_out_incidents_reach_their_floors(basel, name, floors):
    texts, gold = zip(*held_out.labelled(name, BASEL), strict=True)
    scores = basel.score(texts)
    levels = f1_by_level(BASEL, gold, scores.leaves[:, 0])
    assert all(100 * level.weighted >= floor for level, floor in zip(levels, floors, strict=True)), levels
    assert scores.off_topic.mean() <= 0.04
    assert not scores.foreign.any()
    assert not basel.manifest.calibrated


def test_ordinary_financial_news_gets_no_label(basel):
    assert (basel.score(held_out.texts("none")).levels > 0).mean() <= 0.15
    assert basel.classify(["The bank appointed a new chief executive"])[0].reason == "off_topic"


def test_other_languages_get_no_label(basel):
    assert basel.score(held_out.texts("other-languages")).foreign.mean() >= 0.85
    for result in basel.classify(["Fraude par phishing sur le compte d'un client", "銀行のシステム障害"]):
        assert (result.status, result.reason, result.path) == ("abstained", "unsupported_language", [])


def test_footer_in_another_language_leaves_an_english_text_alone(basel):
    footer = "Diese Nachricht ist vertraulich und nur für den Empfänger bestimmt. " * 5
    assert basel.classify([f"{OUTAGE}\n\n{footer}"])[0].reason != "unsupported_language"


def test_unseen_boilerplate_seldom_changes_the_top_level(basel):
    assert held_out.changed_by_boilerplate(basel, held_out.texts("register")).mean() <= 0.05


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Armed hold up at branch", "ET2"),
        ("dup SWIFT pmt", "ET7"),
        ("altered chq paid", "ET2"),
        (f"{OUTAGE}\n\nKind regards\nDuty Officer\nFraud and Anti-Money Laundering Team\nExample Bank plc", "ET6"),
        ("Not a cyber attack: a flood closed the data centre", "ET5"),
        ("Injuries: none. Fraud suspected: No. Data breach: No. A payment was sent twice by mistake.", "ET7"),
        ("Customer was tricked by a caller posing as a bank employee", "ET2"),
        ("The firm did not report its transactions to the regulator", "ET7"),
    ],
)
def test_top_level(basel, text, code):
    assert top(basel, text) == code


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("No customer data was stolen in the outage", "No in the outage"),
        ("It wasn't hacked or sabotaged, it crashed", "It wasn't it crashed"),
        ("Arson was ruled out. A heater failed", "out. A heater failed"),
        ("Fraud: No\nFlood: Yes", "No\nFlood: Yes"),
        ("The bank did not report the fraud", "The bank did not report the fraud"),
        ("No consent was given", "No consent was given"),
        ("Fraud. No one noticed", "Fraud. No one noticed"),
    ],
)
def test_only_denied_events_are_ignored(basel, text, read):
    assert basel.cleaner.without_ignored(text) == read


def test_names_are_not_evidence(basel):
    one, other = basel.classify([f"{name} stole cash from the vault" for name in ("Kevin Madoff", "Priya Goldberg")])
    assert one.candidates == other.candidates
    assert set(one.evidence) <= {"stole cash", "stole", "cash", "vault"}


PIECES = ["no", "not a", "fraud", "ruled out", ":", ".", "\n", "\n\n", "Kind regards", "Head", "le", "é", "銀", "flood"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map(" ".join))
def test_any_mix_of_cues_gives_one_result_whatever_the_batch(basel, text):
    [alone], (_, among) = basel.classify([text], ["1"]), basel.classify([OUTAGE * 9 + " not a", text])
    assert alone == among
    assert all(words in text for words in alone.evidence)
