"""A frozen model: texts in, results out."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from risktag.artifact import folder
from risktag.artifact.manifest import Manifest
from risktag.artifact.serialization import Dictionaries, unpack, unpack_dictionaries
from risktag.errors import InputError, ModelError
from risktag.files.result_columns import header
from risktag.inference.decoding import Tree
from risktag.inference.results import ResultWriter, top_level_scores
from risktag.inference.scorer import Floats, Scores, allocate_scores, score
from risktag.limits import MAX_TEXT_BYTES, is_too_long
from risktag.messages import Result
from risktag.text.markup import plain_text
from risktag.text.tokenizer import encode

CHARACTERS_AT_ONCE = 200_000  # Their code points stay in the processor's cache between encoding and scoring.
MISSING = ("None", "nan", "<NA>")  # How the missing values of Python, NumPy and pandas are printed.


class Labelled(NamedTuple):
    results: list[dict[str, Any]]
    words: int
    unknown_words: int
    top_level_scores: list[float]  # Of the results that have a candidate.


class Model:
    """Safe to share between threads."""

    def __init__(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        self.manifest, self.id, self._files = manifest, manifest.id, files
        self.taxonomy, self.cleaner, self._weights, self._rules = unpack(files, manifest.format_version)
        self._tree = Tree.of(self.taxonomy)
        self._writer = ResultWriter(self.taxonomy, self.id)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            return cls(*folder.read(Path(path)))
        except PermissionError as error:
            raise ModelError(f"{error.filename} cannot be read: permission denied.") from error
        except (OSError, ValueError, KeyError, TypeError, MemoryError, InputError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise ModelError(f"The model at {path} is damaged: {cause}. Copy or build it again.") from error

    def save(self, path: str | PathLike[str]) -> None:
        folder.write(Path(path), self.manifest, self._files)

    @cached_property
    def dictionaries(self) -> Dictionaries:
        return unpack_dictionaries(self._files)

    def classify(self, texts: Sequence[str], ids: Sequence[str] | None = None) -> list[Result]:
        """A result for each text, in order. Ids default to the texts' positions."""
        texts = _plain(texts)
        return self._writer.objects(texts, _ids(ids, texts), self._score(texts))

    def classify_columns(self, texts: Iterable[Any], ids: Iterable[Any] | None = None) -> dict[str, NDArray[Any]]:
        """The columns of `risktag classify`'s CSV, as arrays for `pandas.DataFrame` or `pyarrow.table`.

        Texts and ids may be lists, Series or Arrow arrays. A missing text counts as an empty one, as in a file.
        """
        texts = _plain([text if isinstance(text, str) or str(text) not in MISSING else "" for text in _as_list(texts)])
        columns = self._writer.columns(texts, _ids(ids, texts), self._score(texts))
        return dict(zip(header(self.taxonomy.depth, ()), columns, strict=True))

    def label(self, texts: Sequence[str], ids: Sequence[str] | None = None, encoded: bool = False) -> Labelled:
        """Results for texts that are already plain, as dictionaries to serialise. They share steps: change none.

        With `encoded`, which is faster, each result's candidates are an `orjson.Fragment`, fit only to be written.
        """
        texts = _checked(texts)
        scores = self._score(texts)
        words, unknown_words = scores.words.sum(axis=0).tolist()
        results = self._writer.dicts(texts, _ids(ids, texts), scores, encoded)
        return Labelled(results, words, unknown_words, top_level_scores(scores))

    def score(self, texts: Sequence[str]) -> Scores:
        """The best paths as arrays."""
        return self._score(_plain(texts))

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """The score of every category for every text. All zero for a text with no known term."""
        return self._score(_plain(texts), len(self.taxonomy)).probabilities

    def _score(self, texts: list[str], categories: int = 0) -> Scores:
        scores = allocate_scores(len(texts), self.taxonomy.depth, categories)
        step = max(1, CHARACTERS_AT_ONCE * len(texts) // (sum(map(len, texts)) + 1))
        for start in range(0, len(texts), step):
            codes, bounds = encode(texts[start : start + step])
            score(codes, bounds, self.cleaner.table, self._weights, self._rules, self._tree, scores, start)
        return scores


def _plain(texts: Sequence[str]) -> list[str]:
    return list(map(plain_text, _checked(texts)))  # As the file readers and the worker do.


def _ids(ids: Iterable[Any] | None, texts: Sequence[str]) -> list[str]:
    found = list(map(str, range(len(texts)) if ids is None else _as_list(ids)))
    if len(found) != len(texts):
        raise InputError(f"There are {len(found)} ids for {len(texts)} texts.")
    return found


def _as_list(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str):
        raise InputError("Pass a list, not one text: classify([text]).")
    # Iterating over a Series is slow, and over an Arrow array gives Arrow's own scalars.
    return list(np.asarray(values, object) if hasattr(values, "__array__") else values)


def _checked(texts: Sequence[str]) -> list[str]:
    texts = _as_list(texts)
    if set(map(type, texts)) <= {str} and max(map(len, texts), default=0) * 4 <= MAX_TEXT_BYTES:
        return texts
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Text {position} is of type {type(text).__name__}, not a string.")
        if is_too_long(text):
            raise InputError(f"Text {position} is longer than {MAX_TEXT_BYTES:,} bytes, which is the limit.")
    return texts
