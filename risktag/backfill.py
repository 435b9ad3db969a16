"""Labels a file of any size, in order and in flat memory: this process reads and writes, and others score."""

import codecs
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from risktag.compiling import without_scipy
from risktag.errors import InputError, RisktagError
from risktag.fields import Fields
from risktag.files import read_incidents, result_columns
from risktag.files.incidents import in_batches
from risktag.files.streamed_sheet import sheet_rows, streamed_sheet
from risktag.files.writers import csv_lines, json_lines, replacing
from risktag.inference.scorer import CANDIDATES
from risktag.model import Model

ENDINGS = (".jsonl", ".csv", ".xlsx")
BATCHES_AHEAD = 2  # For each process: enough that none waits for the reader.

Batch = tuple[Sequence[str], Sequence[str], Sequence[dict[str, Any]]]  # Ids, texts and kept fields.
Done = tuple[bytes, Counter[str]]  # The batch in the output's format, and its statuses.

_load = cache(Model.load)  # A forked process finds the model here, with its compiled code.


def backfill(
    model_path: Path, source: Path, out: Path | None, fields: Fields, on_progress: Callable[[int], object]
) -> Counter[str]:
    """Writes a result for each incident, as JSON Lines on standard output if `out` is None. Returns the statuses."""
    ending = out.suffix.lower() if out else ".jsonl"
    if ending not in ENDINGS:
        raise InputError(f"{out}: the name must end in one of {', '.join(ENDINGS)}, which picks the format.")
    _load.cache_clear()
    model = _load(model_path)
    with without_scipy():
        model.score(["Warm up."])
    batches: Iterator[Any] = (tuple(zip(*batch, strict=True)) for batch in in_batches(read_incidents(source, fields)))
    statuses: Counter[str] = Counter()
    with _writer(out, ending, source, result_columns.header(model.taxonomy.depth, fields.keep)) as write:
        for encoded, counts in _label_all(model_path, ending, batches):
            write(encoded)
            statuses += counts
            on_progress(statuses.total())
    return statuses


def _label_all(model_path: Path, ending: str, batches: Iterator[Batch]) -> Iterator[Done]:
    for batch in islice(batches, 1):  # Here, so that a small file starts no process.
        yield _label(model_path, ending, batch)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pending: deque[Future[Done]] = deque()
    with ProcessPoolExecutor(cores, context, _start_process) as pool:
        try:
            for batch in batches:
                pending.append(pool.submit(_label, model_path, ending, batch))
                if len(pending) > BATCHES_AHEAD * cores:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenExecutor:
            raise RisktagError("A scoring process was killed, perhaps for lack of memory. Run it again.") from None


def _start_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, without a traceback from each of us.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.disable()  # Results hold no cycles, so looking for them is wasted time.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _label(model_path: Path, ending: str, batch: Batch) -> Done:
    ids, texts, kept = batch
    model = _load(model_path)
    results = model.label(texts, ids, CANDIDATES if ending == ".jsonl" else 1).results  # Columns hold one path.
    for result, fields in zip(results, kept, strict=True):
        result["fields"] = fields
    statuses = Counter([result["status"] for result in results])
    if ending == ".jsonl":
        return json_lines(results), statuses
    rows = [result_columns.row_of(result, model.taxonomy.depth) for result in results]
    return csv_lines(rows) if ending == ".csv" else sheet_rows(rows), statuses


@contextmanager
def _writer(out: Path | None, ending: str, source: Path, header: list[str]) -> Iterator[Callable[[bytes], object]]:
    if out is None:
        yield sys.stdout.buffer.write
        sys.stdout.buffer.flush()
    elif ending == ".xlsx":
        with replacing(out, source) as scratch, streamed_sheet(scratch, "Results", header) as append:
            yield append
    else:
        with replacing(out, source) as scratch, scratch.open("wb") as file:
            if ending == ".csv":
                file.write(codecs.BOM_UTF8 + csv_lines([header]))  # Without the mark, Excel garbles accents.
            yield file.write
