import pytest
from redis import Redis as RedisClient

from deploy.local.process import MissingProgramError
from deploy.local.servers import Redis
from tests.services.rig import Rig
from tests.services.secured import SecuredKafka


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A test whose program is missing is skipped, with how to get it."""
    if call.excinfo and call.excinfo.errisinstance(MissingProgramError):
        advice = str(call.excinfo.value)
        call.excinfo = pytest.CallInfo.from_call(lambda: pytest.skip(advice), call.when).excinfo
    return (yield)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with SecuredKafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server, RedisClient.from_url(server.url, decode_responses=True) as server.client:
        yield server


@pytest.fixture
def rig(kafka, tmp_path, model_path):
    with Rig(kafka, tmp_path, model_path) as rig:
        yield rig
