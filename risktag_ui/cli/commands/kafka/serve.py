"""`risktag serve`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from risktag_ui.cli.kafka_command import cluster_of
from risktag_ui.cli.llm_options import Llm, LlmBelow, LlmConcurrency, LlmModel, LlmRate, to_second_opinion
from risktag_ui.cli.options import Also, IdField, Keep, TextFields, to_fields
from stream_app.worker.formats import Format


def serve(
    context: Context,
    model: Annotated[Path, Option(metavar="FOLDER", help="The model. SIGHUP loads it again.")],
    redis: Annotated[str | None, Option(metavar="URL", help="Keeps corrections, latest results and counts.")] = None,
    id_field: IdField = None,
    text_field: TextFields = None,
    keep: Keep = None,
    also: Also = None,
    output_format: Annotated[
        Format, Option(help="Flat has plain columns, and connect adds their schema.")
    ] = Format.NESTED,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where /metrics, /healthz and /readyz listen.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="NUMBER", help="Their port; 0 picks a free one.")] = 9464,
    session_timeout: Annotated[
        int, Option(min=3, metavar="SECONDS", help="How long a worker may be silent, stalled or awaiting a delivery.")
    ] = 45,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_below: LlmBelow = None,
    llm_concurrency: LlmConcurrency = None,
    llm_rate: LlmRate = None,
) -> None:
    """Label incidents from Kafka until stopped."""
    from stream_app.worker.process import run
    from stream_app.worker.settings import Settings

    cluster = cluster_of(context)
    fields = to_fields(id_field, text_field, keep)
    second_opinion = to_second_opinion(llm, llm_model, llm_below, llm_concurrency, llm_rate)
    run(Settings(model, cluster, fields, output_format, redis, session_timeout, host, port, also or (), second_opinion))
