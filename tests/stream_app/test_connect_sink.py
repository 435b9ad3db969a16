"""Kafka Connect, with the shipped settings for a JDBC sink, keeps a PostgreSQL table of the results."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from deploy.local.process import Process, free_port, require
from deploy.local.servers import java

ROOT = Path(__file__).parents[2]
POM = ROOT / "tests" / "services" / "connect-pom.xml"
TEXT = "Criminals skimmed cards at a cash machine and used the cloned cards abroad."


@pytest.fixture
def postgres(tmp_path):
    require("pg_config", "postgresql")
    programs = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
    require(str(programs / "initdb"), "postgresql")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        create = [programs / "initdb", "--no-sync", "--username=risktag", "--auth=trust", "--encoding=UTF8", folder]
        subprocess.run(create, user=user, cwd=folder, check=True, capture_output=True)
        port = free_port()
        command = [programs / "postgres", "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", folder]
        with Process(command, tmp_path / "postgres.log", user=user, cwd=folder) as server:
            server.wait_until(lambda: "ready to accept" in server.log)
            server.port = port
            yield server
            server.process.send_signal(signal.SIGQUIT)  # Unlike a kill, this also ends its children.
            server.process.wait()


def rows(postgres):
    """By id. Empty until the sink has made its table."""
    command = ["psql", "-At", f"postgresql://risktag@127.0.0.1:{postgres.port}/postgres"]
    done = subprocess.run([*command, "-c", "SELECT row_to_json(results) FROM results"], capture_output=True, text=True)
    return {row["id"]: row for row in map(json.loads, done.stdout.splitlines())}


def sink(rig, postgres, folder):
    settings = (ROOT / "deploy" / "connect" / "jdbc-sink.properties").read_text()
    settings = settings.replace("incidents.labelled", rig.topics.labelled).replace(":5432", f":{postgres.port}")
    (folder / "sink.properties").write_text(settings)
    (folder / "connect.properties").write_text(
        f"bootstrap.servers={rig.cluster.broker}\n"
        f"listeners=http://127.0.0.1:{free_port()}\n"
        f"offset.storage.file.filename={folder}/offsets\n"
        "key.converter=org.apache.kafka.connect.json.JsonConverter\n"
        "value.converter=org.apache.kafka.connect.json.JsonConverter\n"
        "plugin.discovery=service_load\n"
    )
    files = folder / "connect.properties", folder / "sink.properties"
    command = java("org.apache.kafka.connect.cli.ConnectStandalone", *files, pom=POM)
    return Process(command, folder / "connect.log")


def test_a_jdbc_sink_follows_results_corrections_and_deletes(rig, redis, postgres, tmp_path):
    worker = rig.worker("--redis", redis.url, "--output-format", "connect", "--keep", "Loss USD")
    for id, text, loss in ("1", "", None), ("2", TEXT, 748000.5), ("3", TEXT, "n/a\0"), ("4", TEXT, [1, 2]):
        rig.send(id, {"text": text, "Loss USD": loss})
    rig.settle(worker)

    with sink(rig, postgres, tmp_path) as connect:
        connect.wait_until(lambda: len(rows(postgres)) == 4, 180)
        rig.send("4", None)
        rig.correct("3", "ET5")
        connect.wait_until(lambda: "4" not in (now := rows(postgres)) and now["3"]["status"] == "corrected")
    table = rows(postgres)
    assert {id: row["Loss USD"] for id, row in table.items()} == {"1": None, "2": "748000.5", "3": "n/a"}
    assert table["1"]["level_1_score"] is None and 0 < table["2"]["level_1_score"] <= 1
    assert (table["3"]["code"], table["3"]["correction_text_changed"]) == ("ET5", False)
