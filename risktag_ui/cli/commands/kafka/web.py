"""`risktag web`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from risktag.errors import InputError
from risktag_ui.cli.kafka_command import cluster_of, names_a_broker
from risktag_ui.cli.llm_options import Llm, LlmBelow, LlmConcurrency, LlmModel, LlmRate, to_second_opinion
from risktag_ui.cli.options import Also, IdField, Keep, ModelArgument, TextFields, to_fields

DEFAULT_ANSWERS = Path("answers.csv")


def _sign_in(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Sign-in (the API's token is in RISKTAG_WEB_TOKEN)")


def web(
    context: Context,
    model: ModelArgument,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Incidents. For live mode, give --broker.")] = None,
    answers: Annotated[
        Path | None, Option(metavar="FILE.csv", show_default=str(DEFAULT_ANSWERS), help="Where FILE's answers go.")
    ] = None,
    keep: Keep = None,
    amount: Annotated[str | None, Option(metavar="NAME", help="The field that holds the amount of the loss.")] = None,
    id_field: IdField = None,
    text_field: TextFields = None,
    also: Also = None,
    redis: Annotated[str | None, Option(metavar="URL", help="The workers' Redis, for live mode.")] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs sign-in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="NUMBER", help="0 picks a free one.")] = 8000,
    user_header: Annotated[str | None, _sign_in("The header in which a proxy names the person.", "NAME")] = None,
    trusted_proxy: Annotated[list[str] | None, _sign_in("Its address or network. Repeatable.", "ADDRESS")] = None,
    allow_host: Annotated[list[str] | None, _sign_in("A name that the site goes by. Repeatable.", "NAME")] = None,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_below: LlmBelow = None,
    llm_concurrency: LlmConcurrency = None,
    llm_rate: LlmRate = None,
) -> None:
    """See, review and correct a file or the live stream in a browser, and classify over HTTP."""
    from risktag_ui.web.access import TOKEN_VARIABLE, Access
    from risktag_ui.web.server import serve
    from risktag_ui.web.settings import FileSource, LiveSource, Settings

    source: FileSource | LiveSource | None = None
    if file:
        # RISKTAG_BROKER may be set for other commands, so only the flags conflict with a file.
        if any(_is_typed(context, name) for name in ("broker", "redis")):
            raise InputError("Give either a FILE, or --broker and --redis for live mode.")
        source = FileSource(file, answers or DEFAULT_ANSWERS)
    elif answers:
        raise InputError("--answers needs a FILE. In live mode, an answer is a correction in Kafka.")
    elif redis:
        source = LiveSource(cluster_of(context), redis)
    elif names_a_broker(context):
        raise InputError("Live mode needs --redis, the URL of the Redis in which the workers keep corrections.")

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    serve(
        Settings(
            model=model,
            source=source,
            fields=to_fields(id_field, text_field, keep),
            amount=amount,
            also=also or (),
            second_opinion=to_second_opinion(llm, llm_model, llm_below, llm_concurrency, llm_rate),
            access=Access(host, allow_host or (), user_header, trusted_proxy or (), token),
            port=port,
        )
    )


def _is_typed(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"
