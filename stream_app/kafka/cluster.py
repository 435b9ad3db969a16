"""How to reach Kafka and which topics to use: the options that the worker and every tool command share."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from risktag.errors import InputError

if TYPE_CHECKING:
    from ssl import SSLContext

PASSWORD_VARIABLE = "RISKTAG_SASL_PASSWORD"  # No flag: any user of a machine can read a command line.


class Mechanism(StrEnum):
    PLAIN = "PLAIN"
    SCRAM_SHA_256 = "SCRAM-SHA-256"
    SCRAM_SHA_512 = "SCRAM-SHA-512"


class Topics(NamedTuple):
    incidents: str
    labelled: str
    dead: str
    corrections: str


def _option(help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Kafka")


@dataclass(frozen=True)
class Cluster:
    broker: Annotated[str, _option("Brokers to start from, comma-separated.", "HOST:PORT")] = "127.0.0.1:9092"
    topic: Annotated[str, _option("The topic of incidents.", "NAME")] = "incidents"
    labelled_topic: Annotated[str | None, _option("By default TOPIC.labelled.", "NAME")] = None
    dead_topic: Annotated[str | None, _option("By default TOPIC.dead.", "NAME")] = None
    corrections_topic: Annotated[str | None, _option("By default TOPIC.corrections.", "NAME")] = None
    group: Annotated[str, _option("The workers' consumer group.", "NAME")] = "risktag"
    tls: Annotated[bool | None, _option("On by default with a certificate or a SASL user.")] = None
    tls_ca: Annotated[Path | None, _option("The CA of the brokers. By default, the system's.", "FILE")] = None
    tls_cert: Annotated[Path | None, _option("A client certificate, for mutual TLS.", "FILE")] = None
    tls_key: Annotated[Path | None, _option("Its key, if that is in another file.", "FILE")] = None
    sasl_user: Annotated[str | None, _option(f"The password is read from {PASSWORD_VARIABLE}.", "NAME")] = None
    sasl_mechanism: Annotated[Mechanism, _option("How the SASL user signs in.")] = Mechanism.SCRAM_SHA_512

    @property
    def topics(self) -> Topics:
        topics = Topics(
            self.topic,
            self.labelled_topic or f"{self.topic}.labelled",
            self.dead_topic or f"{self.topic}.dead",
            self.corrections_topic or f"{self.topic}.corrections",
        )
        if len(set(topics)) < len(topics):
            raise InputError(f"The four topics need four names, not {', '.join(topics)}.")
        return topics

    def client_options(self) -> dict[str, Any]:
        """Arguments for any client of aiokafka or kafka-python, which name them alike."""
        tls = self.tls if self.tls is not None else bool(self.tls_ca or self.tls_cert or self.sasl_user)
        options: dict[str, Any] = {
            "bootstrap_servers": [broker.strip() for broker in self.broker.split(",")],
            "client_id": "risktag",
            "security_protocol": ("SASL_" if self.sasl_user else "") + ("SSL" if tls else "PLAINTEXT"),
            "ssl_context": self._tls_context() if tls else None,
        }
        if self.sasl_user:
            if not (password := os.environ.get(PASSWORD_VARIABLE)):
                raise InputError(f"--sasl-user needs a password. Set {PASSWORD_VARIABLE}.")
            options["sasl_mechanism"] = self.sasl_mechanism.value
            options["sasl_plain_username"] = self.sasl_user
            options["sasl_plain_password"] = password
        return options

    def _tls_context(self) -> "SSLContext":
        import ssl

        try:
            context = ssl.create_default_context(cafile=self.tls_ca)
            if self.tls_cert:
                context.load_cert_chain(self.tls_cert, self.tls_key, password="")  # So that it never prompts.
        except OSError as error:
            files = ", ".join(str(path) for path in (self.tls_ca, self.tls_cert, self.tls_key) if path)
            raise InputError(f"Cannot load {files} as unencrypted PEM: {error.strerror}.") from error
        return context


def with_cluster(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of Cluster as options, in place of its `cluster` parameter."""
    shared = signature(Cluster).parameters
    own = [parameter for parameter in signature(command).parameters.values() if parameter.name != "cluster"]
    parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

    @wraps(command)
    def spread(**options: Any) -> None:
        cluster = Cluster(**{name: options.pop(name) for name in shared})
        command(cluster=cluster, **options)

    spread.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread
