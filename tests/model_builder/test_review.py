import shutil
import subprocess
from collections import Counter
from types import SimpleNamespace

import openpyxl
import pytest
from typer.testing import CliRunner

from model_builder.review.selection import choose, draw
from model_builder.review.sheet import write_sheet
from model_builder.review.suggestions import suggest
from risktag import InputError
from risktag.fields import Incident
from risktag.files import SAMPLE, read_labels
from risktag.messages import text_hash
from risktag_ui.cli.app import app

# Run inside LibreOffice: types into the Category cells as a person would, and saves.
MACRO = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Sub Fill
  book = StarDesktop.loadComponentFromURL("{url}", "_blank", 0, Array())
  sheet = book.Sheets.getByName("Review")
  choices = book.Sheets.getByName("Choices")
  sheet.getCellRangeByName("C3").FormulaLocal = choices.getCellRangeByName("A2").String
  sheet.getCellRangeByName("C4").FormulaLocal = choices.getCellRangeByName("A5").String
  sheet.getCellRangeByName("C6").FormulaLocal = "1.2.10"
  book.store()
  StarDesktop.terminate()
End Sub
</script:module>"""


def numbered(texts):
    return [Incident(f"{i:03}", text, {}) for i, text in enumerate(texts)]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice: apt-get install libreoffice-calc")
def test_sheet_filled_in_and_saved_by_libreoffice_reads_back_as_labels(model, tmp_path):
    texts = [
        "=HYPERLINK(1) a teller\nstole cash",
        "The café’s server  crashed. " * 3000 + "End",
        "Blank",
        "<r>A bribe & more</r>",
    ]
    write_sheet(sheet := tmp_path / "review.xlsx", model, numbered(texts), "random")
    office = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    subprocess.run([*office, "--terminate_after_init"], check=True, timeout=120)
    (tmp_path / "profile/user/basic/Standard/Module1.xba").write_text(MACRO.format(url=sheet.as_uri()))
    subprocess.run([*office, "macro:///Standard.Module1.Fill"], check=True, timeout=120)

    second_suggestion = model.classify(texts)[0].candidates[1].path[-1].code
    labels = [
        (label.id, label.text, model.taxonomy[label.category].code) for label in read_labels(sheet, model.taxonomy)
    ]
    assert labels == [("000", texts[0], second_suggestion), ("001", texts[1], "1.1"), ("003", texts[3], "1.2.10")]


def test_sheet_shows_three_suggestions_the_evidence_and_a_drop_down_of_every_category(model, tmp_path):
    write_sheet(tmp_path / "review.xlsx", model, numbered(["=Ransomware encrypted the servers"]), "random")
    book = openpyxl.load_workbook(tmp_path / "review.xlsx")
    (result,) = model.classify(["Ransomware encrypted the servers"])
    (offered,) = suggest(model, ["Ransomware encrypted the servers"])
    _, text, answer, *suggestions, _, evidence, _ = book["Review"][3]
    assert (text.data_type, answer.value, evidence.value) == ("s", None, ", ".join(result.evidence))
    assert [cell.value for cell in suggestions] == [str(model.taxonomy[category]) for category, _ in offered]
    (drop_down,) = book["Review"].data_validations.dataValidation
    choices = {cell.value for (cell,) in book["Choices"][drop_down.formula1.removeprefix("Choices!")]}
    assert "C3" in drop_down.sqref
    assert choices >= {"none", *map(str, model.taxonomy)}


def test_kept_and_extra_columns_are_shown_and_the_queue_is_read_back(model, tmp_path):
    kept = {"Loss": 2500.5, "Account": 10**20, "category": "=Old", "review_queue": "random"}
    incidents = [Incident("7", "A flood closed the branch", kept)]
    write_sheet(path := tmp_path / "review.xlsx", model, incidents, "audit", {"Suspicion": [0.75]})
    book = openpyxl.load_workbook(path)
    shown = {name.value: cell.value for name, cell in zip(book["Review"][2], book["Review"][3], strict=True)}
    assert shown.items() >= {"Loss": 2500.5, "Account": str(10**20), "fields.category": "=Old"}.items()
    assert shown["Suspicion"] == 0.75
    book["Review"]["C3"] = "none"
    book.save(path)
    (label,) = read_labels(path, model.taxonomy)
    assert (label.id, label.text, label.category, label.queue) == ("7", incidents[0].text, None, "audit")


def test_suggestions_leave_the_best_top_level_category_when_it_is_in_doubt(model, sample_texts):
    replaced = 0
    for result, offered in zip(model.classify(sample_texts), suggest(model, sample_texts), strict=True):
        codes = [model.taxonomy[category].code for category, _ in offered]
        candidates = [candidate.path[-1].code for candidate in result.candidates]
        assert codes[0] == candidates[0]
        assert candidates[1] in codes
        assert offered[1].score >= offered[2].score
        if result.candidates[0].path[0].score < 0.89:
            assert len({model.taxonomy[category].path[0] for category, _ in offered}) > 1
        replaced += set(codes) != set(candidates)
    assert replaced
    assert suggest(model, [""]) == [[]]


def test_random_sample_is_uniform_and_leaves_out_learnt_texts():
    model = SimpleNamespace(manifest=SimpleNamespace(labelled_texts=[text_hash("a")]))
    drawn = Counter(incident.text for seed in range(2000) for incident in draw(model, numbered("abcdef"), 2, seed))
    assert drawn == pytest.approx(dict.fromkeys("bcdef", 800), rel=0.08)


def test_choice_covers_each_kind_of_incident_and_skips_copies_and_empty_texts(model):
    kinds = [
        "A teller embezzled cash from the vault",
        "A flood damaged the building",
        "A software bug caused an outage",
    ]
    texts = [f"{kind} on day {day}" for kind, days in zip(kinds, (30, 10, 5), strict=True) for day in range(days)]
    assert [incident.text.partition(" on ")[0] for incident in choose(model, numbered(texts), 3, 0)] == kinds
    assert [incident.text for incident in choose(model, numbered(["", "Flood", "Flood"]), 3, 0)] == ["Flood"]


def test_command_overwrites_a_sheet_only_with_force(model_path, tmp_path):
    arguments = ["review", str(model_path), str(SAMPLE), "--out", str(tmp_path / "review.xlsx"), "-n", "20", "--random"]
    assert "Wrote 20 incidents" in CliRunner().invoke(app, arguments).stdout
    with pytest.raises(InputError, match="may hold answers"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "Wrote 20 incidents" in CliRunner().invoke(app, [*arguments, "--force"]).stdout
