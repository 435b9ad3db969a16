import csv
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from threading import current_thread

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risktag import InputError
from risktag.files import read_incidents, read_labels
from risktag.messages import Correction, text_hash
from risktag.text.markup import plain_text
from risktag_ui.web.access import Access
from risktag_ui.web.registers.answers_file import AnswersFile
from risktag_ui.web.registers.base import version

STORED = Path(__file__).parents[2] / "stored" / "web-answers-1" / "answers.csv"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def reviewers(visit):
    first = visit(access=Access(user_header="X-User"))
    second = type(first)(first.application)
    first.headers["x-user"], second.headers["x-user"] = "first", "second"
    return first, second


@pytest.mark.parametrize("queue", ["worth_labelling", "doubt", "amount", "random"])
def test_queue_offers_each_text_once_and_its_answers_read_back_as_labels(visit, queue, register, answers, model):
    visitor = visit()
    page = visitor.get(f"/review?queue={queue}")
    while visitor.key_on(page):
        page = visitor.submit(page, "answer", category="1.2.10")
    assert "Nothing is left" in page.text
    labels = read_labels(answers, model.taxonomy)
    expected = [(incident.id, incident.text) for incident in read_incidents(register) if incident.text]
    assert sorted((label.id, label.text) for label in labels) == sorted(expected)
    assert {(model.taxonomy[label.category].code, label.queue) for label in labels} == {("1.2.10", queue)}
    if queue == "amount":
        assert [label.id for label in labels[:3]] == ["=A4&x", "A2", "A1"]


def test_only_an_incident_drawn_at_random_is_in_the_fair_sample(visit, answers):
    visitor = visit()
    drawn = visitor.key_on(page := visitor.get("/review?queue=random"))
    visitor.submit(page, "answer", category="ET1")
    visitor.answer(drawn, "ET2")
    visitor.answer("A1" if drawn != "A1" else "A2", "ET2")
    assert [row["review_queue"] for row in rows_of(answers)] == ["random", "search"]


def test_reviewers_get_different_incidents_and_never_overwrite_unseen(reviewers, answers):
    first, second = reviewers
    assert first.key_on(first.get("/review")) != second.key_on(second.get("/review"))

    open_page = second.get("/incident?id=A1")
    first.answer("A1", "ET1")
    refusal = second.submit(open_page, "answer", category="ET2", note="My note")
    assert refusal.status_code == 409
    assert "first answered this incident" in refusal.text
    assert "My note</textarea>" in refusal.text
    assert [row["who"] for row in rows_of(answers)] == ["first"]

    stale_undo = first.get("/review")
    replaced = second.submit(refusal, "answer", category="ET2")
    assert first.submit(stale_undo, "undo").status_code == 409
    assert [row["label"] for row in rows_of(answers)] == ["External fraud"]
    second.submit(replaced, "undo")
    assert [(row["who"], row["label"]) for row in rows_of(answers)] == [("first", "Internal fraud")]


def test_two_servers_on_one_answers_file_lose_nothing(visit, answers):
    servers = [visit(), visit()]
    keys = ["A1", "A2", "A3", "A5"]
    pages = [(server, server.get(f"/incident?id={key}")) for key in keys for server in servers]
    with ThreadPoolExecutor(len(pages)) as pool:
        statuses = pool.map(lambda pair: pair[0].submit(pair[1], "answer", category="ET1").status_code, pages)
    assert sorted(statuses) == [200] * 4 + [409] * 4
    assert sorted(row["id"] for row in rows_of(answers)) == keys
    assert [server.listed(decided_by="person") for server in servers] == [keys, keys]


def test_answer_that_cannot_be_written_keeps_the_page_and_the_file(visit, answers, monkeypatch):
    visitor = visit()
    visitor.answer("A1", "ET1")
    before = answers.read_bytes()

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    page = visitor.answer("A2", "ET5")
    assert (page.status_code, visitor.key_on(page)) == (503, "A2")
    assert "No space left" in page.text
    assert (answers.read_bytes(), visitor.listed(decided_by="person")) == (before, ["A1"])


