"""An evaluation as one self-contained page for a model validator."""

from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import orjson
from jinja2 import Environment, StrictUndefined

from model_builder.evaluation import tables
from model_builder.evaluation.figures import Evaluation, Level
from model_builder.evaluation.limits import describe_calibration
from risktag.errors import InputError
from risktag.files import file_hash
from risktag.files.overwriting import check_overwrite
from risktag.files.writers import replacing
from risktag.model import Model

HEAT_MAP_CATEGORIES = 20
TITLE = b"<title>Validation report: model "


class HeatRow(NamedTuple):
    path: str
    gold: int
    cells: list[int]  # A cell for each row's category, then one for all others.


class Statement(NamedTuple):
    """The owner's own words. The page leaves lines to write on where there are none."""

    intended_use: str | None = None
    limits: str | None = None


def check_report_path(path: Path, *inputs: Path, force: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the report's name must end in .html.")
    check_overwrite(path, *inputs, force=force, is_own=lambda existing: TITLE in existing.read_bytes())


def write_report(path: Path, model: Model, evaluation: Evaluation, gold: Path, statement: Statement) -> None:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"percent": tables.percent, "money": tables.money, "heat_map": _heat_map}
    support = {category.path: category.gold for level in evaluation.levels for category in level.categories}
    page = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8")).render(
        evaluation=evaluation,
        statement=statement,
        tables=tables,
        manifest=model.manifest,
        taxonomy=model.taxonomy,
        calibration_note=describe_calibration(model.manifest, model.taxonomy.depth),
        settings=orjson.dumps(model.manifest.settings, option=orjson.OPT_INDENT_2).decode(),
        gold_name=gold.name,
        gold_hash=file_hash(gold),
        never_chosen=Counter({path: support.get(path, 0) for path in evaluation.never_chosen}).most_common(),
        dictionaries=_words_by_origin(model),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8")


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
