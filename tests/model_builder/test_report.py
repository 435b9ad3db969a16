import json
import os
import shutil
import subprocess

import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from model_builder.build import build
from risktag import InputError
from risktag.taxonomy import Category, Taxonomy
from risktag_ui.cli.app import app

HOSTILE = 'Fraud "><script>document.title="x"</script><img src=x> [/bold]'
GOLD = [("Thieves stole cash", "F"), ("A robbery by thieves", "F"), ("The server crashed", "S"), ("An outage", "F")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, sample_texts):
    folder = tmp_path_factory.mktemp("report")
    taxonomy = Taxonomy(
        [
            Category((HOSTILE,), "F", keywords=("thieves", "stole <i>", "robbery")),
            Category(("Systems",), "S", keywords=("server", "outage", "crashed")),
            Category(("Weather",), "W", keywords=("flood", "hurricane")),
        ]
    )
    build(taxonomy, sample_texts, labels=[(GOLD[0][0], 0)]).save(folder / "model")
    rows = (
        f"{i},{text},{label},{loss}\n"
        for i, ((text, label), loss) in enumerate(zip(GOLD, (5, 100, 200, 700), strict=True))
    )
    (folder / "gold.csv").write_text("id,text,label,loss\n" + "".join(rows))
    return folder


def evaluate(folder, *flags):
    arguments = ["evaluate", str(folder / "model"), str(folder / "gold.csv"), *flags]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_summary_and_json_give_the_same_figures(folder):
    summary, (level,) = evaluate(folder), json.loads(evaluate(folder, "--json"))["levels"]
    assert level["weighted"]["f1"]["value"] == pytest.approx(2 / 3)
    assert "66.7 (" in summary
    assert "Left out 1 more" in summary
    assert HOSTILE in summary


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium: apt-get install chromium")
def test_report_in_a_browser_has_every_part_and_shows_markup_as_text(folder):
    asked = ["--intended-use", HOSTILE, "--pass-mark", "80", "--amount", "loss", "--against", str(folder / "gold.csv")]
    evaluate(folder, "--report", str(report := folder / "report.html"), *asked)
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # It does not start as root otherwise.
    shown = subprocess.run(["chromium", *flags, "--dump-dom", report.as_uri()], capture_output=True, timeout=120)
    page = LexborHTMLParser(shown.stdout)

    def texts(selector):
        return [" ".join(node.text().split()) for node in page.css(selector)]

    assert not page.css("script, img, link, [src], [href]:not([href^='#'])")
    assert texts(".note")[0].startswith("Left out 1 more, which were among the model's training labels")
    assert texts("#use td") == [HOSTILE, ""]
    assert texts("#outcome td")[-1].startswith("Fail")
    assert texts("#challenger td")[:3] == ["3", "66.7", "100.0"]
    assert texts("#amounts td") == ["1,000", "700", "30.0"]
    assert texts("#misclassified td") == ["3", "1", HOSTILE, "Systems", "700"]
    assert "Validator" in texts("#sign-off th")
    assert texts("#figures td")[1].startswith("66.7 (")
    assert texts(".heat tbody th") == [f"1 {HOSTILE}", "2 Systems"]
    assert texts(".heat tbody td") == ["1", "1", "", "", "1", ""]
    assert page.css("#coverage polyline") and page.css("#calibration circle")
    assert texts("#never td") == ["Weather", "0"]
    assert "207 texts and 1 labels" in texts("#lineage td")
    assert any(row.startswith("keyword") and "outage" in row for row in texts("#dictionaries tr"))


def test_missed_pass_mark_exits_1(folder):
    assert (
        CliRunner()
        .invoke(app, ["evaluate", str(folder / "model"), str(folder / "gold.csv"), "--pass-mark", "80"])
        .exit_code
        == 1
    )


def test_report_replaces_only_an_earlier_report(folder, tmp_path):
    for _ in range(2):
        evaluate(folder, "--report", str(report := tmp_path / "report.html"))
    report.write_text("<p>Minutes")
    with pytest.raises(InputError, match="--force"):
        evaluate(folder, "--report", str(report))


@pytest.mark.parametrize("name", ["results.csv", "results.jsonl"])
def test_own_results_are_no_gold_and_no_better_as_a_challenger(model_path, tmp_path, sample_texts, name):
    def run(command, *arguments):
        return CliRunner().invoke(app, [command, str(model_path), *map(str, arguments)])

    rows = (json.dumps({"id": i, "text": text, "label": "ET1"}) for i, text in enumerate(sample_texts[:30]))
    (gold := tmp_path / "gold.jsonl").write_text("\n".join(rows))
    run("classify", gold, "--keep", "text", "--out", results := tmp_path / name)
    assert "own results" in str(run("evaluate", results).exception)
    for challenger in (results, model_path):
        (level,) = json.loads(run("evaluate", gold, "--json", "--against", challenger).stdout)["levels"]
        assert level["against"]["difference"] == {"value": 0, "low": 0, "high": 0}
