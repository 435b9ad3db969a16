"""Which results get a second opinion, and what it makes of them."""

import asyncio
from copy import deepcopy

import pytest

from risktag.llm.client import Client
from risktag.llm.endpoint import Endpoint
from risktag.llm.opinion import Answer, apply_opinion, wants_opinion
from risktag.llm.second_opinion import SecondOpinion
from risktag.messages import Result
from tests.services.language_model import replaying


def result(score=0.4, **changes):
    path = [{"code": "F", "name": "Fraud", "score": 1.0}, {"code": "F2", "name": "Cheques", "score": score}]
    return {
        "id": "1",
        "status": "labelled",
        "path": path,
        "candidates": [{"path": path}],
        "reason": None,
        "evidence": ["cheque"],
        "model": "abc",
        "text_hash": "0",
        "decided_by": "model",
        **changes,
    }


def abstained(reason, **changes):
    return result(0.9, status="abstained", path=[], reason=reason, **changes)


@pytest.mark.parametrize(
    ("given", "text", "below", "wanted"),
    [
        (result(0.49), "Text", 0.5, True),
        (result(0.5), "Text", 0.5, False),
        (result(1.0), "Text", 1, True),
        (abstained("off_topic"), "Text", 0.5, True),
        (abstained("off_topic"), "Text", 0, False),
        (abstained("no_usable_text", candidates=[]), "Xyzzy", 0.5, True),
        (abstained("no_usable_text", candidates=[]), " - 12", 1, False),
        (abstained("unsupported_language", candidates=[]), "银行系统故障", 0, True),
        (result(decided_by="person"), "Text", 1, False),
        (result(decided_by="llm"), "Text", 1, False),
    ],
)
def test_which_results_are_asked_about(given, text, below, wanted):
    assert wants_opinion(given, text, below) is wanted


@pytest.mark.parametrize(
    ("code", "status", "names", "reason"),
    [
        ("F1", "labelled", ["Fraud", "Cards"], None),
        ("F", "partial", ["Fraud"], "low_confidence"),
        (None, "abstained", [], "off_topic"),
    ],
)
def test_opinion_decides_and_keeps_what_it_overruled(taxonomy, code, status, names, reason):
    before = result()
    untouched = deepcopy(before)
    after = apply_opinion(before, Answer("large", code, "Because."), taxonomy)
    assert before == untouched
    assert Result.model_validate(after).decided_by == "llm"
    assert (after["status"], after["reason"]) == (status, reason)
    assert [(step["name"], step["score"]) for step in after["path"]] == [(name, 1) for name in names]
    assert (after["candidates"], after["evidence"]) == (before["candidates"], before["evidence"])
    overruled = {"status": "labelled", "path": before["path"], "reason": None}
    assert after["opinion"] == {"model": "large", "why": "Because.", "overruled": overruled}
    assert apply_opinion(after, Answer("other", "O", ""), taxonomy)["opinion"]["overruled"] == overruled


def test_opinion_yields_to_a_person_and_to_a_changed_taxonomy(taxonomy):
    corrected = result(status="corrected", decided_by="person")
    assert apply_opinion(corrected, Answer("large", "O", ""), taxonomy) == corrected
    assert apply_opinion(result(), Answer("large", "gone", ""), taxonomy) == result()


@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_only_doubtful_texts_are_sent_and_a_refusal_changes_nothing(server, taxonomy, one_at_a_time):
    server.respond = replaying({"Doubtful": "Outage"})
    client = Client(Endpoint(server.url, "stand-in"))
    opinion = SecondOpinion(client, taxonomy)
    results, texts = [result(0.9), result(0.2), result(0.1)], ["Sure", "Doubtful", "Refused"]

    async def revise_each():
        revised = [await opinion.revise(*pair) for pair in zip(results, texts, strict=True)]
        await client.close()
        return revised

    sure, doubtful, refused = asyncio.run(revise_each()) if one_at_a_time else opinion.revise_all(results, texts)
    assert (sure, refused) == (results[0], results[2])
    assert doubtful["path"] == [{"code": "O", "name": "Outage", "score": 1}]
    assert {request.incident for request in server.requests} == {"Doubtful", "Refused"}
    assert opinion.unanswered == {"the language model refused": 1}
