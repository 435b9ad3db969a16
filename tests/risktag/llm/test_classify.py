"""`classify --llm`, as a user runs it."""

import csv
import json

import pytest
from typer.testing import CliRunner

from risktag.errors import InputError
from risktag.files import SAMPLE
from risktag_ui.cli.app import app
from tests.services.language_model import answer

SOFTWARE = "Business disruption and system failures > Systems > Software"


def test_classify_asks_about_the_doubtful_results_only(run, server, model, model_path, sample_texts):
    server.respond = lambda request: answer(SOFTWARE)
    plain = model.classify(sample_texts)
    doubtful = [result.status == "abstained" or result.candidates[0].path[-1].score < 0.7 for result in plain]
    assert 0 < sum(doubtful) < len(plain)
    assert f"would send {sum(doubtful)} " in run("classify", model_path, SAMPLE, "--llm-below", 0.7, "--dry-run").stderr
    results = list(map(json.loads, run("classify", model_path, SAMPLE, "--llm-below", 0.7).stdout.splitlines()))
    assert [result["decided_by"] == "llm" for result in results] == doubtful
    assert {result["path"][-1]["name"] for result in results if "opinion" in result} == {"Software"}
    assert len(server.requests) == sum(doubtful)


def test_table_of_results_says_who_decided_and_why(run, server, model_path, tmp_path):
    server.respond = lambda request: answer(SOFTWARE, why="=A bug.")
    source, out = tmp_path / "incidents.csv", tmp_path / "results.csv"
    source.write_text("id,text\n1,Die App war stundenlang nicht erreichbar.\n2,\n")
    for _ in range(2):
        run("classify", model_path, source, "--out", out, "--llm-below", 1)
    asked, empty = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    assert [asked[name] for name in ("level_3", "decided_by", "opinion_why")] == ["Software", "llm", "'=A bug."]
    assert (empty["status"], empty["decided_by"], len(server.requests)) == ("abstained", "model", 1)


@pytest.mark.parametrize("flags", [["--llm-model", "name"], ["--llm-below", "1"], ["--dry-run"]])
def test_there_is_no_default_address(model_path, flags):
    with pytest.raises(InputError, match="--llm, the server's address"):
        CliRunner().invoke(app, ["classify", str(model_path), str(SAMPLE), *flags], catch_exceptions=False)
