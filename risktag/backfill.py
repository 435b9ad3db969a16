"""Labels a file of any size, in order and in flat memory: this process reads and writes, and others score."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from risktag.dimensions import add_dimensions, load_dimensions
from risktag.errors import RisktagError
from risktag.fields import Fields
from risktag.files import read_incidents
from risktag.files.incidents import in_batches
from risktag.files.results import encode_results, results_writer
from risktag.files.writers import Encoded, as_cell, encode_rows, output_format
from risktag.model import Model

BATCHES_AHEAD = 2  # For each process: enough that none waits for the reader.

Batch = tuple[Sequence[str], Sequence[str], Sequence[dict[str, Any]]]  # Ids, texts and kept fields.
Done = tuple[Encoded, Counter[str]]  # The batch in the output's format, and its statuses.

_load = cache(Model.load)  # A forked process finds the model here, with its compiled code.


def backfill(
    model_path: Path,
    source: Path,
    out: Path | None,
    fields: Fields,
    on_progress: Callable[[int], object],
    force: bool = False,
    also: Sequence[str] = (),
) -> Counter[str]:
    """Writes a result for each incident, as JSON Lines on standard output if `out` is None. Returns the statuses.

    `also` gives further models, each as NAME=MODEL.
    """
    ending = output_format(out)
    _load.cache_clear()
    model, dimensions = _load(model_path), load_dimensions(also, _load)
    model.score(["Warm up."])
    batches: Iterator[Any] = (tuple(zip(*batch, strict=True)) for batch in in_batches(read_incidents(source, fields)))
    statuses: Counter[str] = Counter()
    with results_writer(out, model.taxonomy.depth, fields.keep, [source], force, list(dimensions), model) as write:
        for encoded, counts in _label_all(partial(_label, model_path, also, ending), batches):
            write(encoded)
            statuses += counts
            on_progress(statuses.total())
    return statuses


def _label_all(label: Callable[[Batch], Done], batches: Iterator[Batch]) -> Iterator[Done]:
    for batch in islice(batches, 1):  # The first batch is scored here, so that a small file starts no process.
        yield label(batch)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pending: deque[Future[Done]] = deque()
    with ProcessPoolExecutor(cores, context, _start_process) as pool:
        try:
            for batch in batches:
                pending.append(pool.submit(label, batch))
                if len(pending) > BATCHES_AHEAD * cores:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenExecutor:
            raise RisktagError("A scoring process was killed, perhaps for lack of memory. Run it again.") from None


def _start_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Only the parent handles Ctrl-C, so it prints no tracebacks.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _label(model_path: Path, also: Sequence[str], ending: str, batch: Batch) -> Done:
    ids, texts, kept = batch
    model = _load(model_path)
    if ending != ".jsonl" and not also:
        return _label_as_columns(model, ending, batch)
    results = model.label(texts, ids, encoded=True).results
    for result, fields in zip(results, kept, strict=True):
        result["fields"] = fields
    add_dimensions(results, texts, load_dimensions(also, _load))
    statuses = Counter([result["status"] for result in results])
    return encode_results(results, ending, model.taxonomy.depth), statuses


def _label_as_columns(model: Model, ending: str, batch: Batch) -> Done:
    """The same rows, with no result made on the way."""
    ids, texts, kept = batch
    found = model.classify_columns(texts, ids)
    columns = {name: _without_nan(cells).tolist() for name, cells in found.items()}
    kept_cells = ([as_cell(fields[name]) for fields in kept] for name in kept[0])
    return encode_rows(list(zip(*columns.values(), *kept_cells, strict=True)), ending), Counter(columns["status"])


def _without_nan(cells: NDArray[Any]) -> NDArray[Any]:
    return np.where(np.isnan(cells), np.array(None), cells) if cells.dtype == float else cells
