"""How the scoring path is compiled. Numba caches the result, and releases the GIL while it runs.

Its cache notices only changes to a function's own file. After editing one that scorer.py calls, touch scorer.py.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    try:
        return cast(Function, njit(function, cache=True, nogil=True, **options))
    except RuntimeError:  # No folder can be written to, so each start has to compile.
        return cast(Function, njit(function, nogil=True, **options))


def kernel(function: Function) -> Function:
    """For inner functions, which allocate nothing: counting references to their arrays would outweigh the work.

    Full `fastmath` would let fresh and cached code round differently, and so break ties differently.
    """
    return compiled(function, fastmath={"nnan", "ninf", "nsz"}, error_model="numpy", _nrt=False)


@contextmanager
def without_scipy() -> Iterator[None]:
    """On first use Numba imports SciPy's linear algebra if it can. That is a sixth of start-up, and goes unused."""
    hidden = sys.modules.setdefault("scipy.linalg", None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if hidden:
            del sys.modules["scipy.linalg"]
