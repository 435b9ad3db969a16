"""The `risktag` entry point. Every module under commands/ is a command."""

import logging
import re
import sys
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

import typer

from risktag.errors import RisktagError
from risktag_ui.cli.commands import kafka, models
from risktag_ui.cli.kafka_command import FROM_ENVIRONMENT, KafkaCommand

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # All but the line break.

app = typer.Typer(
    help="Sort operational-risk incidents into a taxonomy, with no labelled examples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so incident text.
)


def _add_commands(package: ModuleType, **options: Any) -> None:
    for module in iter_modules(package.__path__):
        command = getattr(import_module(f"{package.__name__}.{module.name}"), module.name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=module.name, rich_help_panel=options["rich_help_panel"])
        else:
            app.command(**options)(command)


_add_commands(models, rich_help_panel="Models and files")
_add_commands(kafka, rich_help_panel="Kafka", cls=KafkaCommand, context_settings=FROM_ENVIRONMENT)


class _StandardError(logging.Handler):
    """Looks up the stream for each line, since a progress bar replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def _say_what_is_read() -> None:
    readers = logging.getLogger("risktag.files")
    readers.setLevel(logging.INFO)
    readers.addHandler(_StandardError())
    readers.propagate = False


def main() -> None:
    _say_what_is_read()
    try:
        app(prog_name="risktag")
    except RisktagError as error:
        sys.exit(f"Error: {_CONTROL_CHARACTERS.sub(' ', str(error))}")  # A message may quote a file's cells.
    except ModuleNotFoundError as error:  # The worker's image has only the packages that a worker needs.
        advice = "Use the full image, or run `pip install .` in a clone."
        sys.exit(f"Error: this command needs the package {error.name}, which is not installed. {advice}")
    except MemoryError:
        sys.exit("Error: out of memory. Split the input, or give the command more memory.")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
