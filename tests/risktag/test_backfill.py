import csv
import json
import shutil
import subprocess
import sys
from collections import Counter
from datetime import date

import openpyxl
import pytest

from risktag import InputError, Result
from risktag.backfill import backfill
from risktag.fields import Fields
from risktag.files.results import write_results
from risktag.files.writers import write_rows

HOSTILE = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "{=A1}", "https://bank.example", "<r><t>a&</t></r>", "007"]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def run(model_path, source, out, *keep):
    return backfill(model_path, source, out, Fields(keep=keep), lambda done: None)


def read_rows(path):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))
    return list(openpyxl.load_workbook(path).active.values)


def test_many_batches_come_out_in_order_equal_to_the_library_with_counts_that_add_up(
    model, model_path, sample_texts, tmp_path
):
    texts = [*sample_texts, ""] * 30
    source = write(tmp_path / "in.jsonl", ({"id": i, "text": text} for i, text in enumerate(texts)))
    command = [sys.executable, "-m", "risktag_ui", "classify", model_path, source]
    done = subprocess.run(command, capture_output=True, check=True, text=True)
    expected = model.classify(texts)
    assert list(map(Result.model_validate_json, done.stdout.splitlines())) == expected
    n = Counter(result.status for result in expected)
    counts = f"{n['labelled']:,} labelled, {n['partial']:,} partial, {n['abstained']:,} abstained"
    assert done.stderr.splitlines() == [
        f'Read {source}: id "id"; text "text"; {len(texts):,} lines.',
        f"{len(texts):,} incidents: {counts}.",
    ]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_flat_output_has_each_level_its_score_and_the_kept_columns(model, model_path, tmp_path, name):
    text = "Ransomware and other malware encrypted the servers in a cyber attack."
    source = write(tmp_path / "in.jsonl", [{"id": "a", "text": text, "loss": -5, "status": "open", "tags": ["x"]}])
    run(model_path, source, tmp_path / name, "loss", "status", "tags")
    header, cells = read_rows(tmp_path / name)
    row, (result,) = dict(zip(header, map(str, cells), strict=True)), model.classify([text])
    assert len(result.path) == 3
    for level, step in enumerate(result.path, 1):
        assert (row[f"level_{level}"], float(row[f"level_{level}_score"])) == (step.name, step.score)
    assert (row["status"], row["code"], row["model"]) == ("labelled", result.path[-1].code, model.id)
    assert (row["loss"], row["fields.status"], row["tags"]) == ("-5", "open", '["x"]')


def test_text_never_becomes_a_formula(model_path, tmp_path):
    source = write(tmp_path / "in.jsonl", ({"id": text, "text": "Fire", "=note": text} for text in HOSTILE))
    run(model_path, source, tmp_path / "out.csv", "=note")
    run(model_path, source, tmp_path / "out.xlsx", "=note")
    assert [row[-1] for row in read_rows(tmp_path / "out.csv")] == [
        *(f"'{text}" for text in ("=note", *HOSTILE[:4])),
        *HOSTILE[4:],
    ]
    _, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    for column in (0, -1):
        found = [(row[column].value, row[column].data_type, row[column].hyperlink) for row in rows]
        assert found == [(text, "s", None) for text in HOSTILE]


def test_dates_and_long_numbers_survive_in_a_workbook(model_path, tmp_path):
    from pyarrow import Table, parquet

    record = {"text": "Fire", "when": date(2024, 2, 1), "account": 12345678901234567, "sum": float("nan"), "ok": True}
    parquet.write_table(Table.from_pylist([record]), tmp_path / "in.parquet")
    run(model_path, tmp_path / "in.parquet", tmp_path / "out.xlsx", "when", "account", "sum", "ok")
    when, *rest = read_rows(tmp_path / "out.xlsx")[1][-4:]
    assert (when.date(), *rest) == (date(2024, 2, 1), "12345678901234567", None, "True")


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice: apt-get install libreoffice-calc")
def test_libreoffice_shows_in_the_workbook_what_the_csv_holds(model_path, sample_texts, tmp_path):
    texts = [*sample_texts[:20], "", " a\x07<b> & _x0041_ é\nend"]
    source = write(tmp_path / "in.jsonl", ({"text": text, "note": text} for text in texts))
    run(model_path, source, tmp_path / "direct.csv", "note")
    run(model_path, source, tmp_path / "out.xlsx", "note")
    office = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    convert = ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "out.xlsx"]  # Commas, quotes, UTF-8.
    subprocess.run([*office, *convert], cwd=tmp_path, check=True, timeout=120)
    direct = [[cell.removesuffix(".0") for cell in row] for row in read_rows(tmp_path / "direct.csv")]
    assert read_rows(tmp_path / "out.csv") == direct


