"""Lays a person's correction over a result. Both are dictionaries, shaped like the models in `messages`."""

from typing import Any

from risktag.errors import InputError
from risktag.messages import Correction
from risktag.taxonomy import Taxonomy

Json = dict[str, Any]


def corrected_path(correction: Json, taxonomy: Taxonomy) -> list[Json] | None:
    """The path that the person chose: empty for no incident, and None if the taxonomy lacks the category.

    Names decide where the correction has them, since another taxonomy may give the same code to something else.
    """
    names = correction.get("names")
    if names == [] or (names is None and taxonomy.means_no_incident(correction["category"])):
        return []
    try:
        index = taxonomy.find(names or correction["category"])
    except InputError:
        return None
    if names and _spelling(names) != _spelling(list(taxonomy[index].path)):
        return None  # `find` also takes a code, or the same name under another parent.
    return [{"code": taxonomy[i].code, "name": taxonomy[i].name, "score": 1.0} for i in taxonomy.lineages[index]]


def pinned(correction: Json, taxonomy: Taxonomy) -> Json | None:
    """The correction with its category's names, which fix its meaning. None if the taxonomy lacks the category."""
    path = corrected_path(correction, taxonomy)
    return None if path is None else correction | {"names": [step["name"] for step in path]}


def with_correction(result: Json, correction: Json | None, taxonomy: Taxonomy) -> Json:
    """The result under this correction, in place of any that it had. With None, under no correction."""
    result = dict(result)
    if earlier := result.pop("correction", None):
        result |= earlier["overruled"] | {"decided_by": "llm" if result.get("opinion") else "model"}
    if correction is None:
        return result
    path = corrected_path(correction, taxonomy)
    corrected_hash = correction.get("text_hash") or result["text_hash"]
    applied = correction | {
        "text_hash": corrected_hash,
        "text_changed": corrected_hash != result["text_hash"],
        "category_missing": path is None,
        "overruled": {key: result[key] for key in ("status", "path", "reason")},
    }
    verdict = {"status": "corrected", "path": path or [], "reason": None}
    return result | verdict | {"decided_by": "person", "correction": applied}


def correction_of(result: Json) -> Json | None:
    """The correction that a result is under. One from format 1 has no names, and takes those of the result's path."""
    if not (applied := result.get("correction")):
        return None
    correction = {name: applied[name] for name in Correction.model_fields if name in applied}
    if result["path"]:
        correction["names"] = [step["name"] for step in result["path"]]
    return correction


def _spelling(names: list[str]) -> list[list[str]]:
    return [name.casefold().split() for name in names]
