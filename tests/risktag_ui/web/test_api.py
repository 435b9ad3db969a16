import json
import shutil
import signal

import jsonschema
import pytest

from risktag import Model, Result
from risktag.fields import Fields
from risktag.llm.endpoint import Endpoint
from tests.services.language_model import StandIn, failure, replaying
from tests.services.web import WebProcess

FLOOD = {"id": 1, "text": "A flood damaged the branch."}


@pytest.fixture
def api(visit):
    return visit(source=None, fields=Fields())


def test_results_are_those_of_the_python_api(api, model, sample_texts):
    texts = [*sample_texts, "<p>A teller &amp; a guard <b>stole</b> cash</p>", ""]
    incidents = [{"id": number, "text": text} for number, text in enumerate(texts)]
    assert list(map(Result.model_validate, api.post("/classify", json=incidents).json())) == model.classify(texts)
    assert Result.model_validate(api.post("/classify", json=incidents[0]).json()) == model.classify(texts[:1])[0]
    assert api.post("/classify", json=[]).json() == []


def test_envelopes_mapped_fields_and_further_models_work_as_on_kafka(visit, other_model_path):
    api = visit(source=None, fields=Fields("ref", ["story"], ["loss"]), also=[f"cause={other_model_path}"])
    row = {"ref": "r1", "story": "A teller stole cash.", "loss": 10**30 + 1}
    result = api.post("/classify", json={"op": "c", "before": None, "after": row, "source": {}}).json()
    assert (result["id"], result["fields"]) == ("r1", {"loss": 10**30 + 1})
    assert result["also"]["cause"]["model"] == Model.load(other_model_path).id
    assert set(api.get("/openapi.json").json()["components"]["schemas"]["Incident"]["properties"]) == {"ref", "story"}


BAD_BODIES = {
    "not JSON": (b"{oops", 400),
    "not UTF-8": (b'{"id": 1, "text": "\xff"}', 400),
    "too deeply": (b"[" * 5000 + b"]" * 5000, 400),
    "not a JSON object": (b'"text"', 400),
    '"id"': (b'{"text": "A flood"}', 422),
    '"text"': (b'{"id": 1}', 422),
    "Incident 2 of the list": (json.dumps([FLOOD, {"id": 2}]).encode(), 422),
    "deletion": (b'{"id": 1, "__deleted": true}', 422),
    "1,000 incidents": (json.dumps([FLOOD] * 1001).encode(), 413),
    "1,000,000 bytes": (json.dumps({"id": 1, "text": "a" * 1_000_001}).encode(), 413),
    "10,000,000 bytes": (b" " * 10_000_001, 413),
}


@pytest.mark.parametrize("cause", BAD_BODIES)
def test_bad_input_is_refused_with_its_cause(api, cause):
    body, status = BAD_BODIES[cause]
    response = api.post("/classify", content=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_body_that_declares_no_size_is_limited_too(api):
    assert api.post("/classify", content=(b" " * 1_000_000 for _ in range(11))).status_code == 413


def test_openapi_describes_what_is_taken_and_given(api):
    document = api.get("/openapi.json").json()
    operation = document["paths"]["/classify"]["post"]

    def validate(value, part):
        jsonschema.validate(
            value, part["content"]["application/json"]["schema"] | {"components": document["components"]}
        )

    for body in FLOOD, [FLOOD]:
        validate(body, operation["requestBody"])
        validate(api.post("/classify", json=body).json(), operation["responses"]["200"])
    validate(api.post("/classify", json={}).json(), operation["responses"]["422"])
    with pytest.raises(jsonschema.ValidationError):
        validate({"id": 1}, operation["requestBody"])


def test_language_model_decides_and_its_failure_leaves_the_models_result(visit, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    opinions = dict.fromkeys([FLOOD["text"], "A teller embezzled cash from the vault."], "External fraud")
    with StandIn(replaying(opinions)) as llm, visit(second_opinion=(Endpoint(llm.url, "stand-in"), 1)) as visitor:
        result = visitor.post("/classify", json=FLOOD).json()
        assert (result["decided_by"], result["path"][0]["name"]) == ("llm", "External fraud")
        assert visitor.listed(decided_by="llm") == ["A1"]
        assert "Decided by the language model stand-in" in visitor.post("/", data=FLOOD).text
        llm.respond = lambda request: failure(503)
        assert visitor.post("/classify", json=FLOOD).json()["decided_by"] == "model"


def test_sighup_loads_a_new_model_and_keeps_the_old_one_if_that_fails(model, model_path, other_model_path, tmp_path):
    (current := tmp_path / "current").symlink_to(model_path)
    damaged = shutil.copytree(model_path, tmp_path / "damaged")
    (damaged / "manifest.json").write_text("{")
    with WebProcess([current], tmp_path / "log") as web:

        def switch_to(path, metric):
            current.unlink()
            current.symlink_to(path)
            web.process.send_signal(signal.SIGHUP)
            web.wait_until(lambda: metric in web.request("GET", "/metrics").text)
            return web.request("POST", "/classify", json=FLOOD).json()["model"]

        other = Model.load(other_model_path).id
        assert switch_to(damaged, "risktag_model_load_failures_total 1") == model.id
        assert switch_to(other_model_path, f'risktag_model_info{{model="{other}"}} 1') == other
        assert 'risktag_web_requests_total{code="200",route="/classify"} 2' in web.request("GET", "/metrics").text
        assert [web.request("GET", probe).status_code for probe in ("/healthz", "/readyz")] == [200, 200]
        web.process.terminate()
        assert web.process.wait(30) == 0
