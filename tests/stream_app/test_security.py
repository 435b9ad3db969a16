"""The worker and the tool commands against a broker that asks for certificates and passwords."""

import html
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from aiokafka.errors import InvalidSessionTimeoutError
from confluent_kafka.admin import AclBinding, AdminClient
from kafka.errors import KafkaTimeoutError

from deploy.local.process import free_port, wait_for
from risktag.errors import InputError
from stream_app.kafka import oauth
from stream_app.kafka.admin import explain
from stream_app.kafka.cluster import Cluster
from stream_app.state.store import RIGHTS
from tests.services.language_model import StandIn
from tests.services.secured import PASSWORD, SCOPE, USER, TokenEndpoint, access_token
from tests.services.web import WebProcess

ROOT = Path(__file__).parents[2]
DOCS = (ROOT / "docs" / "operations.md").read_text()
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


def grant_documented_rights(rig, command, user):
    [row] = [line for line in DOCS.splitlines() if line.startswith(f"| `{command}` |")]
    *cells, groups = [cell.strip(" `") for cell in row.split("|")[2:-1]]
    for topic, cell in zip(rig.topics, cells, strict=True):
        if cell:
            allow(rig, "TOPIC", topic, cell.replace("Configs", "_Configs").upper().split(", "), user)
    for group in re.findall(r"risktag[\w.]*", groups):
        allow(rig, "GROUP", group.replace("risktag", rig.cluster.group), ["READ"], user)


def as_user(kafka, folder, user):
    (folder / "token").write_text(access_token(user))
    return ["--broker", kafka.sasl_address, "--tls-ca", kafka.folder / "ca.crt", "--oauth-token-file", folder / "token"]


@pytest.fixture
def redis_url(redis):
    """Of a user with the documented rights."""
    [rights] = [line for line in DOCS.splitlines() if line.startswith("~risktag")]
    assert rights == RIGHTS  # As a refusal gives them.
    redis.client.execute_command("ACL", "SETUSER", USER, "on", f">{PASSWORD}", *rights.split())
    return redis.url.replace("//", f"//{USER}:{PASSWORD}@") + "/1"


