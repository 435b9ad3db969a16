"""The second opinion: which results to ask about, and what an answer makes of a result. Nothing here sends."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from risktag.corrections import Json, corrected_path
from risktag.taxonomy import Taxonomy

# What a table adds to the usual columns.
OPINION_COLUMNS: dict[str, Callable[[Json], object]] = {
    "decided_by": lambda result: result.get("decided_by", "model"),
    "opinion_model": lambda result: result.get("opinion", {}).get("model"),
    "opinion_why": lambda result: result.get("opinion", {}).get("why"),
}


@dataclass(frozen=True)
class Answer:
    """A language model's label for one text."""

    model: str  # The language model's name.
    code: str | None  # The category's code, or None if the text is no incident.
    why: str


def wants_opinion(result: Mapping[str, Any], text: str, below: float) -> bool:
    """Whether the frozen model's result for `text` is worth a request. `below` is --llm-below."""
    return is_doubtful(result, below) and has_words(text)


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def is_doubtful(result: Mapping[str, Any], below: float) -> bool:
    if result["decided_by"] != "model":
        return False
    if below >= 1 or result["reason"] == "unsupported_language":
        return True
    return leaf_score(result) < below


def leaf_score(result: Mapping[str, Any]) -> float:
    """The score of the best leaf. It is 0 where the model abstained, since it then vouches for no leaf."""
    return 0 if result["status"] == "abstained" else float(result["candidates"][0]["path"][-1]["score"])


def apply_opinion(result: Mapping[str, Any], answer: Answer, taxonomy: Taxonomy) -> dict[str, Any]:
    """A copy of `result` that follows the answer, unless a person decided or the taxonomy has lost the category."""
    if result["status"] == "corrected" or (answer.code is not None and answer.code not in taxonomy.by_code):
        return dict(result)
    earlier = result.get("opinion")
    overruled = earlier["overruled"] if earlier else {name: result[name] for name in ("status", "path", "reason")}
    opinion = {"model": answer.model, "why": answer.why, "overruled": overruled}
    return {**result, **_verdict(answer.code, taxonomy), "decided_by": "llm", "opinion": opinion}


def answer_in(result: Mapping[str, Any], taxonomy: Taxonomy) -> Answer | None:
    """The answer behind a result's opinion. None if it has none, or if the taxonomy has no category of those names."""
    if not (opinion := result.get("opinion")):
        return None
    verdict = result["correction"]["overruled"] if result.get("correction") else result
    path = corrected_path({"names": [step["name"] for step in verdict["path"]]}, taxonomy)
    return None if path is None else Answer(opinion["model"], path[-1]["code"] if path else None, opinion["why"])


def _verdict(code: str | None, taxonomy: Taxonomy) -> dict[str, Any]:
    if code is None:
        return {"status": "abstained", "path": [], "reason": "off_topic"}
    category = taxonomy.by_code[code]
    path = [{"code": taxonomy[i].code, "name": taxonomy[i].name, "score": 1.0} for i in taxonomy.lineages[category]]
    if category in taxonomy.parents:
        return {"status": "partial", "path": path, "reason": "low_confidence"}
    return {"status": "labelled", "path": path, "reason": None}
