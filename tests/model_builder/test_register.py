"""`audit` and `migrate`, on the tutorial's taxonomy and its model-labelled answers."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
from typer.testing import CliRunner

from model_builder.build import build
from risktag import InputError
from risktag.files import SAMPLE, read_incidents, read_labels, read_taxonomy
from risktag_ui.cli.app import app

TUTORIAL = Path(__file__).parents[2] / "examples/tutorial"
TAXONOMY = read_taxonomy(TUTORIAL / "taxonomy.csv")
TEXTS = {incident.id: incident.text for incident in read_incidents(SAMPLE)}
TRUE = {label.id: TAXONOMY[label.category] for label in read_labels(TUTORIAL / "answers.csv", TAXONOMY)}
WRONG = list(TRUE)[::10]
# The wrong labels are three top-level categories on.
CODES = {id: f"{(int(c.code[0]) + 2) % 6 + 1}.1" if id in WRONG else c.code for id, c in TRUE.items()}
CROSSWALK = [{"old": f"Type {top}", "new": top} for top in "123456"]
OLD = [{"id": id, "text": TEXTS[id], "type": f"Type {code[0]}", "loss": "€1,000.10"} for id, code in CODES.items()]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    build(TAXONOMY, list(TEXTS.values())).save(path := tmp_path_factory.mktemp("register") / "model")
    return path


@pytest.fixture
def run(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("map.csv", CROSSWALK)

    def run(command, *arguments, model=built):
        result = CliRunner().invoke(app, [command, str(model), *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def write(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def read(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_audit_ranks_wrong_labels_first_and_copies_do_not_vouch_for_each_other(run):
    rows = [{"id": id, "text": TEXTS[id], "label": code, "unit": "=HQ"} for id, code in CODES.items()]
    write(
        "in.csv",
        rows
        + [
            row | {"id": "copy", "text": f"{row['text']} {year}"}
            for row in rows
            if row["id"] in WRONG
            for year in range(2024, 2027)
        ],
    )
    run("audit", "in.csv", "--keep", "unit", "--out", "out.csv")
    suspects = [row for row in read("out.csv") if row["id"] != "copy"]
    found = [row for row in suspects[: len(WRONG)] if row["id"] in WRONG]
    assert len(suspects) == len(rows)
    assert len(found) >= 0.4 * len(WRONG)  # A tenth would be chance.
    assert sum(row["suggestion"] == str(TRUE[row["id"]]) for row in found) >= 0.6 * len(found)
    assert all(row["evidence"] and row["unit"] == "'=HQ" for row in found)


def test_audit_does_not_believe_a_model_that_learnt_the_labels(run, tmp_path):
    labels = [(TEXTS[id], TAXONOMY.find(code)) for id, code in CODES.items()]
    build(TAXONOMY, list(TEXTS.values()), labels=labels).save(tmp_path / "taught")
    write("in.csv", [{"id": id, "text": TEXTS[id], "label": code} for id, code in CODES.items()])
    run("audit", "in.csv", "-n", str(2 * len(WRONG)), "--out", "out.csv", model=tmp_path / "taught")
    assert sum(row["id"] in WRONG for row in read("out.csv")) >= len(WRONG) / 3  # A fifth would be chance.


def test_audit_sheet_is_a_review_sheet_that_is_replaced_only_while_unanswered(run):
    write("in.csv", OLD)
    arguments = ["audit", "in.csv", "--label-field", "type", "--map", "map.csv", "--keep", "loss", "--out", "out.xlsx"]
    run(*arguments)
    run(*arguments)
    book = openpyxl.load_workbook("out.xlsx")
    book.active["C3"] = "Suggestion 1"
    book.save("out.xlsx")
    (label,) = read_labels("out.xlsx", TAXONOMY)
    assert (TAXONOMY[label.category].path, label.queue) == (TRUE[label.id].path[:1], "audit")
    with pytest.raises(InputError, match="--force"):
        run(*arguments)


def test_migration_beats_the_text_alone_mends_wrong_labels_and_keeps_every_row(run):
    write("in.csv", [*OLD, OLD[1] | {"id": "no text", "text": ""}, OLD[1] | {"id": "no label", "type": "", "loss": ""}])
    output = run("migrate", "in.csv", "--from", "type", "--map", "map.csv", "--amount", "loss", "--out", "out.csv")
    *rows, no_text, no_label = read("out.csv")
    assert [{name: row[name] for name in OLD[0]} for row in rows] == OLD
    assert output.split("Total")[1].split()[:3:2] == [str(len(OLD) + 2), f"{1000.1 * (len(OLD) + 1):,.2f}"]
    assert (no_text["code"], no_text["flag"][:14]) == (OLD[1]["type"][-1], "no usable text")
    assert no_label["level_2"] and no_label["flag"].startswith("no old label")
    moved = [row for row in rows if row["code"][0] != row["type"][-1]]
    assert all(row["flag"] == "text contradicts old label" for row in moved)
    run("classify", "in.csv", "--out", "text.jsonl")
    results = map(json.loads, Path("text.jsonl").read_text().splitlines()[: len(OLD)])
    by_text = sum(result["candidates"][0]["path"][0]["name"] == TRUE[result["id"]].path[0] for result in results)
    assert sum(row["level_1"] == TRUE[row["id"]].path[0] for row in rows) > by_text
    assert any(row["id"] in WRONG and row["level_1"] == TRUE[row["id"]].path[0] for row in moved)
    with pytest.raises(InputError, match="own output"):
        write("gold.csv", rows)
        run("evaluate", "gold.csv")


def test_inferred_crosswalk_is_written_and_an_edited_one_is_not_replaced(run):
    write("in.csv", OLD)
    for _ in range(2):
        run("migrate", "in.csv", "--from", "type", "--out", "out.csv")
    lines = read("out-crosswalk.csv")
    assert [(line["old"], TAXONOMY[TAXONOMY.find(line["new"])].code) for line in lines] == [
        tuple(line.values()) for line in CROSSWALK
    ]
    write("out-crosswalk.csv", [lines[0] | {"new": "Disruption"}, *lines[1:]])
    with pytest.raises(InputError, match="may have been edited"):
        run("migrate", "in.csv", "--from", "type", "--out", "out.csv")
    output = run("migrate", "in.csv", "--from", "type", "--map", "out-crosswalk.csv", "--out", "out.csv")
    assert 'Check the crosswalk for "Type 1"' in output


@pytest.mark.parametrize("column", ["label", "level_1"])
def test_migrated_file_that_a_person_edited_is_not_replaced(run, column):
    write("in.csv", OLD[:20])
    arguments = ["migrate", "in.csv", "--from", "type", "--map", "map.csv", "--out", "out.csv"]
    run(*arguments)
    first, *others = read("out.csv")
    write("out.csv", [first | {column: "My own choice"}, *others])
    with pytest.raises(InputError, match="--force"):
        run(*arguments)


def test_tiny_register_flags_a_plain_contradiction_and_obeys_a_person(run):
    texts = {"a": "A hurricane and flooding damaged the branch building.", "b": "A server outage stopped payments."}
    rows = [row for row in OLD if row["id"] not in WRONG][:8]
    write("in.csv", rows + [OLD[0] | {"id": id, "text": text, "type": "Type 3"} for id, text in texts.items()])
    write("answers.csv", [{"id": "b", "label": "3.2"}])
    run("migrate", "in.csv", "--from", "type", "--map", "map.csv", "--labels", "answers.csv", "--out", "out.csv")
    *_, flagged, answered = read("out.csv")
    assert (flagged["code"], flagged["flag"]) == ("5.1", "text contradicts old label")
    assert (answered["code"], answered["flag"], answered["labelled_by_model"]) == ("3.2", "", "")


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ({"category": "{}"}, []),
        ({"text": "A flood.", "label": "{}"}, ["--crosswalk-only"]),
        (
            {
                "Text": "A flood.",
                "Category": "Suggestion 1",
                "Suggestion 1": "{}",
                "Title": "Kept",
                "review_queue": "random",
            },
            [],
        ),
        ({"text": "A flood.", "label": "{}", "who": "risk", "review_queue": "random", "answers_format": "1"}, []),
    ],
    ids=["ids and labels", "label file", "review sheet", "answers file"],
)
def test_stored_labels_are_carried_by_the_crosswalk_alone(run, columns, flags):
    write(
        "map.csv", [{"old": old, "new": new} for old, new in [("Hold-up", "2.1"), ("Staff", "3.1;3.2"), ("Odd", "1;2")]]
    )
    id_column = "Id" if "Text" in columns else "id"
    olds = ["Hold-up", "Staff", "none", "Odd"]
    write("in.csv", [{id_column: old} | {name: cell.format(old) for name, cell in columns.items()} for old in olds])
    assert "left blank: Odd." in run("migrate", "in.csv", "--map", "map.csv", "--out", "out.csv", *flags)
    labels = read_labels("out.csv", TAXONOMY)
    assert [label.category for label in labels] == [TAXONOMY.find("2.1"), TAXONOMY.find("3"), None]
    assert {label.text for label in labels} <= {"A flood.", None}
    assert {(label.labelled_by_model, label.queue) for label in labels} == {(None, columns.get("review_queue"))}


def test_only_the_corrections_of_an_export_are_carried(run):
    result = {"id": "1", "status": "labelled", "path": [{"name": "Type 1"}], "text_hash": "0"}
    correction = {"category": "Type 2", "who": "risk", "when": "2026-01-05T09:00:00Z"}
    results = [result, result | {"id": "2", "status": "corrected", "path": [], "correction": correction}]
    Path("export.jsonl").write_text("\n".join(map(json.dumps, results)))
    run("migrate", "export.jsonl", "--map", "map.csv", "--out", "out.csv")
    (row,) = read("out.csv")
    assert (row["id"], row["label"], row["who"], row["when"]) == ("2", "External crime", "risk", correction["when"])
