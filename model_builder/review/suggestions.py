"""The categories offered to a reviewer, in the workbook and in the browser."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from risktag.inference.scorer import Floats
from risktag.model import Model
from risktag.taxonomy import Taxonomy

SURE_TOP_LEVEL = 0.9  # Below this score, the best path's top-level category is in doubt.


class Suggestion(NamedTuple):
    category: int
    score: float


def suggest(model: Model, texts: Sequence[str]) -> list[list[Suggestion]]:
    """For each plain text, the model's three candidates, or an empty list if it has no known term.

    When all three are under one top-level category that is in doubt, the last gives way to the best leaf elsewhere.
    """
    candidates, probabilities = model.score(texts).leaves.tolist(), model.probabilities(texts)
    return [
        _spread([leaf for leaf in leaves if leaf >= 0], scores, model.taxonomy)
        for leaves, scores in zip(candidates, probabilities, strict=True)
    ]


def published_suggestions(result: dict[str, Any], taxonomy: Taxonomy) -> list[Suggestion]:
    """A result's own candidates, for when its text cannot be had."""
    leaves = [candidate["path"][-1] for candidate in result["candidates"]]
    known = [leaf for leaf in leaves if leaf["code"] in taxonomy.by_code]
    return _in_order([Suggestion(taxonomy.by_code[leaf["code"]], leaf["score"]) for leaf in known])


def _spread(leaves: list[int], scores: Floats, taxonomy: Taxonomy) -> list[Suggestion]:
    tops = {taxonomy.lineages[leaf][0] for leaf in leaves}
    if len(tops) == 1 and scores[top := tops.pop()] < SURE_TOP_LEVEL:
        elsewhere = [leaf for leaf in taxonomy.leaves if taxonomy.lineages[leaf][0] != top]
        # Ranked as the model ranks its candidates: by the sum of the scores along the path.
        leaves = [*leaves[:-1], max(elsewhere, key=lambda leaf: _merit(leaf, scores, taxonomy))]
    return _in_order([Suggestion(leaf, float(scores[leaf])) for leaf in leaves])


def _in_order(suggestions: list[Suggestion]) -> list[Suggestion]:
    """The best path stays first, and the others follow by the score that is shown beside them."""
    return suggestions[:1] + sorted(suggestions[1:], key=lambda suggestion: suggestion.score, reverse=True)


def _merit(leaf: int, scores: Floats, taxonomy: Taxonomy) -> float:
    lineage = taxonomy.lineages[leaf]
    return float(scores[lineage].sum() + scores[leaf] * (taxonomy.depth - len(lineage)))
