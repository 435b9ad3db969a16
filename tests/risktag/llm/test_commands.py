"""`annotate` and `examples`, as a user runs them."""

import json
from collections import Counter

import pytest

from risktag.errors import InputError, RisktagError
from risktag.files import SAMPLE, read_incidents, read_labels, read_taxonomy
from risktag.llm.errors import EndpointError
from risktag.llm.examples import plan_orders
from risktag.taxonomy import Category, Taxonomy
from tests.services.language_model import completion, failure, refusal, replaying

SOFTWARE = "Business disruption and system failures > Systems > Software"


@pytest.fixture
def taxonomy_file(tmp_path):
    path = tmp_path / "taxonomy.csv"
    path.write_text("level_1,level_2\nFraud,Cards\nFraud,Cheques\nOutage,\n")
    return path


def incidents_file(folder, texts):
    path = folder / "incidents.jsonl"
    path.write_text("".join(json.dumps({"id": f"={i}", "text": text}) + "\n" for i, text in enumerate(texts)))
    return path


def numbered_examples(request):
    data = request.data
    return completion({"examples": [f"Of {data['category']}, {data['batch']}.{i}" for i in range(data["count"])]})


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".jsonl"])
def test_annotations_read_back_as_model_labelled(run, server, model, model_path, tmp_path, ending):
    texts = ["=A software bug in the &lt;b&gt; tag took the app offline.", "The bank's profit rose.", "Card fraud."]
    source, out = incidents_file(tmp_path, texts), tmp_path / f"labels{ending}"
    bug, news, _ = (incident.text for incident in read_incidents(source))
    server.respond = replaying({bug: SOFTWARE, news: "none"})
    result = run("annotate", model_path, source, "--out", out)
    labels = {label.id: (label.text, label.category) for label in read_labels(out, model.taxonomy)}
    assert labels == {"=0": (bug, model.taxonomy.find(SOFTWARE)), "=1": (news, None)}
    assert {label.labelled_by_model for label in read_labels(out, model.taxonomy)} == {"stand-in"}
    assert "No answer for 1 of the incidents: the language model refused." in result.stderr
    assert "3 requests used 300 input and 30 output tokens" in result.stderr


def test_dry_run_shows_what_a_run_then_sends(run, server, model_path, tmp_path):
    arguments = ["annotate", model_path, SAMPLE, "--out", tmp_path / "labels.csv", "-n", 7]
    dry = run(*arguments, "--dry-run")
    assert not server.requests
    assert not (tmp_path / "labels.csv").exists()
    assert "would send 7 requests" in dry.stderr
    run(*arguments)
    assert len(server.requests) == 7
    assert json.loads(dry.stdout) in [request.body for request in server.requests]
    assert "would send 0 requests" in run(*arguments, "--dry-run").stderr


@pytest.mark.parametrize(
    ("name", "problem"),
    [("edited.csv", "exists"), ("edited.csv/labels.csv", "cannot be written"), ("a.pdf", "must end")],
)
def test_bad_output_is_refused_before_anything_is_sent(run, server, model_path, tmp_path, name, problem):
    (tmp_path / "edited.csv").write_text("id,text,label,why,labelled_by_model\n1,A text.,none,,stand-in\n")
    with pytest.raises(InputError, match=problem):
        run("annotate", model_path, SAMPLE, "--out", tmp_path / name)
    assert not server.requests


@pytest.mark.parametrize(("reply", "error"), [(failure(503), EndpointError), (refusal(), RisktagError)])
def test_failed_run_writes_no_file(run, server, model_path, tmp_path, reply, error):
    server.respond = lambda request: reply
    with pytest.raises(error):
        run("annotate", model_path, SAMPLE, "--out", tmp_path / "labels.csv", "-n", 3)
    assert not (tmp_path / "labels.csv").exists()


def test_examples_cover_every_leaf_and_none(run, server, taxonomy_file, tmp_path):
    server.respond = numbered_examples
    run("examples", "--taxonomy", taxonomy_file, "--out", tmp_path / "examples.csv", "-n", 12)
    taxonomy = read_taxonomy(taxonomy_file)
    labels = read_labels(tmp_path / "examples.csv", taxonomy)
    names = ["None" if label.category is None else str(taxonomy[label.category]) for label in labels]
    assert Counter(names) == {"Fraud > Cards": 12, "Fraud > Cheques": 12, "Outage": 12, "None": 24}
    assert all(label.text.startswith(f"Of {name},") for label, name in zip(labels, names, strict=True))
    assert {label.labelled_by_model for label in labels} == {"stand-in"}
    assert len({request.instructions for request in server.requests}) == 1
    assert not any("samples" in request.data for request in server.requests)


def test_copied_incidents_and_texts_of_two_categories_are_no_examples(run, server, taxonomy_file, tmp_path):
    texts = [f"On day {day} the branch in Zanzibar lost its power supply for the whole afternoon." for day in range(9)]

    def respond(request):
        own = [] if request.data["category"] == "Outage" else [f"A new text of {request.data['category']}."]
        return completion({"examples": [request.data["samples"][0].replace("whole", "entire"), "Shared.", " ", *own]})

    server.respond = respond
    out = tmp_path / "examples.csv"
    result = run("examples", "--taxonomy", taxonomy_file, "--corpus", incidents_file(tmp_path, texts), "--out", out)
    assert all(len(set(request.data["samples"]) & set(texts)) == 3 for request in server.requests)
    written = [label.text for label in read_labels(out, read_taxonomy(taxonomy_file))]
    assert written == [f"A new text of {name}." for name in ("Fraud > Cards", "Fraud > Cheques", None)]
    assert "1 categories have no example, among them: Outage." in result.stderr


def test_example_requests_of_a_large_taxonomy_show_their_category():
    taxonomy = Taxonomy(Category((f"A{a}", f"B{a}-{b}.")) for a in range(3) for b in range(500))
    for order in plan_orders(taxonomy, 1, []):
        assert len(order.request.instructions) < 23_000
        assert order.category is None or taxonomy[order.category].name in order.request.instructions
