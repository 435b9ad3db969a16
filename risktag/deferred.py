"""A pydantic model that can put off building some of its fields until they are needed.

A result's candidates are two thirds of its objects, and most callers never read them. In a large batch, Python's
garbage collector spends longer on those objects than the scorer spends on the texts.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel

_INSTANCE_DICT = vars(BaseModel)["__dict__"]  # Python's own descriptor, which the property below hides.
_stored, _store = _INSTANCE_DICT.__get__, _INSTANCE_DICT.__set__


class Deferrable(BaseModel):
    """Pydantic dumps, compares, copies, pickles and assigns through `__dict__`, so each finds a whole model."""

    @classmethod
    def deferred(cls, known: dict[str, Any], rest: Callable[[int], dict[str, Any]], row: int) -> Self:
        """Takes over `known`. `rest(row)` gives the other fields that have no default, when any of them is needed."""
        model = object.__new__(cls)
        known["_rest"], known["_row"] = rest, row
        _store(model, known)
        return model

    def _complete(self) -> None:
        if "_rest" not in (stored := _stored(self)):
            return
        known = dict(stored)
        rest, row = known.pop("_rest"), known.pop("_row")
        # The caller may hold these lists and may have changed them, so they are neither validated nor copied.
        lists = {name: value for name, value in known.items() if type(value) is list}
        whole = self.model_validate(known | dict.fromkeys(lists, ()) | rest(row))
        _stored(whole).update(lists)
        self.__setstate__(whole.__getstate__())

    if not TYPE_CHECKING:  # As in BaseModel, so that type checkers still notice a misspelt field.

        @property
        def __dict__(self):
            self._complete()
            return _stored(self)

        @__dict__.setter
        def __dict__(self, fields):
            _store(self, fields)

        def __getattr__(self, name):
            self._complete()
            try:
                return object.__getattribute__(self, name)
            except AttributeError:
                return super().__getattr__(name)  # A subclass may have private attributes.
