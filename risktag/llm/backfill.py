"""Labels a file with second opinions, in order and in flat memory. Requests set the pace, so one process is enough."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from risktag.dimensions import add_dimensions
from risktag.fields import Fields
from risktag.files import read_incidents
from risktag.files.incidents import in_batches
from risktag.files.results import write_results
from risktag.llm.opinion import OPINION_COLUMNS
from risktag.llm.request import Request
from risktag.llm.second_opinion import SecondOpinion
from risktag.model import Model

Json = dict[str, Any]


def backfill_with_opinions(
    model: Model,
    opinion: SecondOpinion,
    source: Path,
    out: Path | None,
    fields: Fields,
    on_asked: Callable[[], object],
    force: bool,
    dimensions: Mapping[str, Model],
) -> tuple[Counter[str], int]:
    """Writes a result for each incident. Returns their statuses, and how many the language model decided."""
    statuses: Counter[str] = Counter()
    deciders: Counter[str] = Counter()

    def revised() -> Iterator[Json]:
        for results, texts in _labelled_batches(model, source, fields):
            add_dimensions(results, texts, dimensions)
            for result in opinion.revise_all(results, texts, on_asked):
                statuses[result["status"]] += 1
                deciders[result["decided_by"]] += 1
                yield result

    write_results(out, revised(), model.taxonomy.depth, fields.keep, [source], force, OPINION_COLUMNS, list(dimensions))
    return statuses, deciders["llm"]


def planned_requests(model: Model, opinion: SecondOpinion, source: Path, fields: Fields) -> Iterator[Request]:
    """The first requests for each distinct text that `backfill_with_opinions` would ask about."""
    seen = set()
    for results, texts in _labelled_batches(model, source, fields):
        for result, text in zip(results, texts, strict=True):
            if opinion.wants(result, text) and result["text_hash"] not in seen:
                seen.add(result["text_hash"])
                yield from opinion.labeller.first_requests(text)


def _labelled_batches(model: Model, source: Path, fields: Fields) -> Iterator[tuple[list[Json], list[str]]]:
    for batch in in_batches(read_incidents(source, fields)):
        texts = [incident.text for incident in batch]
        results = model.label(texts, [incident.id for incident in batch]).results
        yield [result | {"fields": incident.fields} for result, incident in zip(results, batch, strict=True)], texts
