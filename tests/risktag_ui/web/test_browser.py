"""File mode, used by keyboard in Chromium."""

import csv
import shutil

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from risktag import Model
from risktag.files import SAMPLE, read_incidents
from risktag.messages import text_hash
from risktag_ui.cli.app import app
from tests.services.web import WebProcess, chromium, press, tab

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium: apt-get install chromium")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with WebProcess(["--web"], tmp_path_factory.mktemp("demo") / "log", "demo") as web:
        yield web


def test_answers_survive_undo_and_a_kill_and_build_a_model(browser, model_path, tmp_path):
    def saved():
        with (tmp_path / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    def answer_with(key):
        """The row that is on disk by the time that the next incident shows."""
        shown = page.inner_text(".id")
        press(page, key)
        assert page.inner_text(".id") != shown
        return saved().get(shown)

    with (
        WebProcess([model_path, SAMPLE, "--amount", "loss_usd"], tmp_path / "log", cwd=tmp_path) as web,
        tab(browser) as page,
    ):
        page.goto(web.url)
        press(page, "r")
        expect(page.locator(".story mark").first).to_be_visible()
        second_suggestion = page.locator(".accept b").nth(1).inner_text()
        first = answer_with("2")
        assert first["label"].endswith(f" > {second_suggestion}")
        assert first["review_queue"] == "worth_labelling"

        page.keyboard.press("n")
        page.keyboard.type("1 more check is due\n")
        parents = page.locator(".parents").first.locator("button").all_inner_texts()
        assert answer_with("p").items() >= {"label": " > ".join(parents), "note": "1 more check is due"}.items()

        page.keyboard.press("/")
        page.keyboard.type("zebra\n")
        expect(page.locator(".no-choice")).to_be_visible()
        page.fill("#picker input", "kiting")
        assert answer_with("Enter")["label"].endswith("kiting")
        assert answer_with("s") is None

        mistake = answer_with("1")
        press(page, "u")
        assert page.inner_text(".id") == mistake["id"]
        assert mistake["id"] not in saved()
        assert answer_with("x")["label"] == "none"

        page.click("text=Random, for measuring")
        drawn = answer_with("1")
        assert drawn["review_queue"] == "random"

        web.kill()
        web.start()
        page.goto(f"{web.url}/review?queue=random")
        expect(page.locator(".progress")).to_contain_text("5 answered")
        press(page, "u")
        assert page.inner_text(".id") == drawn["id"]
        answer_with("1")

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    assert run("evaluate", model_path, tmp_path / "answers.csv").exit_code == 0
    assert (
        run("build", "--taxonomy", "basel", "--labels", tmp_path / "answers.csv", "--out", tmp_path / "new").exit_code
        == 0
    )
    texts = {incident.id: incident.text for incident in read_incidents(SAMPLE)}
    answered = {text_hash(texts[name]) for name, row in saved().items() if row["label"] != "none"}
    assert len(answered) == 4
    assert answered <= set(Model.load(tmp_path / "new").manifest.labelled_texts)


def test_demo_drills_down_searches_and_classifies_with_nothing_from_elsewhere(browser, demo):
    with tab(browser) as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(demo.url)
        page.keyboard.press("/")
        page.keyboard.type("An earthquake destroyed the branch.")
        press(page, "Control+Enter")
        expect(page.locator(".decision")).to_contain_text("Damage to physical assets")

        page.click(".chart >> text=External fraud")
        incidents = page.locator(".chart tbody td").first.inner_text().strip()
        page.locator(".chart a").first.click()
        page.click("text=List these incidents")
        expect(page.locator(".count")).to_have_text(incidents)

        page.goto(f"{demo.url}/incidents")
        page.keyboard.press("/")
        page.keyboard.type("synthetic-004")
        press(page, "Enter")
        page.keyboard.press("j")
        press(page, "Enter")
        expect(page.locator(".story")).to_contain_text("harassment")
        assert all(address.startswith(demo.url) for address in requested)


def test_no_page_is_wider_than_a_narrow_screen(browser, demo):
    with tab(browser, viewport={"width": 340, "height": 700}) as page:
        for path in "/", "/?category=ET4", "/incidents", "/review", "/incident?id=synthetic-001", "/missing":
            page.goto(demo.url + path)
            assert page.evaluate("() => document.documentElement.scrollWidth") == 340, path
