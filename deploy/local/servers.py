"""Apache Kafka (KRaft, one node) and Redis."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Self

from filelock import FileLock

from deploy.local.process import CACHE, Process, free_port, is_listening, require

POM = Path(__file__).with_name("pom.xml")
CLUSTER_ID = "cmlza3RhZy10ZXN0cy0wMQ"  # Kafka takes any 16 bytes, in Base64.
JAVA_OPTIONS = [
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # With the simplest collector and compiler, Kafka starts in half the time.
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]


def _jars(pom: Path) -> Path:
    """The folder of jars that `pom` names. Maven fetches them the first time."""
    folder = CACHE / f"kafka-{sha256(pom.read_bytes()).hexdigest()[:8]}"
    with FileLock(CACHE / "maven.lock"):  # Two test runs may ask at the same time.
        if not folder.exists():
            require("mvn", "maven")
            partial = folder.with_suffix(".part")
            maven = ["mvn", "--quiet", "--batch-mode", "--file", str(pom)]
            subprocess.run([*maven, "dependency:copy-dependencies", f"-DoutputDirectory={partial}"], check=True)
            partial.rename(folder)
    return folder


def java(main_class: str, *arguments: str | Path, pom: Path = POM) -> list[str | Path]:
    """The command that runs a class from the broker's jars, or from those that `pom` names."""
    require("java", "default-jre-headless")
    return ["java", *JAVA_OPTIONS, "-cp", _jars(pom) / "*", main_class, *arguments]


class Kafka(Process):
    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        listeners: Mapping[str, int] | None = None,
        settings: Mapping[str, object] | None = None,
        format_flags: Sequence[str] = (),
    ) -> None:
        """`listeners` maps security protocols to further ports, and `format_flags` go to Kafka's storage tool."""
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        controller = f"127.0.0.1:{free_port()}"
        ports = {"PLAINTEXT": self.port, **(listeners or {})}
        advertised = ",".join(f"{name}://127.0.0.1:{number}" for name, number in ports.items())
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{advertised},CONTROLLER://{controller}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": ",".join(["CONTROLLER:PLAINTEXT", *(f"{p}:{p}" for p in ports)]),
            "log.dirs": folder / "kafka",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.backoff.ms": 500,
            **(settings or {}),
        }
        config = folder / "kafka.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        format_storage = java("kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", config, *format_flags)
        subprocess.run(format_storage, check=True, capture_output=True)
        super().__init__(java("kafka.Kafka", config), folder / "kafka.log")

    def start(self) -> Self:
        super().start().wait_until(lambda: is_listening(self.port))
        return self


class Redis(Process):
    def __init__(self, folder: Path, port: int | None = None) -> None:
        require("redis-server", "redis-server")
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--dir", folder, "--save", ""]
        super().__init__(command, folder / "redis.log")

    def start(self) -> Self:
        super().start()
        assert self.process
        # Each line starts with the process id, which tells this run's lines from those before a restart.
        ready = re.compile(rf"^{self.process.pid}:.*Ready to accept", re.MULTILINE)
        self.wait_until(lambda: ready.search(self.log))
        return self
