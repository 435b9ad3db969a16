"""The `risktag` entry point. Command modules are light: each imports its libraries only when it runs."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from risktag.errors import RisktagError

PANELS = {
    "Models": ("model_builder.commands", ["check", "build", "explain", "evaluate", "review", "diff"]),
    "Labelling": ("stream_app.commands", ["demo", "classify", "serve", "send", "correct", "replay_dead"]),
}

app = typer.Typer(
    help="Sort operational-risk incidents into a taxonomy, with no labelled examples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so incident text.
)
app.callback()(lambda: None)
for panel, (package, names) in PANELS.items():
    for name in names:
        if find_spec(f"{package}.{name}"):
            app.command(rich_help_panel=panel)(getattr(import_module(f"{package}.{name}"), name))


def main() -> None:
    try:
        app(prog_name="risktag")
    except RisktagError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
