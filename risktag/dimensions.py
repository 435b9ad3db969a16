"""Further models, given with --also, that each sort the same incidents by another taxonomy."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from risktag.errors import InputError
from risktag.model import Model

_NAME = re.compile(r"[^\W\d_][\w-]{0,63}")  # It becomes part of column names.


def load_dimensions(options: Sequence[str], load: Callable[[Path], Model] = Model.load) -> dict[str, Model]:
    """The model of each NAME=MODEL, by name."""
    paths: dict[str, Path] = {}
    for option in options:
        name, _, path = option.partition("=")
        if not path or not _NAME.fullmatch(name):
            advice = "A name starts with a letter and has only letters, digits, _ and -, as in cause=models/causes."
            raise InputError(f'--also takes NAME=MODEL, not "{option}". {advice}')
        if name.casefold() in map(str.casefold, paths):
            raise InputError(f'--also has the name "{name}" twice. Give each model its own name.')
        paths[name] = Path(path).expanduser()  # A shell does not always expand ~ after the equals sign.
    return {name: load(path) for name, path in paths.items()}


def add_dimensions(results: Sequence[dict[str, Any]], texts: Sequence[str], dimensions: Mapping[str, Model]) -> None:
    """Puts each model's `Dimension` under `also` in the result of each plain text."""
    for name, model in dimensions.items():
        for result, found in zip(results, model.label(texts, encoded=True).results, strict=True):
            result.setdefault("also", {})[name] = {key: found[key] for key in ("status", "path", "reason", "model")}
