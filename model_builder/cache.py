"""Keeps the slow parts of a build, so that a rebuild with new keywords or labels is quick."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 2 * 2**30

Array = TypeVar("Array", bound=NDArray[Any])


def digest(parts: Iterable[object]) -> str:
    hashed = sha256()
    for part in parts:
        hashed.update(str(part).encode(errors="surrogatepass") + b"\xff")  # No UTF-8 has this byte.
    return hashed.hexdigest()


def remember(key: Iterable[object], compute: Callable[[], Array]) -> Array:
    """The array that was stored under this key, or else a new one. A cache that fails only costs time."""
    folder = Path(os.environ.get("RISKTAG_CACHE") or Path.home() / ".cache" / "risktag")
    path = folder / f"{digest(key)}.npy"
    with suppress(OSError, ValueError, EOFError):
        stored: Array = np.load(path)
        path.touch()
        return stored
    array = compute()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Private: the arrays are derived from incidents.
        with NamedTemporaryFile(dir=folder, suffix=".npy", delete=False) as file:
            np.save(file, array)
        Path(file.name).replace(path)
        _trim(folder)
    return array


def _trim(folder: Path) -> None:
    total = 0
    for path in sorted(folder.glob("[0-9a-f]" * 64 + ".npy"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > MAX_BYTES:
            path.unlink()
