"""A frozen model: texts in, results out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import TypeAdapter

from risktag import artifact
from risktag.errors import InputError, ModelError
from risktag.limits import MAX_TEXT_BYTES, is_too_long
from risktag.manifest import Manifest
from risktag.messages import Result, text_hash
from risktag.parts import Dictionaries, unpack, unpack_dictionaries
from risktag.scorer import Floats, Scores, Tree, score
from risktag.tokenizer import encode

CHARACTERS_AT_ONCE = 200_000  # Their code points stay in the processor's cache between encoding and scoring.


class Labelled(NamedTuple):
    results: list[dict[str, Any]]
    words: int
    unknown_words: int


class Model:
    """Safe to share between threads."""

    def __init__(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        self.manifest, self.id, self._files = manifest, manifest.id, files
        self.taxonomy, self.cleaner, self._weights, self._rules = unpack(files)
        self._tree = Tree.of(self.taxonomy)
        self._steps = [
            [(self.taxonomy[i].code, self.taxonomy[i].name) for i in path] for path in self.taxonomy.lineages
        ]

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            return cls(*artifact.read(Path(path)))
        except PermissionError as error:
            raise ModelError(f"{error.filename} cannot be read: permission denied.") from error
        except (OSError, ValueError, KeyError, TypeError, MemoryError, InputError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise ModelError(f"The model at {path} is damaged: {cause}. Copy or build it again.") from error

    def save(self, path: str | PathLike[str]) -> None:
        artifact.write(Path(path), self.manifest, self._files)

    @cached_property
    def dictionaries(self) -> Dictionaries:
        return unpack_dictionaries(self._files)

    def classify(self, texts: Sequence[str], ids: Sequence[str] | None = None) -> list[Result]:
        """A result for each text, in order. Ids default to the texts' positions."""
        return _results().validate_python(self.label(texts, ids).results)

    def label(self, texts: Sequence[str], ids: Sequence[str] | None = None) -> Labelled:
        """The results of `classify` as plain dictionaries, which cost less when they are only to be serialised."""
        texts = _checked(texts)
        if ids is not None and len(ids) != len(texts):
            raise InputError(f"There are {len(ids)} ids for {len(texts)} texts.")
        scores = self._score(texts)
        rows = zip(
            map(str, range(len(texts)) if ids is None else ids),
            texts,
            scores.leaves.tolist(),
            scores.scores.astype(float).round(3).tolist(),
            scores.levels.tolist(),
            scores.off_topic.tolist(),
            scores.evidence.tolist(),
            strict=True,
        )
        return Labelled([self._result(*row) for row in rows], *scores.words.sum(axis=0).tolist())

    def score(self, texts: Sequence[str]) -> Scores:
        """The best paths as arrays."""
        return self._score(_checked(texts))

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """The score of every category for every text. All zero for a text with no known term."""
        return self._score(_checked(texts), keep_probabilities=True).probabilities

    def _score(self, texts: list[str], keep_probabilities: bool = False) -> Scores:
        frozen = (self.cleaner.table, self._weights, self._rules, self._tree)
        parts = [score(*encode(chunk), *frozen, keep_probabilities) for chunk in _chunks(texts)]
        return parts[0] if len(parts) == 1 else Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def _result(
        self,
        id: str,
        text: str,
        leaves: list[int],
        scores: list[list[float]],
        levels: int,
        off_topic: bool,
        evidence: list[list[int]],
    ) -> dict[str, Any]:
        candidates = [
            {"path": [{"code": c, "name": n, "score": s} for (c, n), s in zip(self._steps[leaf], row, strict=False)]}
            for leaf, row in zip(leaves, scores, strict=True)
            if leaf >= 0
        ]
        best = candidates[0]["path"] if candidates else []
        if not best:
            status, reason = "abstained", "no_usable_text"
        elif levels == len(best):
            status, reason = "labelled", None
        else:
            status, reason = "partial" if levels else "abstained", "off_topic" if off_topic else "low_confidence"
        return {
            "id": id,
            "status": status,
            "path": best[:levels],
            "candidates": candidates,
            "reason": reason,
            "evidence": list({text[start:end]: None for start, end in evidence if end}),
            "model": self.id,
            "text_hash": text_hash(text),
        }


@cache
def _results() -> TypeAdapter[list[Result]]:
    return TypeAdapter(list[Result])


def _checked(texts: Sequence[str]) -> list[str]:
    if isinstance(texts, str):
        raise InputError("Pass a list of texts, not one text: classify([text]).")
    texts = list(texts)
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Text {position} is of type {type(text).__name__}, not a string.")
        if is_too_long(text):
            raise InputError(f"Text {position} is longer than {MAX_TEXT_BYTES:,} bytes, which is the limit.")
    return texts


def _chunks(texts: list[str]) -> Iterator[list[str]]:
    start = characters = 0
    for end, text in enumerate(texts):
        if characters > CHARACTERS_AT_ONCE:
            yield texts[start:end]
            start, characters = end, 0
        characters += len(text)
    yield texts[start:]
