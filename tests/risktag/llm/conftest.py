import pytest
from typer.testing import CliRunner

from risktag.llm.cache import AnswerCache
from risktag.llm.client import Client
from risktag.llm.endpoint import Endpoint
from risktag.llm.labelling import Labeller
from risktag.taxonomy import Category, Taxonomy
from risktag_ui.cli.app import app
from tests.services.language_model import StandIn


@pytest.fixture
def server():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RISKTAG_CACHE", str(tmp_path / "cache"))
    return AnswerCache()


@pytest.fixture
def taxonomy():
    return Taxonomy(
        [
            Category(("Fraud",), "F", "Someone cheated."),
            Category(("Fraud", "Cards"), "F1", keywords=("skimming",)),
            Category(("Fraud", "Cheques"), "F2"),
            Category(("Outage",), "O"),
        ]
    )


@pytest.fixture
def labeller(server, taxonomy):
    def make(taxonomy=taxonomy, cache=None, url=None, model="stand-in", **settings):
        return Labeller(Client(Endpoint(url or server.url, model, **settings), cache), taxonomy)

    return make


@pytest.fixture
def run(server, cache):
    """Runs a command against the stand-in."""

    def invoke(*arguments):
        result = CliRunner().invoke(app, [*map(str, arguments), *server.flags], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return invoke
