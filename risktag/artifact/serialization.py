"""The parts of a model as the bytes of its files: JSON and NumPy arrays, never a pickle."""

from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import TypeAdapter

from risktag.inference.scorer import Rules, Weights
from risktag.taxonomy import Category, Taxonomy
from risktag.text.cleaner import COUNT_SHIFT, MAX_TERMS_IN_FORM, START_MASK, START_SHIFT, Cleaner, FormTable
from risktag.text.tokenizer import LAST_CHARACTER

MAX_WEIGHT = 1e6  # Far above any that a build makes, and low enough that no sum of them overflows.
NEVER = -1e5  # The bias of "no incident" in a model that was not taught any.


class Entry(NamedTuple):
    """A term of a category's dictionary, the word that brought it in, and where that word came from."""

    term: str
    word: str
    origin: str


Dictionaries = dict[str, list[Entry]]


class Parts(NamedTuple):
    taxonomy: Taxonomy
    cleaner: Cleaner
    weights: Weights
    rules: Rules


def pack(parts: Parts, dictionaries: Dictionaries) -> dict[str, bytes]:
    """Examples are left out, since they may be real incidents."""
    arrays = {**parts.cleaner.table._asdict(), **parts.weights._asdict()}
    return {
        "taxonomy.json": orjson.dumps([replace(c, examples=()) for c in parts.taxonomy], option=orjson.OPT_INDENT_2),
        "vocabulary.json": orjson.dumps(parts.cleaner.vocabulary),
        "dictionaries.json": orjson.dumps(dictionaries, default=list),
        "rules.json": orjson.dumps(parts.rules._asdict(), option=orjson.OPT_INDENT_2),
        **{f"{name}.npy": _array_bytes(array) for name, array in arrays.items()},
    }


def unpack(files: Mapping[str, bytes], format_version: int) -> Parts:
    """Compiled code checks no bounds, so every shape and index that it relies on is checked here."""
    taxonomy = Taxonomy(TypeAdapter(list[Category]).validate_json(files["taxonomy.json"]))
    vocabulary = TypeAdapter(list[str]).validate_json(files["vocabulary.json"])
    terms, leaves = len(vocabulary), len(taxonomy.leaves)

    def array(name: str, dtype: type, *shape: int | None) -> NDArray[Any]:
        found: NDArray[Any] = np.lib.format.read_array(BytesIO(files[f"{name}.npy"]), allow_pickle=False)
        fits = found.ndim == len(shape) and all(n in (m, None) for m, n in zip(found.shape, shape, strict=True))
        _require(fits and found.dtype == dtype and found.flags.c_contiguous, f"{name}.npy has the wrong shape or type")
        _require(dtype != np.float32 or np.all(np.abs(found) < MAX_WEIGHT), f"{name}.npy has impossible values")
        found.flags.writeable = False
        return found

    table = FormTable(
        array("alphabet", np.uint64, LAST_CHARACTER + 1, 2),
        array("slots", np.uint64, None, 2),
        array("form_terms", np.uint32, None),
    )
    keys, entries = table.slots.T
    _require(len(keys).bit_count() == 1 and not keys.all(), "slots.npy is not a hash table")
    ends = (entries >> START_SHIFT & START_MASK) + (entries >> COUNT_SHIFT & MAX_TERMS_IN_FORM)
    _require(ends.max() <= len(table.form_terms), "slots.npy points past form_terms.npy")
    _require(np.all(table.form_terms < terms), "form_terms.npy points past the vocabulary")

    projection = array("projection", np.int8, terms, None)
    categories = array("categories", np.float32, None, projection.shape[1])
    idf, topicality, scales = (array(name, np.float32, terms) for name in ("idf", "topicality", "scales"))
    weights = Weights(idf, topicality, projection, scales, categories, array("bias", np.float32, None))
    stored_rules = orjson.loads(files["rules.json"])
    if format_version == 1:
        weights, stored_rules = _from_format_1(weights, stored_rules)
    rules = TypeAdapter(Rules).validate_python(stored_rules)
    logits = len(weights.categories) if rules.has_cosine_head else weights.projection.shape[1]
    _require(logits == len(weights.bias) == leaves + 1, "the projection does not fit the taxonomy")
    _require(rules.has_cosine_head or not len(weights.categories), "a linear head has no category vectors")
    for values in weights:
        values.flags.writeable = False
    return Parts(taxonomy, Cleaner(vocabulary, table), weights, rules)


def _from_format_1(weights: Weights, rules: dict[str, Any]) -> tuple[Weights, dict[str, Any]]:
    """Format 1 has no logit for "no incident", and only a cosine head has category vectors."""
    has_cosine_head = len(weights.categories) > 0
    if has_cosine_head:
        weights = weights._replace(categories=np.pad(weights.categories, [(0, 1), (0, 0)]))
    else:
        weights = weights._replace(projection=np.pad(weights.projection, [(0, 0), (0, 1)]))
    weights = weights._replace(bias=np.append(weights.bias, np.float32(NEVER)))
    return weights, {**rules, "has_cosine_head": has_cosine_head, "lead_emphasis": 0.0, "detects_language": False}


def unpack_dictionaries(files: Mapping[str, bytes]) -> Dictionaries:
    return TypeAdapter(Dictionaries).validate_json(files["dictionaries.json"])


def _array_bytes(array: NDArray[Any]) -> bytes:
    buffer = BytesIO()
    np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
    return buffer.getvalue()


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
