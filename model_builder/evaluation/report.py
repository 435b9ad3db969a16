"""An evaluation as one self-contained page for a model validator."""

from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import orjson
from jinja2 import Environment, StrictUndefined

from model_builder.evaluation.measure import Evaluation, Level
from model_builder.evaluation.tables import coverage_figures, headline_figures, percent
from risktag.errors import InputError
from risktag.files import file_hash
from risktag.files.writers import replacing
from risktag.model import Model

HEAT_MAP_CATEGORIES = 20
FEW_TEXTS = 100  # With fewer gold labels, a level's figures move by ten points or more.


class HeatRow(NamedTuple):
    path: str
    gold: int
    cells: list[int]  # A cell for each row's category, then one for all others.


def write_report(path: Path, model: Model, evaluation: Evaluation, gold: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the report's name must end in .html.")
    with replacing(path) as scratch:
        scratch.write_text(_render(model, evaluation, gold), "utf-8")


def _render(model: Model, evaluation: Evaluation, gold: Path) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"percent": percent, "heat_map": _heat_map}
    support = {category.path: category.gold for level in evaluation.levels for category in level.categories}
    return environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8")).render(
        evaluation=evaluation,
        manifest=model.manifest,
        taxonomy=model.taxonomy,
        settings=orjson.dumps(model.manifest.settings, option=orjson.OPT_INDENT_2).decode(),
        gold_name=gold.name,
        gold_hash=file_hash(gold),
        headline=headline_figures(evaluation),
        coverage=coverage_figures(evaluation),
        never_chosen=Counter({path: support.get(path, 0) for path in evaluation.never_chosen}).most_common(),
        dictionaries=_words_by_origin(model),
        few_texts=FEW_TEXTS,
    )


def _heat_map(level: Level) -> list[HeatRow]:
    shown = level.categories[:HEAT_MAP_CATEGORIES]
    counts = Counter({(pair.gold, pair.chosen): pair.texts for pair in level.pairs})
    rows = []
    for category in shown:
        cells = [counts[category.path, other.path] for other in shown]
        rows.append(HeatRow(category.path, category.gold, [*cells, category.gold - sum(cells)]))
    return rows


def _words_by_origin(model: Model) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    for code, entries in model.dictionaries.items():
        words = found[str(model.taxonomy[model.taxonomy.by_code[code]])] = defaultdict(list)
        for origin, word in dict.fromkeys((entry.origin, entry.word) for entry in entries):
            words[origin].append(word)
    return found
