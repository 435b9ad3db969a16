"""The worker and the tool commands against a broker that asks for certificates and passwords."""

import os
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

import pytest
from confluent_kafka.admin import AclBinding, AdminClient
from kafka.errors import KafkaTimeoutError

from deploy.local.process import free_port
from stream_app.kafka.admin import explain
from stream_app.kafka.cluster import Cluster
from tests.services.secured import PASSWORD, USER

SIGNED_IN = os.environ | {"RISKTAG_SASL_PASSWORD": PASSWORD}


def sasl(kafka, mechanism="PLAIN", ca="ca.crt"):
    return [
        "--broker",
        kafka.sasl_address,
        "--tls-ca",
        kafka.folder / ca,
        "--sasl-user",
        USER,
        "--sasl-mechanism",
        mechanism,
    ]


def allow(rig, kind, name, operations, user=USER):
    admin = AdminClient(rig.client)
    rights = [AclBinding(kind, name, "LITERAL", f"User:{user}", "*", operation, "ALLOW") for operation in operations]
    for future in admin.create_acls(rights).values():
        future.result()


@pytest.mark.parametrize("method", ["mutual TLS", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_worker_and_tools_connect_with_only_the_documented_rights(rig, kafka, redis, tmp_path, method):
    flags, user = sasl(kafka, method), USER
    if method == "mutual TLS":
        flags = ["--broker", kafka.mutual_address, "--tls-ca", kafka.folder / "ca.crt"]
        flags, user = (
            [*flags, "--tls-cert", kafka.folder / "client.crt", "--tls-key", kafka.folder / "client.key"],
            "CN=client",
        )
    allow(rig, "GROUP", rig.cluster.group, ["READ"], user)
    allow(rig, "TOPIC", rig.topics.incidents, ["READ", "WRITE"], user)  # Writing is for `send`.
    allow(rig, "TOPIC", rig.topics.labelled, ["READ", "WRITE", "DESCRIBE_CONFIGS"], user)
    allow(rig, "TOPIC", rig.topics.corrections, ["READ", "DESCRIBE_CONFIGS"], user)
    allow(rig, "TOPIC", rig.topics.dead, ["WRITE"], user)
    (tmp_path / "in.csv").write_text("id,text\n1,A flood closed the branch.\n")

    worker = rig.worker(*flags, "--redis", redis.url, env=SIGNED_IN)
    sent = rig.run("send", tmp_path / "in.csv", *flags, env=SIGNED_IN)
    assert (sent.returncode, sent.stderr) == (0, "")
    assert rig.settle(worker).keys() == {"1"}
    assert PASSWORD not in worker.log + worker.get("/metrics")[1]


def test_each_wrong_setting_gives_one_clear_line_within_30_seconds(rig, kafka):
    wrong_password = os.environ | {"RISKTAG_SASL_PASSWORD": "hush"}
    mistakes = [
        (["--broker", f"127.0.0.1:{free_port()}"], SIGNED_IN, "No answer from Kafka"),
        (["--topic", "absent"], SIGNED_IN, "no topic"),
        (sasl(kafka), wrong_password, "RISKTAG_SASL_PASSWORD"),
        (sasl(kafka, "SCRAM-SHA-512"), wrong_password, "RISKTAG_SASL_PASSWORD"),
        (sasl(kafka, ca="other-ca.crt"), SIGNED_IN, "certificate verify failed"),
        (["--broker", kafka.mutual_address, "--tls-ca", kafka.folder / "ca.crt"], SIGNED_IN, "--tls"),
    ]

    def attempt(mistake):
        started = monotonic()
        done = rig.run("serve", "--model", rig.model, *mistake[0], env=mistake[1])
        return done, monotonic() - started

    with ThreadPoolExecutor(len(mistakes)) as pool:  # Most of their time is spent waiting.
        for (_, _, advice), (done, seconds) in zip(mistakes, pool.map(attempt, mistakes), strict=True):
            [line] = done.stderr.splitlines()
            assert done.returncode == 1 and advice in line and "hush" not in line and seconds < 30


def test_a_sign_in_that_ends_without_a_reason_points_to_the_password():
    assert "RISKTAG_SASL_PASSWORD" in explain(KafkaTimeoutError(), Cluster(sasl_user=USER))
    assert "RISKTAG_SASL_PASSWORD" not in explain(KafkaTimeoutError(), Cluster())


def test_a_refused_group_stops_the_worker(rig, kafka):
    allow(rig, "GROUP", rig.cluster.group, ["READ"], "someone else")
    worker = rig.worker(*sasl(kafka), env=SIGNED_IN)
    assert worker.process.wait(30) == 1
    assert "join the group" in worker.log.splitlines()[-1]


def test_a_password_goes_over_tls_unless_told_otherwise(monkeypatch):
    monkeypatch.setenv("RISKTAG_SASL_PASSWORD", PASSWORD)
    assert Cluster(sasl_user=USER).kafka_python_options()["security_protocol"] == "SASL_SSL"
    assert Cluster(sasl_user=USER, tls=False).kafka_python_options()["security_protocol"] == "SASL_PLAINTEXT"
