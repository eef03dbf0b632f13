"""Notes tell the user what was assumed or set aside. A program gets them as warnings, and the command prints them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def told() -> Iterator[list[str]]:
    """The notes in the list become warnings to whoever called the function that uses this, even if that one fails."""
    notes: list[str] = []
    try:
        yield notes
    finally:
        for note in dict.fromkeys(notes):
            warnings.warn(note, stacklevel=4)
