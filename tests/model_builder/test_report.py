import json
import os
import shutil
import subprocess

import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from model_builder.build import build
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
    (folder / "gold.csv").write_text("text,label\n" + "\n".join(map(",".join, GOLD)))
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
    evaluate(folder, "--report", str(report := folder / "report.html"))
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # It does not start as root otherwise.
    shown = subprocess.run(["chromium", *flags, "--dump-dom", report.as_uri()], capture_output=True, timeout=120)
    page = LexborHTMLParser(shown.stdout)

    def texts(selector):
        return [" ".join(node.text().split()) for node in page.css(selector)]

    assert not page.css("script, img, link, [src], [href]:not([href^='#'])")
    assert texts(".note")[0].startswith("1 more gold texts were among the model's training labels")
    assert texts("#figures td")[1].startswith("66.7 (")
    assert texts(".heat tbody th") == [f"1 {HOSTILE}", "2 Systems"]
    assert texts(".heat tbody td") == ["1", "1", "", "", "1", ""]
    assert page.css("#coverage polyline") and page.css("#calibration circle")
    assert texts("#never td") == ["Weather", "0"]
    assert "207 texts and 1 labels" in texts("#lineage td")
    assert any(row.startswith("keyword") and "outage" in row for row in texts("#dictionaries tr"))
