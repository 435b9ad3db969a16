"""Finds near copies of texts that a model has learnt, though the model keeps none of them.

A sketch is a b-bit MinHash of a text's word pairs. The share of bytes on which two sketches agree
estimates the share of word pairs that the texts have in common. Models store sketches, so the recipe must not change.
"""

import re
import unicodedata
from base64 import b64decode, b64encode
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

SKETCH_BYTES = 96
NEAR_COPY_SIMILARITY = 0.6  # A text of ten words with one changed is just above this.

_WORD = re.compile(r"[^\W\d_]+")  # Letters only: another date, amount or reference does not make another text.
_MULTIPLIERS = np.array([xxh3_64_intdigest(b"", seed) | 1 for seed in range(SKETCH_BYTES)], np.uint64)


def sketch(text: str) -> str:
    """128 characters, whatever the text's length. Each byte is too short to tell which word pair it came from."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    shingles = {" ".join(pair) for pair in pairwise(words)} or {"".join(words) or text}
    hashes = np.array([xxh3_64_intdigest(shingle.encode(errors="replace")) for shingle in shingles], np.uint64)
    smallest = np.outer(_MULTIPLIERS, hashes).min(axis=1)
    middle_bytes = (smallest >> np.uint64(24)).astype(np.uint8)
    return b64encode(middle_bytes.tobytes()).decode()


def near_copies(texts: Sequence[str], sketches: Sequence[str]) -> list[bool]:
    """For each text, whether it is close to any of the sketched texts."""
    if not sketches:
        return [False] * len(texts)
    known = np.stack([_as_bytes(stored) for stored in sketches])
    agreements = ((known == _as_bytes(sketch(text))).sum(axis=1).max() for text in texts)
    return [bool(agreement >= NEAR_COPY_SIMILARITY * SKETCH_BYTES) for agreement in agreements]


def _as_bytes(stored: str) -> NDArray[np.uint8]:
    return np.frombuffer(b64decode(stored), np.uint8)
