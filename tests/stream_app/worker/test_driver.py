"""The worker overrides private parts of Faust. When Faust changes, read driver.py against it again."""

import asyncio
from importlib.metadata import version

from faust.transport.drivers import aiokafka as stock

from stream_app.kafka.cluster import Cluster
from stream_app.worker import driver


def test_faust_is_the_version_that_the_driver_was_written_for():
    assert version("faust-streaming") == "0.15.3"
    for ours in driver.App, driver.Boot, driver.Consumer, driver.Producer, driver.Unparsed, driver.Web:
        overrides = {name for name, value in vars(ours).items() if callable(value)} - {"batches"}
        assert all(hasattr(ours.__base__, name) for name in overrides)


def test_aiokafka_is_the_version_whose_fetcher_is_overridden():
    assert version("aiokafka").startswith("0.14."), "Read fetching.py, delivery.py and metadata.py against it again."


def test_the_producer_is_idempotent_and_keeps_the_password_inside_tls(monkeypatch):
    monkeypatch.setenv("RISKTAG_SASL_PASSWORD", "password")
    monkeypatch.setattr(stock.aiokafka, "AIOKafkaProducer", dict)

    async def options():
        return driver.App(Cluster(sasl_user="worker"), None, None).producer._new_producer()

    expected = {"enable_idempotence": True, "acks": "all", "security_protocol": "SASL_SSL"}
    assert expected.items() <= asyncio.run(options()).items()
