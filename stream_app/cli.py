"""The `risktag` entry point. Command modules are light: each imports its libraries only when it runs."""

import sys
from importlib import import_module

import typer

from risktag.errors import RisktagError
from stream_app.commands.correct import correct
from stream_app.commands.replay_dead import replay_dead
from stream_app.commands.send import send
from stream_app.commands.serve import serve
from stream_app.commands.topics import create

OFFLINE = [
    "stream_app.commands.demo",
    "model_builder.commands.check",
    "model_builder.commands.build",
    "stream_app.commands.classify",
    "model_builder.commands.explain",
    "model_builder.commands.evaluate",
    "model_builder.commands.review",
    "model_builder.commands.diff",
]
FROM_ENVIRONMENT = {"auto_envvar_prefix": "RISKTAG"}

app = typer.Typer(
    help="Sort operational-risk incidents into a taxonomy, with no labelled examples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so incident text.
)
for module in OFFLINE:
    app.command(rich_help_panel="Models and files")(getattr(import_module(module), module.rpartition(".")[2]))
for command in serve, send, correct, replay_dead:
    app.command(rich_help_panel="Kafka", context_settings=FROM_ENVIRONMENT)(command)
topics = typer.Typer(help="Set up the topics.", no_args_is_help=True)
topics.command(context_settings=FROM_ENVIRONMENT)(create)
app.add_typer(topics, name="topics", rich_help_panel="Kafka")


def main() -> None:
    try:
        app(prog_name="risktag")
    except RisktagError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