def test_rows_past_the_end_of_a_sheet_are_refused(model_path, tmp_path, monkeypatch):
    monkeypatch.setattr("risktag.files.formats.sheet_writer.MAX_ROWS", 3)
    with pytest.raises(InputError, match="at most 3 rows"):
        run(model_path, write(tmp_path / "in.jsonl", [{"text": "Fire"}] * 3), tmp_path / "out.xlsx")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_failure_part_way_leaves_the_old_output_and_nothing_else(model_path, tmp_path, name):
    source = write(tmp_path / "in.jsonl", [{"text": "Fire"}] * 1500 + ["not a record"])
    write_results(out := tmp_path / name, [], depth=3)
    old = out.read_bytes()
    with pytest.raises(InputError, match="line 1501"):
        run(model_path, source, out)
    assert out.read_bytes() == old
    assert set(tmp_path.iterdir()) == {source, out}


@pytest.mark.parametrize(
    ("name", "message"), [("in.jsonl", "is the input"), ("out.txt", "must end in"), ("out.xlsx", "32,767 characters")]
)
def test_output_that_would_lose_data_is_refused(model_path, tmp_path, name, message):
    source = write(tmp_path / "in.jsonl", [{"text": "Fire " * 7000}])
    with pytest.raises(InputError, match=message):
        run(model_path, source, tmp_path / name, "text")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("edited", ["name", "status"])
def test_results_edited_in_place_need_force(model, model_path, sample_texts, tmp_path, name, edited):
    texts = [*sample_texts[:50], "", "Lovely weather"]
    source, out = write(tmp_path / "in.jsonl", ({"text": text} for text in texts)), tmp_path / name
    run(model_path, source, out)
    run(model_path, source, out)
    top = next(result.path[0].name for result in model.classify(texts) if result.path)
    old, new = (top, "My own choice") if edited == "name" else ("abstained", "labelled")
    out.write_bytes(content := out.read_bytes().replace(old.encode(), new.encode(), 1))
    with pytest.raises(InputError, match="--force"):
        run(model_path, source, out)
    assert out.read_bytes() == content


def test_cell_is_measured_in_utf16_units(model_path, tmp_path):
    source = write(tmp_path / "in.jsonl", [{"text": "Fire", "note": "🔥" * 17_000}])
    with pytest.raises(InputError, match="32,767 characters"):
        run(model_path, source, tmp_path / "out.xlsx", "note")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_own_results_are_replaced_and_anything_else_needs_force(model_path, tmp_path, name):
    source, out = write(tmp_path / "in.jsonl", [{"id": 1, "text": "Fire", "loss": 5}]), tmp_path / name
    run(model_path, source, out, "loss")
    run(model_path, source, out, "loss")
    columns = ["id", "status", "path", "text_hash", "level_1", "level_1_score", "code", "reason", "evidence", "model"]
    answered = [column for column in columns if name == "out.jsonl" or column not in ("path", "text_hash")] + ["Answer"]
    for header in (answered, ["Level 1", "keywords"]):
        write_rows(out, header, [["x"] * len(header)])
        before = out.read_bytes()
        with pytest.raises(InputError, match="--force"):
            run(model_path, source, out)
        assert out.read_bytes() == before
    backfill(model_path, source, out, Fields(), lambda done: None, force=True)
    assert out.read_bytes() != before


def test_further_model_has_its_own_columns(model, model_path, tmp_path):
    text = "Ransomware and other malware encrypted the servers in a cyber attack."
    source, out = write(tmp_path / "in.jsonl", [{"text": text, "loss": 5}]), tmp_path / "out.csv"
    backfill(model_path, source, out, Fields(keep=["loss"]), lambda done: None, also=[f"again={model_path}"])
    row = dict(zip(*read_rows(out), strict=True))
    assert row["again_path"] == " > ".join(step.name for step in model.classify([text])[0].path)
    assert (row["again_status"], row["again_code"], row["loss"]) == (row["status"], row["code"], "5")


def test_results_workbook_that_someone_has_edited_is_not_replaced(model_path, tmp_path):
    source, out = write(tmp_path / "in.jsonl", [{"id": 1, "text": "Fire"}]), tmp_path / "out.xlsx"
    run(model_path, source, out)
    book = openpyxl.load_workbook(out)
    book.active["C2"] = "Internal fraud"
    book.save(out)
    with pytest.raises(InputError, match="--force"):
        run(model_path, source, out)
