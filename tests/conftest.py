import pytest

from model_builder.build import build
from risktag import Model
from risktag.files import SAMPLE, read_incidents, read_taxonomy
from risktag.taxonomy import Taxonomy


@pytest.fixture(scope="session")
def sample_texts():
    return [incident.text for incident in read_incidents(SAMPLE)]


@pytest.fixture(scope="session")
def model_path(tmp_path_factory, sample_texts):
    """Basel, built on the sample with default settings."""
    path = tmp_path_factory.mktemp("models") / "basel"
    build(read_taxonomy("basel"), sample_texts).save(path)
    return path


@pytest.fixture(scope="session")
def model(model_path):
    return Model.load(model_path)


@pytest.fixture(scope="session")
def other_model_path(tmp_path_factory, sample_texts):
    """The same without ET5, Damage to physical assets."""
    path = tmp_path_factory.mktemp("models") / "smaller"
    categories = [c for c in read_taxonomy("basel") if c.path[0] != "Damage to physical assets"]
    build(Taxonomy(categories), sample_texts).save(path)
    return path
