"""Apache Kafka (KRaft, one node) and Redis."""

import re
import subprocess
from hashlib import sha256
from pathlib import Path

from tests.services.process import CACHE, Process, free_port, is_listening, require

POM = Path(__file__).with_name("pom.xml")


def java(main_class, *arguments):
    """The command that runs one of Kafka's classes. Maven fetches the jars the first time."""
    require("java", "default-jre-headless")
    jars = CACHE / f"kafka-{sha256(POM.read_bytes()).hexdigest()[:8]}"
    if not jars.exists():
        require("mvn", "maven")
        partial = jars.with_suffix(".part")
        fetch = ["mvn", "-q", "-B", "-f", POM, "dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        subprocess.run(fetch, check=True)
        partial.rename(jars)
    light = ["-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]  # Starts in half the time.
    return ["java", *light, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{jars}/*", main_class, *arguments]


class Kafka(Process):
    def __init__(self, folder, port=None, listeners=None, settings=None, format_flags=()):
        """`listeners` adds ports by security protocol, beside the plain one."""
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
        layout = java("kafka.tools.StorageTool", "format", "-t", "cmlza3RhZy10ZXN0cy0wMQ", "-c", config, *format_flags)
        subprocess.run(layout, check=True, capture_output=True)
        super().__init__(java("kafka.Kafka", config), folder / "kafka.log")

    def start(self):
        super().start().wait_until(lambda: is_listening(self.port))
        return self


class Redis(Process):
    def __init__(self, folder, port=None):
        require("redis-server", "redis-server")
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--dir", folder, "--save", ""]
        super().__init__(command, folder / "redis.log")

    def start(self):
        super().start().wait_until(lambda: re.search(rf"^{self.process.pid}:.*Ready to accept", self.log, re.MULTILINE))
        return self
