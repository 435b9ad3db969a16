"""What earlier releases stored still opens, and means the same."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from risktag import Model, Result
from risktag.files import read_incidents, read_labels
from risktag.messages import Correction, text_hash

FORMAT_1 = Path(__file__).parent / "stored" / "format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def unzipped(archive, folder):
    with ZipFile(archive) as files:
        files.extractall(folder)
    return folder


def messages(name):
    return [record["value"] for record in lines(FORMAT_1 / name) if record["value"]]


@pytest.mark.parametrize(("stored", "method"), [(FORMAT_1, "default"), (FORMAT_1, "paper"), (FORMAT_2, "default")])
def test_stored_model_gives_its_results(stored, method, tmp_path):
    model = Model.load(unzipped(stored / f"{method}-model.zip", tmp_path))
    results = model.classify([incident["text"] for incident in lines(stored / "incidents.jsonl")])
    for result, expected in zip(results, lines(stored / f"{method}-results.jsonl"), strict=True):
        assert result.model_dump(include=set(expected)) == expected


def test_stored_model_is_saved_as_it_was(tmp_path):
    original = unzipped(FORMAT_1 / "paper-model.zip", tmp_path / "original")
    Model.load(original).save(tmp_path / "copy")
    for path in original.iterdir():
        assert (tmp_path / "copy" / path.name).read_bytes() == path.read_bytes()


def test_texts_read_from_a_file_keep_their_hashes():
    hashes = [text_hash(incident.text) for incident in read_incidents(FORMAT_1 / "incidents.jsonl")]
    assert hashes == [result["text_hash"] for result in lines(FORMAT_1 / "default-results.jsonl")]


def test_filled_review_sheet_gives_its_answers(tmp_path):
    taxonomy = Model.load(unzipped(FORMAT_1 / "paper-model.zip", tmp_path)).taxonomy
    labels = read_labels(FORMAT_1 / "review.xlsx", taxonomy)
    assert {label.id: taxonomy[label.category].code for label in labels} == {"0": "F1", "1": "F2", "2": "D", "3": "S"}
    assert {label.id: label.text for label in labels}["1"] == "A teller stole cash from the vault."


def test_result_messages_open_whole():
    for message in messages("labelled-nested.jsonl"):
        result = Result.model_validate_json(message)
        assert result.model_dump(mode="json", exclude_unset=True) == json.loads(message)
        assert result.decided_by == ("person" if result.status == "corrected" else "model")


def test_correction_messages_open_whole():
    for message in messages("corrections.jsonl"):
        assert Correction.model_validate_json(message).model_dump(mode="json", exclude_unset=True) == json.loads(
            message
        )
