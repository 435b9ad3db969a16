"""The options of every command that can ask a language model. Name the parameters as the flags are named."""

from typing import Annotated

from typer import Option

from risktag.errors import InputError
from risktag.llm.endpoint import DEFAULT_BELOW, DEFAULT_CONCURRENCY, KEY_VARIABLE, Endpoint

PANEL = "Language model"
MAX_CONCURRENCY = 512

_URL = Option(
    "--llm",
    metavar="URL",
    help=f"An OpenAI-compatible server to send to. Its key, if any, is read from {KEY_VARIABLE}.",
    rich_help_panel=PANEL,
)
_MODEL = Option("--llm-model", metavar="NAME", help="The language model's name on that server.", rich_help_panel=PANEL)

RequiredLlm = Annotated[str, _URL]
RequiredLlmModel = Annotated[str, _MODEL]
Llm = Annotated[str | None, _URL]
LlmModel = Annotated[str | None, _MODEL]
LlmBelow = Annotated[
    float | None,
    Option(
        "--llm-below",
        metavar="SCORE",
        min=0,
        max=1,
        show_default=str(DEFAULT_BELOW),
        help="Ask about results whose leaf scores under this, abstentions and other languages. 1 asks about all.",
        rich_help_panel=PANEL,
    ),
]
LlmConcurrency = Annotated[
    int | None,
    Option(
        "--llm-concurrency",
        metavar="N",
        min=1,
        max=MAX_CONCURRENCY,
        show_default=str(DEFAULT_CONCURRENCY),
        help="How many requests may be under way at once.",
        rich_help_panel=PANEL,
    ),
]
LlmRate = Annotated[
    int | None,
    Option("--llm-rate", metavar="N", min=1, help="The most requests to send in a minute.", rich_help_panel=PANEL),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show the first request and the totals, and send nothing.", rich_help_panel=PANEL)
]


def to_endpoint(url: str, model: str | None, concurrency: int | None, rate: int | None) -> Endpoint:
    return Endpoint(url, model or "", concurrency or DEFAULT_CONCURRENCY, rate)


def to_second_opinion(
    url: str | None,
    model: str | None,
    below: float | None,
    concurrency: int | None,
    rate: int | None,
    dry_run: bool = False,
) -> tuple[Endpoint, float] | None:
    """The endpoint and the score to ask under, for commands where --llm is optional. None without it."""
    if url is None:
        if dry_run or any(option is not None for option in (model, below, concurrency, rate)):
            raise InputError("The language model's options need --llm, the server's address. There is no default.")
        return None
    return to_endpoint(url, model, concurrency, rate), DEFAULT_BELOW if below is None else below
