"""Writes candidates straight to JSON. They are most of a result, and as dictionaries would be most of its cost."""

from math import prod

import numpy as np
import orjson
from numpy.typing import NDArray

from risktag.taxonomy import Category, Taxonomy


class CandidateEncoder:
    """Joins ready-made pieces: for each step, what comes before its score, the score, and what comes after."""

    def __init__(self, taxonomy: Taxonomy, score_steps: int) -> None:
        leaves = set(taxonomy.leaves)
        # Each array ends with an empty piece, for the index -1.
        self._before = np.array([*map(_before_score, taxonomy), b""], object)
        self._scores = np.array([*(orjson.dumps(step / score_steps) for step in range(score_steps + 1)), b""], object)
        self._after = np.array([*(b"}]}" if index in leaves else b"}" for index in range(len(taxonomy))), b""], object)

    def encode(self, categories: NDArray[np.int64], scores: NDArray[np.int64]) -> list[orjson.Fragment]:
        """Both are by text, candidate and level. A category is -1 past the end of a path, and scores are in steps."""
        scores = np.where(categories >= 0, scores, -1)
        pieces = np.stack([self._before[categories], self._scores[scores], self._after[categories]], axis=-1)
        rows = pieces.reshape(len(pieces), prod(pieces.shape[1:])).tolist()
        return [orjson.Fragment(b"[%b]" % b"".join(row).removeprefix(b",")) for row in rows]


def _before_score(category: Category) -> bytes:
    opening = b',{"path":[' if len(category.path) == 1 else b","
    return b'%b{"code":%b,"name":%b,"score":' % (opening, orjson.dumps(category.code), orjson.dumps(category.name))
