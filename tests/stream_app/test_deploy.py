"""deploy/, as far as it can be checked without a Docker engine, a cluster or Grafana."""

import json
import math
import os
import re
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import kubernetes_validate
import pytest
import yaml
from typer.main import get_command

from deploy.grafana.generate import FILE, dashboard_json
from deploy.local.process import Process, free_port, require
from risktag_ui.cli.app import app
from stream_app.kafka.cluster import PASSWORD_VARIABLE
from tests.services.language_model import StandIn

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
RULES = yaml.safe_load((DEPLOY / "prometheus" / "alerts.yaml").read_text())
ZERO_WHEN_HEALTHY = (
    "Workers stalled",
    "Records waiting",
    "Records lost to retention",
    "Abstention",
    "Results awaiting an opinion",
    "Longest wait for an opinion",
    "Language model failures",
)


def promtool(*arguments):
    require("promtool", "prometheus")
    done = subprocess.run(["promtool", *arguments], cwd=DEPLOY / "prometheus", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_has_a_passing_case_and_a_runbook_entry():
    promtool("check", "config", "prometheus.yml")
    promtool("test", "rules", "alerts.test.yaml")
    cases, runbook = (
        (DEPLOY / "prometheus" / "alerts.test.yaml").read_text(),
        (ROOT / "docs" / "operations.md").read_text(),
    )
    for rule in RULES["groups"][0]["rules"]:
        assert f'alertname="{rule["alert"]}"' in cases and f"## {rule['alert']}\n" in runbook


def test_compose_needs_passwords_and_publishes_only_on_loopback():
    require("docker-compose", "docker-compose")
    command = ["docker-compose", "--profile", "web", "--file", DEPLOY / "compose.yaml", "config"]
    variables = {"MODELS": "/srv/models", "REDIS_PASSWORD": "one", "GRAFANA_PASSWORD": "two"}
    services = yaml.safe_load(subprocess.check_output(command, env=os.environ | variables))["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert len(ports) == 5 and all("127.0.0.1" in str(port) for port in ports)
    for service in services["worker"], services["web"]:
        assert service["read_only"]
        # With any other policy, or no stop signal, Docker never restarts a container that it has sent SIGHUP.
        assert (service["restart"], service["stop_signal"]) == ("always", "SIGTERM")
    for name in variables:
        assert subprocess.run(command, env=os.environ | variables | {name: ""}, capture_output=True).returncode != 0


def test_manifests_fit_the_kubernetes_schemas():
    files = DEPLOY / "kubernetes" / "worker.yaml", DEPLOY / "kubernetes" / "web.yaml"
    manifests = [manifest for file in files for manifest in yaml.safe_load_all(file.read_text())]
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.33", strict=True)
    manifests[1]["spec"]["replica"] = 1
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(manifests[1], "1.33", strict=True)


def test_deployments_set_only_variables_that_the_worker_reads():
    known = {f"RISKTAG_{option.name.upper()}" for option in get_command(app).commands["serve"].params}
    files = DEPLOY / "Dockerfile", DEPLOY / "compose.yaml", DEPLOY / "kubernetes" / "worker.yaml"
    used = {name for file in files for name in re.findall(r"RISKTAG_\w+", file.read_text())}
    assert used and used <= known | {PASSWORD_VARIABLE}


def test_the_dashboard_matches_its_generator():
    assert FILE.read_text() == dashboard_json(), "Run `make generate`."


class Prometheus(Process):
    """With the shipped alerts, and every wait before firing cut to two seconds."""

    def __init__(self, folder, workers):
        require("prometheus", "prometheus")
        self.port = free_port()
        rules = [rule | {"for": "2s"} if "for" in rule else rule for rule in RULES["groups"][0]["rules"]]
        (folder / "alerts.yaml").write_text(yaml.dump({"groups": [{"name": "risktag", "rules": rules}]}))
        targets = [f"127.0.0.1:{worker.port}" for worker in workers]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["alerts.yaml"],
            "scrape_configs": [{"job_name": "risktag", "static_configs": [{"targets": targets}]}],
        }
        (folder / "prometheus.yml").write_text(yaml.dump(config))
        flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
        super().__init__(
            ["prometheus", *flags, f"--web.listen-address=127.0.0.1:{self.port}"], folder / "prometheus.log"
        )

    def query(self, expression):
        self.wait_until(lambda: "Server is ready" in self.log)
        with urlopen(f"http://127.0.0.1:{self.port}/api/v1/query?{urlencode({'query': expression})}") as response:
            return json.load(response)["data"]["result"]

    def values(self, expression):
        return [value for series in self.query(expression) if not math.isnan(value := float(series["value"][1]))]

    def firing(self):
        return {series["metric"]["alertname"] for series in self.query('ALERTS{alertstate="firing"}')}


def test_every_panel_has_data_and_a_stall_fires_its_alert(rig, redis, sample_texts, tmp_path):
    flags = "--redis", redis.url, "--session-timeout", 4, *rig.enter_context(StandIn()).flags
    workers = [rig.worker(*flags) for _ in range(2)]
    with Prometheus(tmp_path, workers) as prometheus:
        prometheus.wait_until(lambda: prometheus.values("sum(risktag_ready)") == [2])
        rig.send_incidents(sample_texts * 3)
        rig.send("bad", b"{")
        rig.correct("1", "ET5")
        rig.settle()
        prometheus.wait_until(lambda: prometheus.values("sum(risktag_records_total)") == [len(sample_texts) * 3 + 2])
        prometheus.wait_until(lambda: prometheus.values("count(risktag_consumer_lag_records)") == [6])
        prometheus.wait_until(lambda: any(prometheus.values("increase(risktag_opinions_total[5m])")))

        panels = [panel for panel in json.loads(FILE.read_text())["panels"] if panel["type"] != "row"]
        for panel in panels:
            for target in panel["targets"]:
                values = prometheus.values(re.sub(r"\$__\w+", "5m", target["expr"].replace("$job", "risktag")))
                assert values, panel["title"]
                assert any(values) or panel["title"] in ZERO_WHEN_HEALTHY, panel["title"]
        subprocess.run(["promtool", "check", "metrics"], input=workers[0].get("/metrics")[1].encode(), check=True)
        prometheus.wait_until(lambda: not prometheus.firing())

        redis.process.send_signal(signal.SIGSTOP)
        rig.send("1", {"text": sample_texts[0]})
        prometheus.wait_until(prometheus.firing)
        assert prometheus.firing() == {"RisktagStalled"}
