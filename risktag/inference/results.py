"""Puts the scorer's arrays into the words of the result message."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from risktag.errors import InputError
from risktag.inference.scorer import EVIDENCE, Scores
from risktag.messages import text_hash
from risktag.taxonomy import Taxonomy

SCORE_STEPS = 1000  # Scores have three decimals.
STEPS_KEPT = 2**16


class ResultWriter:
    def __init__(self, taxonomy: Taxonomy, model_id: str, make_step: Callable[..., object]) -> None:
        self._model_id, self._depth = model_id, taxonomy.depth
        paths = [*taxonomy.lineages, []]  # The last is that of a missing candidate, -1.
        self._lengths = [len(path) for path in paths]
        self._keys = np.array([path + [0] * (taxonomy.depth - len(path)) for path in paths]) * (SCORE_STEPS + 1)

        @lru_cache(STEPS_KEPT)  # Steps are most of a result's objects, and the same ones keep coming.
        def step(key: int) -> object:
            index, score = divmod(key, SCORE_STEPS + 1)
            return make_step(code=taxonomy[index].code, name=taxonomy[index].name, score=score / SCORE_STEPS)

        self._step = step

    def results(self, texts: Sequence[str], ids: Sequence[str] | None, scores: Scores) -> Iterator[dict[str, Any]]:
        if ids is not None and len(ids) != len(texts):
            raise InputError(f"There are {len(ids)} ids for {len(texts)} texts.")
        keys = self._keys[scores.leaves] + (scores.scores * SCORE_STEPS + 0.5).astype(int)
        steps = list(map(self._step, keys.ravel().tolist()))
        leaves, spans = scores.leaves.ravel().tolist(), iter(scores.evidence.ravel().tolist())
        starts = range(0, len(steps), self._depth)
        paths = (steps[start : start + self._lengths[leaf]] for start, leaf in zip(starts, leaves, strict=True))
        rows = zip(
            map(str, range(len(texts)) if ids is None else ids),
            texts,
            _grouped(paths, scores.leaves.shape[1]),
            scores.levels.tolist(),
            scores.off_topic.tolist(),
            scores.foreign.tolist(),
            _grouped(_grouped(spans, 2), EVIDENCE),
            strict=True,
        )
        for incident_id, text, candidates, levels, off_topic, foreign, evidence in rows:
            best = candidates[0]
            if foreign:
                status, reason = "abstained", "unsupported_language"
            elif not best:
                status, reason = "abstained", "no_usable_text"
            elif levels == len(best):
                status, reason = "labelled", None
            else:
                status, reason = "partial" if levels else "abstained", "off_topic" if off_topic else "low_confidence"
            yield {
                "id": incident_id,
                "status": status,
                "path": best[:levels],
                "candidates": [{"path": path} for path in candidates if path],
                "reason": reason,
                "evidence": [text[start:end] for start, end in evidence if end],
                "model": self._model_id,
                "text_hash": text_hash(text),
                "decided_by": "model",
            }


def _grouped(items: Iterator[Any], size: int) -> Iterator[tuple[Any, ...]]:
    return zip(*[items] * size, strict=True)
