"""`risktag correct` sends what a person decided, and nothing else."""

import json
import subprocess
from pathlib import Path

import pytest
from openpyxl import load_workbook

from risktag.errors import InputError
from risktag.fields import Fields
from risktag.files import SAMPLE, read_taxonomy
from stream_app.tools.sheets import ids_to_withdraw, read_corrections
from tests.services.rig import RISKTAG

RELEASED_SHEET = Path(__file__).parents[1] / "stored" / "format-1" / "review.xlsx"
BASEL = read_taxonomy("basel")


def corrections_in(path, content=None, taxonomy=None):
    if content:
        path.write_text(content)
    return read_corrections(path, taxonomy, Fields(), None, "analyst", None)


def test_a_filled_review_sheet_becomes_corrections_that_can_be_withdrawn(rig, redis, tmp_path):
    sheet = tmp_path / "review.xlsx"
    assert rig.run("send", SAMPLE).returncode == 0
    worker = rig.worker("--redis", redis.url)
    subprocess.run([*RISKTAG, "review", rig.model, SAMPLE, "--out", sheet, "-n", "5"], check=True, capture_output=True)
    book = load_workbook(sheet)
    header, first, *_ = book.worksheets[0].iter_rows(min_row=2)
    cells = {name.value.casefold(): cell for name, cell in zip(header, first, strict=True) if name.value}
    cells["category"].value = "Damage to physical assets"
    book.save(sheet)

    done = rig.run("correct", sheet, "--who", "analyst", "--why", "Second look")
    assert "Sent 1 corrections" in done.stdout, done.stderr
    result = rig.settle(worker)[cells["id"].value]
    assert (result["status"], result["path"][0]["code"]) == ("corrected", "ET5")
    assert result["correction"]["why"] == "Second look" and not result["correction"]["text_changed"]

    done = rig.run("correct", "--withdraw", sheet, "never-corrected")
    assert "Withdrew 1 corrections" in done.stdout and "no correction: 1" in done.stdout, done.stderr
    assert rig.settle(worker)[cells["id"].value]["decided_by"] == "model"


def test_a_withdrawal_lands_wherever_a_correction_lies(rig):
    for partition, key in (0, b"7"), (2, b'{"id": 7}'), (1, b"8"):
        rig.send(key, {"id": 7, "category": "ET5"}, rig.topics.corrections, partition=partition)
    assert rig.run("correct", "--withdraw", "7").returncode == 0
    tombstones = {(m.partition(), m.key()) for m in rig.read(rig.topics.corrections) if m.value() is None}
    assert tombstones == {(0, b"7"), (2, b'{"id": 7}')}


def test_results_are_refused_until_a_person_adds_answers(rig, tmp_path):
    results = tmp_path / "results.xlsx"
    subprocess.run([*RISKTAG, "classify", rig.model, SAMPLE, "--out", results], check=True, capture_output=True)
    for flags in [], ["--withdraw"], ["--label-field", "level_1"]:
        done = rig.run("correct", results, *flags)
        assert done.returncode == 1 and "Correct category" in done.stderr
    assert rig.read(rig.topics.corrections) == []

    book = load_workbook(results)
    column = book.active.max_column + 1
    book.active.cell(1, column, "Correct category")
    book.active.cell(5, column, "ET5")
    book.save(results)
    assert rig.run("correct", results).returncode == 0
    [message] = rig.read(rig.topics.corrections)
    assert (message.key().decode(), json.loads(message.value())["category"]) == (book.active["A5"].value, "ET5")


def test_a_language_models_labels_are_never_sent_as_a_persons(tmp_path):
    sent = corrections_in(tmp_path / "a.csv", "id,label,labelled_by_model\n1,ET5,some-llm\n2,ET6,\n")
    assert [correction.id for correction in sent] == ["2"]
    with pytest.raises(InputError, match="a language model gave every label"):
        corrections_in(tmp_path / "b.csv", "id,label,labelled_by_model\n1,ET5,some-llm\n")


def test_every_mistake_is_listed_with_the_nearest_name_and_nothing_is_sent(rig, tmp_path):
    (tmp_path / "sheet.csv").write_text("id,label\n1,ET5\n2,Extrnal fraud\n3,Internal frod\n")
    done = rig.run("correct", tmp_path / "sheet.csv", "--model", rig.model)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert all(part in done.stderr for part in ("row 3", "External fraud", "row 4", "Internal fraud"))
    assert rig.read(rig.topics.corrections) == []


def test_a_review_sheet_is_checked_against_its_own_choices(tmp_path):
    book = load_workbook(RELEASED_SHEET)
    book.active["C3"], book.active["C4"] = "Disaster > Flood", "X9"
    book.save(tmp_path / "right.xlsx")
    by_name, by_code = corrections_in(tmp_path / "right.xlsx")[:2]
    assert (by_name.names, by_code.category, by_code.names) == (["Disaster", "Flood"], "X9", None)

    book.active["C3"] = "Disastr > Flood"
    book.save(tmp_path / "wrong.xlsx")
    with pytest.raises(InputError, match=r"row 3.*Disaster > Flood"):
        corrections_in(tmp_path / "wrong.xlsx")


def test_names_fix_a_corrections_meaning_and_none_is_no_incident(tmp_path):
    sent = corrections_in(tmp_path / "a.csv", "id,label\n1,external fraud\n2,None\n", BASEL)
    assert [(each.category, each.names) for each in sent] == [("ET2", ["External fraud"]), ("none", [])]


def test_answers_from_the_web_page_keep_their_person_time_and_note(tmp_path):
    content = "id,text,label,who,when,note,answers_format\n1,Fire,ET5,second,2026-01-05T09:00:00Z,Arson,1\n"
    [sent] = corrections_in(tmp_path / "answers.csv", content)
    assert (sent.who, sent.when.day, sent.why) == ("second", 5, "Arson")


def test_a_withdrawal_takes_ids_or_files_but_never_a_mistyped_file_for_an_id(tmp_path):
    (tmp_path / "ids.csv").write_text("id,\n1,\n2,\n")
    assert ids_to_withdraw(str(tmp_path / "ids.csv"), Fields(), None) == ["1", "2"]
    assert ids_to_withdraw("INC/2026.7", Fields(), None) == ["INC/2026.7"]
    with pytest.raises(InputError, match="no such file"):
        ids_to_withdraw(str(tmp_path / "idz.csv"), Fields(), None)
