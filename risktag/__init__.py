"""The frozen model at run time: `risktag.Model.load(path).classify(texts)`."""

from importlib import import_module
from typing import TYPE_CHECKING

from risktag.errors import InputError, ModelError, RisktagError

if TYPE_CHECKING:
    from risktag.messages import Result
    from risktag.model import Model

__all__ = ["InputError", "Model", "ModelError", "Result", "RisktagError"]

_LAZY = {"Model": "risktag.model", "Result": "risktag.messages"}  # So that `risktag --help` loads no Numba.


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'risktag' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