def test_incident_with_no_text_takes_no_answer(visit, answers):
    visitor = visit()
    assert not visitor.key_on(visitor.get("/incident?id=A6"))
    seen = version(visitor.application.site.register.index.get("A6"))
    assert "Not saved" in visitor.post("/answer?id=A6", data={"seen": seen, "category": "ET1"}).text
    assert not answers.exists()


def test_answer_to_another_text_is_kept_but_not_applied(visit, register, answers):
    visit().answer("A1", "ET1")
    register.write_text(register.read_text("utf-8").replace("teller embezzled", "robber took"), "utf-8")
    visitor = visit()
    assert visitor.listed(decided_by="person") == []
    visitor.answer("A1", "ET2")
    assert [row["label"] for row in rows_of(answers)] == ["Internal fraud", "External fraud"]


def test_category_that_a_new_taxonomy_lacks_is_shown_and_kept(visit, other_model_path, answers):
    visit().answer("A2", "ET5")
    visitor = visit(model=other_model_path)
    assert "Damage to physical assets (not in this taxonomy)" in visitor.get("/incident?id=A2").text
    visitor.answer("A1", "ET1")
    assert len(rows_of(answers)) == 2


def test_file_that_is_not_for_answers_is_left_alone(visit, register, answers):
    shutil.copy(register, answers)
    with pytest.raises(InputError, match="is not an answers file"):
        visit()
    assert answers.read_bytes() == register.read_bytes()


def test_stored_answers_open_and_a_newer_format_is_refused(visit, answers, model):
    labels = [(label.id, label.category, label.queue) for label in read_labels(STORED, model.taxonomy)]
    codes = model.taxonomy.by_code
    assert labels == [("=A4&x", codes["1.1.1"], "amount"), ("A1", codes["ET1"], "random"), ("A3", None, "search")]
    shutil.copy(STORED, answers)
    visitor = visit()
    assert visitor.listed(decided_by="person") == ["A1", "A3", "=A4&x"]
    assert "-Seen in the log" in visitor.get("/incident?id=A3").text
    answers.write_bytes(STORED.read_bytes().replace(b",1\r\n", b",2\r\n"))
    assert "newer format" in visitor.get("/").text
    assert visitor.get("/readyz").status_code == 503
    with pytest.raises(InputError, match="newer format"):
        visit()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("a'=-\t,;\"é", min_size=1).filter(lambda name: name == name.strip()), st.text("a '=@\t\r\n,;\"<b>&lt;é"))
def test_any_id_and_text_find_their_answer_again(tmp_path_factory, incident_id, written):
    path, text = tmp_path_factory.mktemp("answers") / "answers.csv", plain_text(written)
    answer = Correction(
        id=incident_id, category="ET1", who="=analyst", when=datetime.now(UTC), text_hash=text_hash(text)
    )
    AnswersFile(path).put(incident_id, text, answer)
    (reopened := AnswersFile(path)).reread()
    assert reopened.answers == {(incident_id, text_hash(text)): answer}


def test_further_incidents_worth_labelling_are_chosen_outside_the_request(visit, monkeypatch):
    threads = []

    def choose_two(model, incidents, count, seed):
        threads.append(current_thread().name)
        return [incident for incident in incidents if incident.text][:2]

    monkeypatch.setattr("risktag_ui.web.reviewing.choose", choose_two)
    visitor, keys = visit(), []
    page = visitor.get("/review?queue=worth_labelling")
    for _ in range(4):
        keys.append(visitor.key_on(page))
        page = visitor.submit(page, "answer", category="1.2.10")
    assert len(set(keys)) == 4
    assert {name.partition("-")[0] for name in threads[1:]} == {"ThreadPoolExecutor"}
