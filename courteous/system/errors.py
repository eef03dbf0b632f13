"""The errors that reach users. Each carries its exit code."""

from collections.abc import Iterable
from enum import IntEnum


class ExitCode(IntEnum):
    USAGE = 2
    UNSOLVABLE = 11
    GAVE_UP = 12
    MEMORY = 22
    TIME = 23
    BAD_INPUT = 31
    UNSUPPORTED = 34


class CourteousError(Exception):
    """Work that could not be done. The message is complete, and meant for the user."""

    code = ExitCode.GAVE_UP


class InputError(CourteousError):
    """A file, formula or name that is wrong."""

    code = ExitCode.BAD_INPUT


class UsageError(InputError):
    """Options that do not go together. The message names them as the command does."""

    code = ExitCode.USAGE


class GroundingLimitError(InputError):
    """A problem with more ground actions and atoms than fit in memory."""


class UnsupportedError(InputError):
    """Valid PDDL that lies outside classical planning with action costs."""

    code = ExitCode.UNSUPPORTED


class LostWorkError(CourteousError):
    """A worker or its connection is gone."""

    def __str__(self) -> str:
        return f"{super().__str__()}; finished work is kept, and the same command resumes it"


def suggestion(name: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """The end of a message that proposes the likely name; empty if none is near."""
    import difflib

    near = difflib.get_close_matches(name[:100], sorted(known), n=1, cutoff=likeness)
    return f"; did you mean '{near[0]}'?" if near else ""
