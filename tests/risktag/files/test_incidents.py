import json

import pytest

from risktag import InputError
from risktag.fields import Fields
from risktag.files import SAMPLE, file_hash, read_incidents

ROWS = [["id", "text"], ["007", 'A café’s "till"; £5,000\nwas taken.'], ["8", "Flood"]]
INCIDENTS = [(*row, {}) for row in ROWS[1:]]


def read(path, *fields, **named):
    return list(read_incidents(path, Fields(*fields, **named)))


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "xlsx", "jsonl", "jsonl.gz", "json", "json.gz", "parquet"])
def test_every_format_gives_the_same_incidents(save, ending):
    assert read(save(f"a.{ending}", ROWS)) == INCIDENTS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ";"), ("a.tsv", "\t"), ("a.json", ",")])
def test_delimiter_and_encoding_make_no_difference(save, name, delimiter, encoding):
    assert read(save(name, ROWS, encoding, delimiter)) == INCIDENTS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_may_come_on_the_last_row(save, encoding):
    assert read(save("a.csv", "id,text\n" + "1,plain\n" * 40_000 + "2,café\n", encoding))[-1].text == "café"


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_titles_blank_rows_and_header_spelling_make_no_difference(save, name):
    header = [" Incident ID", "DESCRIPTION (free text)"]
    rows = [["Loss events"], ["Description:", "all of 2024", "draft"], [], header, ROWS[1], ["", " "], header, ROWS[2]]
    assert read(save(name, rows)) == INCIDENTS


def test_orx_news_export_needs_no_flags(save):
    header = ["Story Reference Number", "Headline", "Digest Text", "Description", "Loss Amount"]
    path = save("orx.xlsx", [header, [4711, "Fine", "<p>Bank fined.</p>_x000D_\n<p>Again.</p>", "x", 2500]])
    assert read(path, keep=["loss amount"]) == [("4711", "Fine\nBank fined.\nAgain.", {"loss amount": 2500})]


def test_id_shown_with_leading_zeros_keeps_them(save):
    def pad(sheet):
        sheet["B3"].number_format = "00000"

    path = save("a.xlsx", [[], [None, "id", "text", "loss"], [None, 42, "Fire", 7]], edit=pad)
    assert read(path, keep=["loss"]) == [("00042", "Fire", {"loss": 7})]


def test_rows_without_an_id_or_a_text_are_kept(save):
    assert read(save("a.csv", "id,text\n,Fire\n2,\n3")) == [("a.csv:2", "Fire", {}), ("2", "", {}), ("3", "", {})]


def test_single_column_keeps_its_commas(save):
    assert read(save("a.csv", "Text\nFire, then flood; twice"))[0].text == "Fire, then flood; twice"


def test_json_records_may_be_wrapped_and_nested(save):
    document = {"meta": {"page": 1}, "data": {"events": [{"ref": 1, "about": {"text": "Fire", "tags": [{"id": 2}]}}]}}
    assert read(save("a.json", json.dumps(document)), text_fields=["about.text"]) == [("1", "Fire", {})]


def test_folder_has_an_incident_for_each_text_file_and_names_the_rest(tmp_path, caplog):
    (tmp_path / "2024").mkdir()
    for name, text in {"2024/007.txt": "Café\r\nfire", "b.html": "<p>Flood</p>", "c.pdf": "", ".DS_Store": ""}.items():
        (tmp_path / name).write_text(text, "utf-16")
    assert read(tmp_path) == [("2024/007", "Café\nfire", {}), ("b", "Flood", {})]
    assert "Left out 1 file" in caplog.text
    before = file_hash(tmp_path)
    (tmp_path / "b.html").write_text("Fire")
    assert file_hash(tmp_path) != before


def test_cover_sheet_is_passed_over_but_a_second_sheet_of_data_is_not(save):
    def add(*rows):
        def edit(sheet):
            other = sheet.parent.create_sheet("Other", 0)
            for row in rows:
                other.append(row)

        return save("a.xlsx", ROWS, edit=edit)

    assert read(add(["Description"], ["Our losses"])) == INCIDENTS
    path = add(["id", "title", "text"], ["9", "", "Fire"])
    with pytest.raises(InputError, match=r"a\.xlsx#Sheet"):
        read(path)
    assert read(f"{path}#other") == [("9", "Fire", {})]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Export\nid,Description,Narrative\n1,a,b", 'row 2: both "Description" and "Narrative".*--text-field'),
        ("a.csv", "Event ID,Case ID,text\n1,2,a", "row 1: both .*--id-field"),
        ("a.csv", "a,b\n1,2", 'The columns are: "a", "b".*--text-field'),
        ("a.csv", "id,text\n1,Fire, then flood", "row 2: more cells"),
        ("a.csv", 'id,text\n1,ok\n2,"open\n3,swallowed', "row 3: a quotation mark"),
        ("a.csv", "id,text\n1," + "x" * 1_000_001, "row 2: .*limit"),
        ("a.csv", "", "no rows"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": ', "line 3: not JSON"),
        ("a.jsonl", '{"text": "a"}\n[1]', "line 2: not a JSON object"),
        ("a.json", '[{"text": "a"}, 5]', "record 2: not a JSON object"),
        ("a.json", '[{"text": NaN}]', "not JSON near"),
        ("a.xlsx", "PK and no more", "not a readable workbook"),
        ("a.parquet", "id,text", "not a readable Parquet"),
        ("a.docx", "", "must end in"),
    ],
    ids=lambda value: value[:30],
)
def test_error_names_the_file_the_row_and_the_cure(save, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(save(name, content))


def test_mistyped_column_is_refused(save):
    with pytest.raises(InputError, match=r'named "los".*Did you mean "loss"'):
        read(save("a.csv", "id,text,loss\n1,a,5"), keep=["los"])


def test_cut_off_gzip_is_refused(tmp_path, save):
    (path := tmp_path / "cut.csv.gz").write_bytes(save("a.csv.gz", ROWS).read_bytes()[:-10])
    with pytest.raises(InputError, match="not a whole gzip file"):
        read(path)


def test_sample_is_marked_synthetic():
    ids = [incident.id for incident in read(SAMPLE)]
    assert len(set(ids)) == len(ids) >= 200
    assert all(incident_id.startswith("synthetic-") for incident_id in ids)


def test_passing_over_another_text_column_is_a_warning(save, caplog):
    assert read(save("a.csv", "id,Description,Details\n1,,Fire")) == [("1", "", {})]
    assert '"Description" is read, and "Details" is not' in caplog.text


def test_folder_named_basel_is_not_the_taxonomy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "basel").mkdir()
    (tmp_path / "basel" / "1.txt").write_text("Fire")
    assert read("basel") == [("1", "Fire", {})]


def test_reading_only_a_title_is_a_warning(save, caplog):
    read(save("a.csv", "id,Title,Description\n1,Theft,A teller stole cash."))
    assert not caplog.text
    assert read(save("b.csv", "id,Title,Owner\n1,Theft,Retail")) == [("1", "Theft", {})]
    assert 'Only "Title" is read' in caplog.text
