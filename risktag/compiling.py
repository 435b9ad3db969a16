"""How the scoring path is compiled. Numba caches the result, and releases the GIL while it runs."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from xxhash import xxh3_64_hexdigest

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE_ERRORS = (EOFError, UnpicklingError, ValueError, OSError)


@cache
def _kernel_sources() -> str:
    package = Path(__file__).parent
    sources = sorted([*package.glob("text/*.py"), *package.glob("inference/*.py")])
    return xxh3_64_hexdigest(b"".join(source.read_bytes() for source in sources))


class _RepairingCache(FunctionCache):
    """A crash or a full disk can leave Numba's files empty or cut short. They are then made again."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba notices only changes to a function's own file, though the functions that it calls are built in."""
        return super()._index_key(signature, codegen), _kernel_sources()  # type: ignore[no-untyped-call]

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs to compile, which is a third of a command's start-up."""
        rtsys.initialize(context)  # All that compiled code needs to run.
        try:
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]
        except _CACHE_ERRORS:
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(*_CACHE_ERRORS):
            super().save_overload(signature, result)  # type: ignore[no-untyped-call]


def compiled(function: Function, **options: Any) -> Function:
    dispatcher = njit(function, nogil=True, **options)
    with suppress(RuntimeError):  # No folder can be written to, so each start has to compile.
        dispatcher._cache = _RepairingCache(function)  # type: ignore[no-untyped-call]  # What `cache=True` sets.
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """For inner functions that allocate nothing. Reference counting is off, as it would cost more than their work.

    Full `fastmath` would let fresh and cached code round differently, and so break ties differently.
    """
    return compiled(function, fastmath={"nnan", "ninf", "nsz"}, error_model="numpy", _nrt=False)
