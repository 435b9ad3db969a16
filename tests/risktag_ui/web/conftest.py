import csv
import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from fastapi.testclient import TestClient

from risktag.fields import Fields
from risktag_ui.web.app import Application
from risktag_ui.web.settings import FileSource, Settings
from risktag_ui.web.site import Site

# Model-written. Among them: markup, formulas, a repeated id, no text, and amounts that are blank or no number.
REGISTER = [
    ("A1", "A teller embezzled cash from the vault.", "1,200.50", "Retail"),
    ("A2", "A flood damaged the café in the head office.", "90000", "Property"),
    (
        "A3",
        "Ransomware encrypted the servers, and the log showed &lt;script&gt;alert(1)&lt;/script&gt;.",
        "",
        "<b>IT</b>",
    ),
    ("=A4&x", "=SUM(1) A trader hid losses with fictitious trades.", "5000000", "=Markets"),
    ("A5", "A clerk keyed the wrong amount into a payment.", "unknown", "Retail"),
    ("A5", "A manager harassed a colleague, who sued.", "300", "Retail"),
    ("A6", "", "7", "Retail"),
]


class Visitor(TestClient):
    """Fills in the pages' forms as a browser would."""

    def __init__(self, application, **options):
        super().__init__(application.asgi, "http://127.0.0.1", **{"client": ("127.0.0.1", 1), **options})
        self.application = application
        self.headers["accept"] = "text/html"

    def submit(self, page, action, **values):
        address, seen = re.search(rf'action="(/{action}[^"]*)">\s*<input[^>]*value="(\w+)"', page.text).groups()
        return self.post(html.unescape(address), data={"seen": seen, **values})

    def answer(self, key, category, **values):
        return self.submit(self.get("/incident", params={"id": key}), "answer", category=category, **values)

    def listed(self, **query):
        page = self.get("/incidents", params=query)
        assert page.status_code == 200
        return [html.unescape(name) for name in re.findall(r"data-item>(.*?)</a>", page.text)]

    @staticmethod
    def key_on(page):
        found = re.search(r'action="(/answer[^"]*)"', page.text)
        return found and parse_qs(urlsplit(html.unescape(found[1])).query)["id"][0]


@pytest.fixture
def register(tmp_path):
    with (path := tmp_path / "register.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text", "loss", "unit"), *REGISTER])
    return path


@pytest.fixture
def answers(tmp_path):
    return tmp_path / "answers.csv"


@pytest.fixture
def visit(model_path, register, answers):
    """Starts a site, by default on REGISTER, and gives a visitor to it."""

    def start(**changes):
        source = FileSource(register, answers)
        settings = {"model": model_path, "source": source, "fields": Fields(keep=["unit"]), "amount": "loss"}
        return Visitor(Application(Site.load(Settings(**settings | changes))))

    return start
