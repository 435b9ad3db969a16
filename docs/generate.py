"""Writes commands.md from the command line's own help: `make generate`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import EnumType
from pathlib import Path
from typing import Any

from typer.core import TyperGroup
from typer.main import get_command

from risktag_ui.cli.app import app

PAGE = Path(__file__).with_name("commands.md")
INTRODUCTION = """\
<!-- Written by `make generate`. To change it, edit the commands' help. -->
# Look up a command

Defaults stand in brackets, and shared options come last. For the commands that use Kafka, each option is also a
variable: `--id-field` is `RISKTAG_ID_FIELD`. In a variable, spaces separate repeated values.
"""


def commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def options(command: Any) -> list[Any]:
    return [parameter for parameter in command.params if parameter.param_type_name == "option"]


def flag(option: Any) -> str:
    """As it is typed, with its value."""
    names = "/".join([*option.opts, *option.secondary_opts])
    kind = option.type_descriptor.annotation
    if option.is_flag:
        return names
    if isinstance(kind, EnumType) and not option.metavar:
        return f"{names} {'|'.join(kind)}"
    return f"{names} {option.metavar or 'N'}"


def entry(option: Any) -> str:
    default = option.show_default if isinstance(option.show_default, str) else option.default
    brackets = "" if default is None or option.is_flag else f" [{default}]"
    return f"- `{flag(option)}`{brackets}: {option.help}"


def usage(name: str, command: Any) -> str:
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    words = [argument.metavar or argument.name.upper() for argument in arguments]
    return " ".join(["risktag", name, *words, *(flag(option) for option in options(command) if option.required)])


def section(name: str, command: Any, shared: dict[str, dict[str, str]]) -> str:
    """`shared` has, for each heading, the entries under it and their flags."""
    own = [entry(option) for option in options(command)]
    others = []
    for heading, flags in shared.items():
        taken = [f"`{flags[line]}`" for line in own if line in flags]
        link = f"[{heading}](#{heading.lower().replace(' ', '-')})"
        others += [link] if len(taken) == len(flags) else taken
        own = [line for line in own if line not in flags]
    if others:
        own.append(f"- Shared: {', '.join(others)}.")
    paragraphs = [f"## {name}", f"`{usage(name, command)}`", command.help, "\n".join(own)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def reference() -> str:
    every = dict(commands(get_command(app)))
    all_options = [option for command in every.values() for option in options(command)]
    uses = Counter(map(entry, all_options))
    shared: dict[str, dict[str, str]] = defaultdict(dict)
    for option in all_options:
        if uses[entry(option)] > 1:
            shared[f"{option.rich_help_panel or 'Common'} options"][entry(option)] = option.opts[0]
    sections = [section(name, command, shared) for name, command in every.items()]
    sections += [f"## {heading}\n\n" + "\n".join(flags) + "\n" for heading, flags in sorted(shared.items())]
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
