"""What is sent, to whom, and what becomes of each kind of failure."""

import asyncio
import shutil
import threading
import time
from pathlib import Path

import pytest

from risktag.errors import InputError
from risktag.llm.endpoint import Endpoint
from risktag.llm.errors import EndpointError, NoAnswerError
from risktag.llm.opinion import Answer
from tests.services.language_model import HANG_UP, Reply, StandIn, answer, completion, failure, refusal

TEXT = "Mrs Zanzibar's card was skimmed."


def in_turn(*replies):
    remaining = iter(replies)
    return lambda request: next(remaining)


def test_answer_holds_the_code_and_tokens_are_counted(server, labeller):
    server.respond = lambda request: answer("Fraud > Cards", "A card\nwas \x1b skimmed.")
    asking = labeller()
    assert asking.label_all([TEXT, "Another.", TEXT]) == [Answer("stand-in", "F1", "A card was skimmed.")] * 3
    assert vars(asking.client.usage) == {"requests": 2, "cached_answers": 0, "input_tokens": 200, "output_tokens": 20}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (refusal(), "refused"),
        (completion({"why": "", "category": "Outage"}, "content_filter"), "refused"),
        (completion({"why": "", "category": "Outage"}, "length"), "cut short"),
        (completion("Outage"), "not the JSON"),
        (completion(None), "not the JSON"),
        (completion({"why": "", "category": ["Outage"]}), "not the JSON"),
        (answer("Fraud > Wires"), "no category"),
        (answer(""), "no category"),
    ],
)
def test_bad_answer_is_no_label_and_is_not_cached(server, labeller, cache, reply, reason):
    server.respond = in_turn(reply, answer("Outage"))
    [first] = labeller(cache=cache).label_all([TEXT])
    assert isinstance(first, NoAnswerError)
    assert reason in str(first)
    assert labeller(cache=cache).label_all([TEXT])[0].code == "O"


def test_run_stops_early_when_no_answer_is_usable(server, labeller):
    server.respond = lambda request: completion("Certainly! Here is")
    with pytest.raises(EndpointError, match="no usable answer"):
        labeller().label_all([f"Text {number}" for number in range(500)])
    assert len(server.requests) < 30


def test_passing_failures_are_retried(server, labeller):
    server.respond = in_turn(HANG_UP, failure(429), failure(503), answer("Outage"))
    assert labeller().label_all([TEXT])[0].code == "O"


def test_retry_waits_as_long_as_the_server_asks(server, labeller):
    server.respond = in_turn(Reply({}, 429, {"Retry-After": "1"}), answer("Outage"))
    labeller().label_all([TEXT])
    assert server.requests[1].when - server.requests[0].when >= 1


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (failure(401, f"s3cret {TEXT}"), "Check the key in RISKTAG_LLM_KEY"),
        (failure(404, TEXT), "Check --llm-model"),
        (failure(429, TEXT), "rate limit"),
        (failure(500, TEXT), "HTTP 500"),
        (failure(400, "No json_schema here, s3cret."), "No json_schema here"),
        (Reply(b"<html>Sign in</html>"), "did not reply with a chat completion"),
        (Reply({"choices": []}), "did not reply with a chat completion"),
    ],
)
def test_failing_server_is_named_without_the_text_or_the_key(server, labeller, monkeypatch, reply, advice):
    monkeypatch.setenv("RISKTAG_LLM_KEY", "s3cret")
    server.respond = lambda request: reply
    with pytest.raises(EndpointError, match=advice) as raised:
        labeller().label_all([TEXT])
    assert server.url in str(raised.value)
    assert "s3cret" not in str(raised.value)
    assert "Zanzibar" not in str(raised.value)


def test_dead_and_silent_servers_are_errors(server, labeller):
    server.respond = lambda request: time.sleep(2) or HANG_UP
    with pytest.raises(EndpointError, match="did not answer in time"):
        labeller(retries=0, timeout_seconds=0.1).label_all([TEXT])
    server.stop()
    with pytest.raises(EndpointError, match="cannot be reached"):
        labeller(retries=0).label_all([TEXT])


def test_server_that_has_just_recovered_is_not_blamed_on_the_text(server, labeller):
    server.respond = in_turn(failure(500), answer("none"), answer("Outage"))
    assert labeller(retries=0).label_all([TEXT])[0].code == "O"


@pytest.mark.parametrize("status", [400, 500])
def test_one_rejected_text_does_not_stop_the_others(server, labeller, status):
    server.respond = lambda request: failure(status, TEXT) if request.incident == TEXT else answer("Outage")
    rejected, other = labeller().label_all([TEXT, "The site was down."])
    assert "rejected the text" in str(rejected)
    assert other.code == "O"


