"""The protocol, against a real server. Its model is too small for the answers to be right."""

from dataclasses import replace

import pytest

from deploy.local.process import MissingProgramError
from risktag.llm import labelling
from risktag.llm.client import Client
from risktag.llm.endpoint import Endpoint
from risktag.llm.errors import EndpointError
from risktag.llm.examples import ask_for_examples, plan_orders
from risktag.llm.labelling import Labeller
from tests.services.llama import LlamaServer

KEY = "for-tests"
TEXT = "The website was down for an hour."


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    try:
        server = LlamaServer(tmp_path_factory.mktemp("llama"), KEY, context_tokens=1024)
    except MissingProgramError as error:
        pytest.skip(str(error))
    with server:
        yield server


@pytest.fixture
def client(llama, monkeypatch):
    monkeypatch.setenv("RISKTAG_LLM_KEY", KEY)
    return Client(Endpoint(llama.url, "smollm2"))


@pytest.mark.parametrize("enum_size", [250, 2], ids=["one enum", "several"])
def test_answer_obeys_the_schema(client, taxonomy, monkeypatch, enum_size):
    monkeypatch.setattr(labelling, "MAX_ENUM_VALUES", enum_size)
    [answer] = Labeller(client, taxonomy).label_all([TEXT])
    assert answer.code in {"F", "F1", "F2", "O", None}
    assert answer.why
    assert client.usage.input_tokens > 200 > client.usage.output_tokens > 5


def test_cut_answer_is_no_label(client, taxonomy, monkeypatch):
    monkeypatch.setattr(labelling, "MAX_ANSWER_TOKENS", 3)
    assert "cut short" in str(Labeller(client, taxonomy).label_all([TEXT])[0])


def test_text_too_long_for_the_server_is_skipped(client, taxonomy):
    assert "rejected the text" in str(Labeller(client, taxonomy).label_all(["word " * 2000])[0])


def test_wrong_key_is_named(llama, taxonomy, monkeypatch):
    monkeypatch.setenv("RISKTAG_LLM_KEY", "wrong")
    with pytest.raises(EndpointError, match="Check the key in RISKTAG_LLM_KEY"):
        Labeller(Client(Endpoint(llama.url, "smollm2")), taxonomy).label_all([TEXT])


def test_examples_are_written(client, taxonomy):
    order = plan_orders(taxonomy, 1, [])[0]
    repeatable = order._replace(request=replace(order.request, temperature=0))
    written, failures = ask_for_examples(client, [repeatable], lambda: None)
    assert (list(written.values()), failures) == ([order.category], [])
