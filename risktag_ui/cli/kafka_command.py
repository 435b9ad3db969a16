"""The options that say how to reach Kafka, declared once for every command that does."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option, Typer
from typer.core import TyperCommand
from typer.main import get_command

from stream_app.kafka.cluster import PASSWORD_VARIABLE, Cluster, Mechanism
from stream_app.kafka.partitioners import Partitioner

FROM_ENVIRONMENT = {"auto_envvar_prefix": "RISKTAG"}  # Context settings: --id-field is also RISKTAG_ID_FIELD.

PartitionerOption = Annotated[
    Partitioner | None,
    Option(help="How the topic's other producers place keys: librdkafka uses crc32. By default, read from the topic."),
]

_shared = Typer(add_completion=False)


def _option(help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Kafka")


@_shared.command()
def _cluster(
    broker: Annotated[str, _option("Brokers to start from, comma-separated.", "HOST:PORT")] = Cluster.broker,
    topic: Annotated[str, _option("The topic of incidents.", "NAME")] = Cluster.topic,
    labelled_topic: Annotated[str | None, _option("By default TOPIC.labelled.", "NAME")] = None,
    dead_topic: Annotated[str | None, _option("By default TOPIC.dead.", "NAME")] = None,
    corrections_topic: Annotated[str | None, _option("By default TOPIC.corrections.", "NAME")] = None,
    group: Annotated[str, _option("The workers' consumer group.", "NAME")] = Cluster.group,
    tls: Annotated[bool | None, _option("On by default with a certificate or SASL.")] = None,
    tls_ca: Annotated[Path | None, _option("The CA of the brokers. By default, the system's.", "FILE")] = None,
    tls_cert: Annotated[Path | None, _option("A client certificate, for mutual TLS.", "FILE")] = None,
    tls_key: Annotated[Path | None, _option("Its key, if that is in another file.", "FILE")] = None,
    sasl_user: Annotated[str | None, _option(f"The password is read from {PASSWORD_VARIABLE}.", "NAME")] = None,
    sasl_mechanism: Annotated[Mechanism, _option(f"One of {', '.join(Mechanism)}.", "NAME")] = Cluster.sasl_mechanism,
    oauth_token_url: Annotated[str | None, _option("Gives the SASL user its OAUTHBEARER tokens.", "URL")] = None,
    oauth_scope: Annotated[str | None, _option("The scope to ask it for.", "SCOPE")] = None,
    oauth_token_file: Annotated[Path | None, _option("Or a token that another program renews.", "FILE")] = None,
) -> Cluster:
    return Cluster(**locals())


class KafkaCommand(TyperCommand):
    """A command that has the options above after its own. It gets their values from `cluster_of`."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._shared = get_command(_shared)
        self.params += self._shared.params

    def invoke(self, ctx: Any) -> Any:
        values = {option.name: ctx.params.pop(option.name) for option in self._shared.params}
        ctx.obj = ctx.invoke(self._shared.callback, **values)
        return super().invoke(ctx)


def cluster_of(context: Context) -> Cluster:
    cluster: Cluster = context.obj
    return cluster


def names_a_broker(context: Context) -> bool:
    """Whether --broker or RISKTAG_BROKER was given, for a command that also works without Kafka."""
    source = context.get_parameter_source("broker")
    return source is not None and source.name != "DEFAULT"
