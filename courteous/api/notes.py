"""Notes tell the user what was assumed or set aside. A program gets them as warnings, and the command prints them."""

import inspect
import warnings
from collections.abc import Iterable

_OWN_PACKAGES = ("courteous", "pydantic", "unified_planning", "contextlib", "functools")


def warn(notes: Iterable[str | None]) -> None:
    """Each points at the line of the user's program that led to it."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _OWN_PACKAGES:
        frame = frame.f_back
        level += 1
    for note in filter(None, notes):
        warnings.warn(note, stacklevel=level)
