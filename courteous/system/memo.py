"""The cache for answers that are dear to find and asked for again."""

from collections.abc import Callable, Hashable
from types import MethodType
from typing import Any, Generic, TypeVar
from weakref import WeakMethod

_Value = TypeVar("_Value")


class Memo(Generic[_Value]):
    """Remembers a function's answers by its positional arguments, and forgets the older half when it is full.

    Keyword arguments, such as a budget, are passed on and must not change an answer that `keep` accepts.
    It does not keep a method's object alive. So a layout's views form no cycle, and go as soon as the layout does.
    """

    def __init__(
        self, find: Callable[..., _Value], capacity: int, keep: Callable[[_Value], bool] = lambda _: True
    ) -> None:
        self._find: Callable[[], Any] = WeakMethod(find) if isinstance(find, MethodType) else lambda: find
        self._capacity = capacity
        self._keep = keep
        self._known: dict[Hashable, _Value] = {}

    def __call__(self, *key: Hashable, **context: object) -> _Value:
        known = self._known.get(key)
        if known is not None:
            return known
        value: _Value = self._find()(*key, **context)
        if self._keep(value):
            if len(self._known) >= self._capacity:
                for old in list(self._known)[: (self._capacity + 1) // 2]:
                    del self._known[old]
            self._known[key] = value
        return value