@pytest.mark.parametrize("method", ["mutual TLS", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_worker_and_tools_sign_in(rig, kafka, redis_url, tmp_path, method):
    flags, user = sasl(kafka, method), USER
    if method == "mutual TLS":
        flags = ["--broker", kafka.mutual_address, "--tls-ca", kafka.folder / "ca.crt"]
        flags += ["--tls-cert", kafka.folder / "client.crt", "--tls-key", kafka.folder / "client.key"]
        user = "CN=client"
    for command in "serve --redis", "send":
        grant_documented_rights(rig, command, user)
    (tmp_path / "in.csv").write_text("id,text\n1,A flood closed the branch.\n")

    worker = rig.worker(*flags, "--redis", redis_url, env=SIGNED_IN)
    sent = rig.run("send", tmp_path / "in.csv", *flags, env=SIGNED_IN)
    assert sent.returncode == 0, sent.stderr
    assert rig.settle(worker).keys() == {"1"}
    assert PASSWORD not in worker.log + worker.get("/metrics")[1]


def test_a_worker_renews_its_token_and_goes_on_after_the_broker_ends_its_sessions(rig, kafka):
    grant_documented_rights(rig, "serve", USER)
    with TokenEndpoint(USER, seconds=4) as endpoint:
        flags = [*sasl(kafka, "OAUTHBEARER"), "--oauth-token-url", endpoint.url, "--oauth-scope", SCOPE]
        worker = rig.worker(*flags, env=SIGNED_IN).ready()
        granted = endpoint.granted
        for number in range(3):
            rig.send_incidents(["A flood closed the branch."], number)
            worker.wait_until(lambda: endpoint.granted > granted + number)  # noqa: B023 (called at once)
        rig.send_incidents(["A flood closed the branch."], 3)
        assert len(rig.settle(worker)) == 4 and worker.process.poll() is None
    assert PASSWORD not in worker.log and access_token(USER)[:19] not in worker.log


def test_a_refused_secret_or_token_is_named_as_such(rig, kafka):
    with TokenEndpoint(USER) as endpoint:
        flags = [*sasl(kafka, "OAUTHBEARER"), "--oauth-token-url", endpoint.url]
        wrong_secret = rig.run("topics", "create", *flags, env=os.environ | {"RISKTAG_SASL_PASSWORD": "hush"})
        wrong_scope = rig.run("topics", "create", *flags, "--oauth-scope", "mail", env=SIGNED_IN)
    assert "gave no token (HTTP 401)" in wrong_secret.stderr and "hush" not in wrong_secret.stderr
    assert wrong_scope.returncode == 1 and "--oauth" in wrong_scope.stderr


def test_a_client_secret_never_leaves_the_machine_unencrypted():
    with pytest.raises(InputError, match="https://"):
        oauth.TokenEndpoint("http://login.invalid/token", USER, PASSWORD, None)  # Making one sends nothing.


def test_each_tool_works_with_only_its_documented_rights(rig, kafka, redis_url, tmp_path):
    def run(command, *arguments):
        user = command.replace(" ", "-")
        grant_documented_rights(rig, command, user)
        done = rig.run(*command.split(), *arguments, *as_user(kafka, tmp_path, user))
        assert done.returncode == 0, done.stderr
        return done

    admin = AdminClient(rig.client)
    for future in admin.delete_topics(list(rig.topics)).values():
        future.result()
    wait_for(lambda: not admin.list_topics().topics.keys() & set(rig.topics))
    assert run("topics create", "--partitions", rig.partitions).stdout.count("created") == 4

    file = tmp_path / "in.csv"
    file.write_text("id,text,label\n1,A flood closed the branch.,ET5\n")
    rig.send("2", {"body": "Fire"})
    rig.correct("3", "ET5")
    assert "--partitioner" in run("send", file).stderr
    run("correct", file)
    run("correct", "--withdraw", "3")
    worker = rig.worker("--redis", redis_url)
    assert rig.settle(worker)["1"]["status"] == "corrected"
    assert "Wrote 1" in run("export", "--out", tmp_path / "out.csv").stdout
    assert "1 sent again" in run("replay-dead").stdout
    rig.settle(worker)
    assert "1 results, 1 corrections, 2 dead letters" in run("forget", "1", "2", "--redis", redis_url).stdout


def test_the_web_page_works_as_it_is_deployed_with_only_its_documented_rights(rig, kafka, redis_url, tmp_path):
    compose = yaml.safe_load((ROOT / "deploy" / "compose.yaml").read_text())
    deployment, _ = yaml.safe_load_all((ROOT / "deploy" / "kubernetes" / "web.yaml").read_text())
    commands = compose["services"]["web"]["command"], deployment["spec"]["template"]["spec"]["containers"][0]["args"]
    grant_documented_rights(rig, "web", "page")
    rig.send_incidents(["A flood closed the branch."] * 2)
    worker = rig.worker("--redis", redis_url)
    rig.settle(worker)

    for id, (_, _, *flags) in enumerate(commands):
        deployed = dict(flag.split("=") for flag in flags)
        local = ["--host", "127.0.0.1", "--port", 0, *rig.flags, *as_user(kafka, tmp_path, "page")]
        environment = os.environ | {"RISKTAG_REDIS": redis_url}
        with WebProcess([rig.model, *flags, *local], tmp_path / "web.log", env=environment) as web:
            assert web.request("GET", "/incidents").status_code == 401
            assert web.request("GET", "/metrics", headers={"Host": deployed["--allow-host"]}).status_code == 200
            person = {deployed["--user-header"]: "analyst"}
            page = web.request("GET", f"/incident?id={id}", headers=person).text
            assert "flood" in page
            form = {"category": "ET2", "seen": html.unescape(re.findall(r'name="seen" value="(.*?)"', page)[0])}
            web.request("POST", f"/answer?id={id}", headers=person, data=form)
        assert rig.settle(worker)[str(id)]["correction"]["who"] == "analyst"


def test_second_opinions_need_only_their_documented_rights(rig, kafka, redis_url, tmp_path):
    endpoint = rig.enter_context(StandIn())
    flags = "--redis", redis_url, "--session-timeout", 4, *endpoint.flags, "--llm-below", 1
    flags += tuple(as_user(kafka, tmp_path, "asker"))
    grant_documented_rights(rig, "serve --redis", "asker")
    refused = rig.worker(*flags)
    assert refused.process.wait(60) == 1 and rig.cluster.opinions_group in refused.log.splitlines()[-1]
    grant_documented_rights(rig, "serve --llm", "asker")
    rig.send_incidents(["A flood closed the branch."])
    rig.worker(*flags).wait_until(lambda: rig.latest().get("0", {}).get("decided_by") == "llm")


def test_a_missing_right_is_named_and_the_password_is_not_blamed(rig, kafka, tmp_path):
    for topic in rig.topics:
        allow(rig, "TOPIC", topic, ["DESCRIBE"], "onlooker")
    rig.send("1", b"{}", rig.topics.labelled)
    (tmp_path / "in.csv").write_text("id,text\n1,Fire\n")
    flags = as_user(kafka, tmp_path, "onlooker")
    new = f"{rig.cluster.topic}-new"
    attempts = {
        f'Create on the Kafka topic "{new}"': ["topics", "create", "--topic", new],
        f'Write on the Kafka topic "{rig.topics.incidents}"': ["send", tmp_path / "in.csv"],
        f'Read on the Kafka topic "{rig.topics.labelled}"': ["export", "--out", tmp_path / "out.csv"],
        f'Read on the Kafka group "{rig.cluster.group}.replay"': ["replay-dead"],
    }
    for right, arguments in attempts.items():
        done = rig.run(*arguments, *flags)
        assert done.returncode == 1 and right in done.stderr and "PASSWORD" not in done.stderr


def test_topics_are_created_with_the_right_to_create_alone(rig, kafka, tmp_path):
    cluster = Cluster(topic=f"{rig.cluster.topic}-new")
    for topic in cluster.topics:
        allow(rig, "TOPIC", topic, ["CREATE"], "creator")
    for outcome in "created", "already there":
        done = rig.run("topics", "create", "--topic", cluster.topic, *as_user(kafka, tmp_path, "creator"))
        assert done.stdout.count(outcome) == 4, done.stderr


def test_each_wrong_setting_gives_one_clear_line(rig, kafka):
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
        return rig.run("serve", "--model", rig.model, *mistake[0], env=mistake[1])

    with ThreadPoolExecutor(len(mistakes)) as pool:  # Most of their time is spent waiting.
        for (_, _, advice), done in zip(mistakes, pool.map(attempt, mistakes), strict=True):
            [line] = done.stderr.splitlines()
            assert done.returncode == 1 and advice in line and "hush" not in line


def test_a_sign_in_that_ends_without_a_reason_points_to_the_password():
    assert "RISKTAG_SASL_PASSWORD" in explain(KafkaTimeoutError(), Cluster(sasl_user=USER))
    assert "RISKTAG_SASL_PASSWORD" not in explain(KafkaTimeoutError(), Cluster())


def test_a_refused_session_timeout_is_not_taken_for_silence():
    assert "--session-timeout" in explain(InvalidSessionTimeoutError(), Cluster())


def test_a_refused_group_stops_the_worker(rig, kafka):
    for topic in rig.topics:
        allow(rig, "TOPIC", topic, ["READ", "WRITE"])
    worker = rig.worker(*sasl(kafka), env=SIGNED_IN)
    assert worker.process.wait(30) == 1
    assert "join the group" in worker.log.splitlines()[-1]


def test_a_password_goes_over_tls_unless_told_otherwise(monkeypatch):
    monkeypatch.setenv("RISKTAG_SASL_PASSWORD", PASSWORD)
    assert Cluster(sasl_user=USER).kafka_python_options()["security_protocol"] == "SASL_SSL"
    assert Cluster(sasl_user=USER, tls=False).kafka_python_options()["security_protocol"] == "SASL_PLAINTEXT"
