"""Puts the scorer's arrays into the words of the result message: as `Result` objects, dictionaries or columns."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import pairwise, repeat
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from risktag.inference.encoding import CandidateEncoder
from risktag.inference.scorer import Outcome, Scores
from risktag.messages import Reason, Result, Status, Step, text_hash
from risktag.taxonomy import Taxonomy

SCORE_STEPS = 1000  # Scores have three decimals.
STEPS_KEPT = 2**16
EVIDENCE_SEPARATOR = ", "

VERDICTS: dict[Outcome, tuple[Status, Reason | None]] = {
    Outcome.NO_USABLE_TEXT: ("abstained", "no_usable_text"),
    Outcome.UNSUPPORTED_LANGUAGE: ("abstained", "unsupported_language"),
    Outcome.OFF_TOPIC: ("abstained", "off_topic"),
    Outcome.UNSURE: ("abstained", "low_confidence"),
    Outcome.PARTIAL: ("partial", "low_confidence"),
    Outcome.LABELLED: ("labelled", None),
}
_STATUSES, _REASONS = np.array([VERDICTS[outcome] for outcome in Outcome], object).T

Item = TypeVar("Item")
Keys = NDArray[np.int64]  # Each stands for a category with its score, and is negative past the end of a path.


class ResultWriter:
    def __init__(self, taxonomy: Taxonomy, model_id: str) -> None:
        self._model_id, self._depth = model_id, taxonomy.depth
        # Each array has a last row for the index -1, which stands for no category.
        lineages = [*taxonomy.lineages, []]
        self._lineages = np.array([lineage + [-1] * (taxonomy.depth - len(lineage)) for lineage in lineages])
        self._names = np.array([*(category.name for category in taxonomy), None], object)
        self._codes = np.array([*(category.code for category in taxonomy), None], object)
        self._encoder = CandidateEncoder(taxonomy, SCORE_STEPS)
        # Steps are most of a result's objects, and the same ones keep coming.
        self._step_dict = lru_cache(STEPS_KEPT)(partial(_step, taxonomy, dict))
        self._step_object = lru_cache(STEPS_KEPT)(partial(_step, taxonomy, Step))

    def objects(self, texts: Sequence[str], ids: Sequence[str], scores: Scores) -> list[Result]:
        keys, step = self._keys(scores), self._step_object

        def rest(row: int) -> dict[str, Any]:
            paths = ([step(key) for key in path if key >= 0] for path in keys[row].tolist())
            return {"candidates": [{"path": path} for path in paths if path]}

        paths = _paths(keys[:, 0], self._is_published(scores), step)
        results = self._results(texts, ids, scores, paths, repeat(None, len(texts)))
        for result in results:
            del result["candidates"]
        return [Result.deferred(result, rest, row) for row, result in enumerate(results)]

    def dicts(self, texts: Sequence[str], ids: Sequence[str], scores: Scores, encoded: bool) -> list[dict[str, Any]]:
        keys, is_candidate = self._keys(scores), scores.leaves >= 0
        paths = _paths(keys[:, 0], self._is_published(scores), self._step_dict)
        if encoded:
            fragments = self._encoder.encode(self._lineages[scores.leaves], _in_steps(scores.scores))
            return self._results(texts, ids, scores, paths, fragments)
        candidate_keys = keys[is_candidate]
        candidates = [{"path": path} for path in _paths(candidate_keys, candidate_keys >= 0, self._step_dict)]
        return self._results(texts, ids, scores, paths, _by_row(candidates, is_candidate))

    def columns(self, texts: Sequence[str], ids: Sequence[str], scores: Scores) -> list[NDArray[Any]]:
        """In the order of a result file's header. An empty cell is None, or NaN in a column of scores."""
        is_published = self._is_published(scores)
        categories = np.where(is_published, self._lineages[scores.leaves[:, 0]], -1)
        level_scores = np.where(is_published, _in_steps(scores.scores[:, 0]) / SCORE_STEPS, np.nan)
        columns = [np.array(ids, object), _STATUSES[scores.outcomes]]
        for level in range(self._depth):
            columns += self._names[categories[:, level]], level_scores[:, level]
        return [
            *columns,
            self._codes[categories[np.arange(len(texts)), scores.levels - 1]],
            _REASONS[scores.outcomes],
            np.array(list(map(EVIDENCE_SEPARATOR.join, _evidence(texts, scores))), object),
            np.array([self._model_id], object).repeat(len(texts)),
        ]

    def _results(
        self, texts: Sequence[str], ids: Sequence[str], scores: Scores, paths: Iterable[Any], candidates: Iterable[Any]
    ) -> list[dict[str, Any]]:
        statuses, reasons = _STATUSES[scores.outcomes].tolist(), _REASONS[scores.outcomes].tolist()
        rows = zip(ids, statuses, paths, candidates, reasons, _evidence(texts, scores), texts, strict=True)
        return [
            {
                "id": incident_id,
                "status": status,
                "path": path,
                "candidates": best,
                "reason": reason,
                "evidence": evidence,
                "model": self._model_id,
                "text_hash": text_hash(text),
                "decided_by": "model",
            }
            for incident_id, status, path, best, reason, evidence, text in rows
        ]

    def _keys(self, scores: Scores) -> Keys:
        """By text, candidate and level."""
        keys: Keys = self._lineages[scores.leaves] * (SCORE_STEPS + 1) + _in_steps(scores.scores)
        return keys

    def _is_published(self, scores: Scores) -> NDArray[np.bool_]:
        """By text and level: whether the result's path gets that far."""
        return np.arange(self._depth) < scores.levels[:, None]


def top_level_scores(scores: Scores) -> list[float]:
    """The first step's score in each best candidate."""
    return list((_in_steps(scores.scores[scores.leaves[:, 0] >= 0, 0, 0]) / SCORE_STEPS).tolist())


def _in_steps(scores: NDArray[np.float32]) -> NDArray[np.int64]:
    return (scores * SCORE_STEPS + 0.5).astype(np.int64)


def _step(taxonomy: Taxonomy, make_step: Callable[..., object], key: int) -> object:
    index, score = divmod(key, SCORE_STEPS + 1)
    category = taxonomy[index]
    return make_step(code=category.code, name=category.name, score=score / SCORE_STEPS)


def _paths(keys: Keys, is_wanted: NDArray[np.bool_], step: Callable[[int], object]) -> Iterable[list[object]]:
    return _by_row(list(map(step, keys[is_wanted].tolist())), is_wanted)


def _evidence(texts: Sequence[str], scores: Scores) -> Iterable[list[str]]:
    starts, ends = scores.evidence[:, :, 0], scores.evidence[:, :, 1]
    is_piece = ends > 0
    spans = zip(is_piece.nonzero()[0].tolist(), starts[is_piece].tolist(), ends[is_piece].tolist(), strict=True)
    return _by_row([texts[row][start:end] for row, start, end in spans], is_piece)


def _by_row(items: list[Item], is_item: NDArray[np.bool_]) -> Iterable[list[Item]]:
    """Deals out items to the rows of a mask: one for each true cell."""
    bounds = [0, *is_item.sum(axis=1).cumsum().tolist()]
    return (items[start:end] for start, end in pairwise(bounds))
