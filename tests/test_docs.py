"""The manual agrees with the code, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from docs.generate import PAGE, reference
from model_builder.settings import BuildSettings, Resources

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS_THAT_NAME_PAGES = ["benchmarks", "deploy", "model_builder", "risktag", "risktag_ui", "stream_app"]


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_command_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run `make generate`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)(.+?)\)", page.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(link, page)] == []


def test_pages_named_in_code_and_alerts_exist():
    files = [path for folder in FOLDERS_THAT_NAME_PAGES for path in (ROOT / folder).rglob("*")]
    texts = [path.read_text("utf-8") for path in files if path.suffix in {".py", ".yaml", ".md"}]
    links = {link for text in texts for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", text)}
    assert links and [link for link in links if not leads_somewhere(link, ROOT / "README.md")] == []


def test_example_settings_are_the_defaults():
    shown = BuildSettings.read(ROOT / "examples" / "build.toml")
    assert shown.for_method(Resources()).model_dump() == BuildSettings().for_method(Resources()).model_dump()
