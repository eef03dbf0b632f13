"""How long work tells its caller how far it is."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]
"""Takes a stage's name and size, and gives a context in which a function advances it."""


def unwatched(_stage: str, _size: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _count: None)
