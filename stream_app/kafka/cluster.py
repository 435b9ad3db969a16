"""How to reach Kafka and which topics to use: the settings that the worker and every tool share."""

import os
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from risktag.errors import InputError

if TYPE_CHECKING:  # Imported where they are used, so that `risktag --help` stays quick.
    from ssl import SSLContext

    from stream_app.kafka.oauth import TokenSource

PASSWORD_VARIABLE = "RISKTAG_SASL_PASSWORD"  # No flag: any user of a machine can read a command line.


class Mechanism(StrEnum):
    PLAIN = "PLAIN"
    SCRAM_SHA_256 = "SCRAM-SHA-256"
    SCRAM_SHA_512 = "SCRAM-SHA-512"
    OAUTHBEARER = "OAUTHBEARER"


class Topics(NamedTuple):
    incidents: str
    labelled: str
    dead: str
    corrections: str


@dataclass(frozen=True)
class Cluster:
    """Each field is the command-line option of the same name."""

    broker: str = "127.0.0.1:9092"
    topic: str = "incidents"
    labelled_topic: str | None = None
    dead_topic: str | None = None
    corrections_topic: str | None = None
    group: str = "risktag"
    tls: bool | None = None
    tls_ca: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    sasl_user: str | None = None
    sasl_mechanism: Mechanism = Mechanism.SCRAM_SHA_512
    oauth_token_url: str | None = None
    oauth_scope: str | None = None
    oauth_token_file: Path | None = None

    @property
    def opinions_group(self) -> str:
        return f"{self.group}.opinions"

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

    @property
    def uses_oauth(self) -> bool:
        return self.sasl_mechanism == Mechanism.OAUTHBEARER or bool(self.oauth_token_url or self.oauth_token_file)

    def kafka_python_options(self) -> dict[str, Any]:
        """Arguments for any client of kafka-python, which the tools use."""
        options = self._shared_options()
        if self.uses_oauth:
            from stream_app.kafka.oauth import KafkaPythonTokens

            options["sasl_oauth_token_provider"] = KafkaPythonTokens(self._tokens)
        return options

    def aiokafka_options(self) -> dict[str, Any]:
        """Arguments for any client of aiokafka, which the worker uses."""
        options = self._shared_options()
        if self.uses_oauth:
            from stream_app.kafka.oauth import AiokafkaTokens

            options["sasl_oauth_token_provider"] = AiokafkaTokens(self._tokens)
        return options

    def _shared_options(self) -> dict[str, Any]:
        sasl = bool(self.sasl_user) or self.uses_oauth
        tls = self.tls if self.tls is not None else bool(self.tls_ca or self.tls_cert or sasl)
        options: dict[str, Any] = {
            "bootstrap_servers": [broker.strip() for broker in self.broker.split(",")],
            "client_id": "risktag",
            "security_protocol": ("SASL_" if sasl else "") + ("SSL" if tls else "PLAINTEXT"),
            "ssl_context": self._tls_context() if tls else None,
        }
        if self.uses_oauth:
            options["sasl_mechanism"] = Mechanism.OAUTHBEARER.value
        elif self.sasl_user:
            options["sasl_mechanism"] = self.sasl_mechanism.value
            options["sasl_plain_username"] = self.sasl_user
            options["sasl_plain_password"] = _password()
        return options

    @cached_property
    def _tokens(self) -> "TokenSource":
        from stream_app.kafka.oauth import TokenEndpoint, TokenFile

        tokens: TokenSource
        if self.oauth_token_file and not self.oauth_token_url:
            tokens = TokenFile(self.oauth_token_file)
        elif self.oauth_token_url and self.sasl_user and not self.oauth_token_file:
            tokens = TokenEndpoint(self.oauth_token_url, self.sasl_user, _password(), self.oauth_scope)
        else:
            raise InputError("OAUTHBEARER needs either --oauth-token-url and --sasl-user, or --oauth-token-file.")
        tokens.token()  # Fails here with its cause. Inside a Kafka client it would be retried until a timeout.
        return tokens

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


def _password() -> str:
    if not (password := os.environ.get(PASSWORD_VARIABLE)):
        raise InputError(f"--sasl-user needs a password. Set {PASSWORD_VARIABLE}.")
    return password
