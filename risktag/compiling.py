"""How the scoring path is compiled. Numba caches the result, and releases the GIL while it runs.

Its cache notices only changes to a function's own file. After editing one that scorer.py calls, touch scorer.py.
"""

from collections.abc import Callable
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