def test_parameters_that_a_reasoning_model_refuses_are_given_up(server, labeller):
    def respond(request):
        refused = [name for name in ("temperature", "max_tokens") if name in request.body]
        return failure(400, param=refused[0]) if refused else answer("Outage")

    server.respond = respond
    assert [found.code for found in labeller(concurrency=1).label_all(["One.", "Two."])] == ["O", "O"]
    assert ["max_completion_tokens" in request.body for request in server.requests] == [False, False, True, True]


@pytest.mark.parametrize("key", ["", "ours"])
def test_other_programs_variables_change_nothing(server, labeller, monkeypatch, key):
    with StandIn() as other:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "theirs")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: theirs\nHost: theirs\nApi-Key: theirs")
        monkeypatch.setenv("RISKTAG_LLM_KEY", key)
        labeller().label_all([TEXT])
    assert not other.requests
    [request] = server.requests
    assert "theirs" not in str(request)
    assert request.headers.get("authorization") == ("Bearer ours" if key else None)


def test_redirect_is_not_followed(server, labeller):
    with StandIn() as other:
        server.respond = lambda request: Reply({}, 307, {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(EndpointError, match="redirect"):
            labeller().label_all([TEXT])
    assert not other.requests


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_address_keeps_its_query(server, labeller, ending):
    labeller(url=f"{server.url}{ending}?api-version=1").label_all([TEXT])
    assert server.requests[0].path == "/v1/chat/completions?api-version=1"


@pytest.mark.parametrize(
    "url", ["", "localhost:8000", "ftp://localhost", "http://", "http://[", "http://a:b@localhost"]
)
def test_bad_address_is_refused(url):
    with pytest.raises(InputError, match="--llm must"):
        Endpoint(url, "name")


def test_requests_overlap_up_to_the_concurrency(server, labeller):
    together, under_way, most = threading.Barrier(3, timeout=30), [], []

    def respond(request):
        under_way.append(request)
        most.append(len(under_way))
        together.wait()
        under_way.remove(request)
        return answer("Outage")

    async def label_at_once(asking):
        await asyncio.gather(*(asking.label(f"Text {number}") for number in range(9)))
        await asking.client.close()

    server.respond = respond
    asyncio.run(label_at_once(labeller(concurrency=3)))
    assert max(most) == 3


def test_rate_spaces_requests_out(server, labeller):
    start = time.monotonic()
    labeller(requests_per_minute=300).label_all(["One.", "Two.", "Three.", "Four."])
    assert server.requests[-1].when - start >= 0.6


def test_interrupted_run_pays_for_nothing_twice(server, labeller, cache):
    texts = [f"Text {number}" for number in range(12)]
    server.respond = lambda request: failure(401) if request.incident == "Text 7" else answer("Outage")
    with pytest.raises(EndpointError):
        labeller(cache=cache).label_all(texts)
    server.respond = lambda request: answer("Outage")
    assert {found.code for found in labeller(cache=cache).label_all(texts)} == {"O"}
    assert sorted(request.incident for request in server.requests) == sorted([*texts, "Text 7"])


def test_cache_is_not_shared_between_models(server, labeller, cache):
    for model in ("small", "large", "small"):
        labeller(cache=cache, model=model).label_all([TEXT])
    assert [request.body["model"] for request in server.requests] == ["small", "large"]


def test_cache_is_private_and_holds_no_text_even_if_the_answer_quotes_it(server, labeller, cache):
    server.respond = lambda request: answer("Outage", why=TEXT)
    labeller(cache=cache).label_all([TEXT])
    [path] = cache.folder.iterdir()
    assert b"Zanzibar" not in path.read_bytes()
    assert not (path.stat().st_mode | cache.folder.stat().st_mode) & 0o077
    path.write_bytes(path.read_bytes()[:-9])
    assert labeller(cache=cache).label_all([TEXT])[0].why == TEXT
    assert len(server.requests) == 2


def test_cache_that_cannot_be_written_warns_once(labeller, cache, caplog):
    cache.folder.parent.write_text("A file is in the way.")
    assert [found.code for found in labeller(cache=cache).label_all(["One.", "Two."])] == ["F", "F"]
    assert caplog.text.count("Answers are not kept") == 1


def test_stored_cache_still_opens(cache):
    shutil.copytree(Path(__file__).parents[2] / "stored" / "answers-1", cache.folder)
    assert cache.get("A request.") == "Its answer."
