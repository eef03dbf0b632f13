"""Lets a caller watch, and bound, the reading and grounding that come before any search.

Each step of loading calls `checkpoint`. Within `watched`, that reports the step and enforces a deadline.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from courteous.system.errors import CourteousError, ExitCode


class LoadingTimeoutError(CourteousError):
    code = ExitCode.TIME


def now() -> float:
    """By the clock that compiled searches read."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


class _Stopwatch(threading.local):
    """It may be started again while it runs."""

    seconds = 0.0
    _depth = 0
    _began = 0.0

    def start(self) -> None:
        if not self._depth:
            self._began = now()
        self._depth += 1

    def stop(self) -> None:
        self._depth -= 1
        if not self._depth:
            self.seconds += now() - self._began

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


free_of_limits = _Stopwatch()
"""Counts the time that goes on importing libraries and compiling, which depends on no input and counts in no limit."""


class _Watch(NamedTuple):
    deadline: float  # by a clock that stands still while `free_of_limits` runs
    report: Callable[[str], None]


_watches: ContextVar[tuple[_Watch, ...]] = ContextVar("watches", default=())


@contextmanager
def watched(deadline: float = math.inf, report: Callable[[str], None] = lambda _: None) -> Iterator[None]:
    token = _watches.set((*_watches.get(), _Watch(deadline - free_of_limits.seconds, report)))
    try:
        yield
    finally:
        _watches.reset(token)


@contextmanager
def unwatched() -> Iterator[None]:
    """For work that must end once it has begun."""
    token = _watches.set(tuple(watch._replace(deadline=math.inf) for watch in _watches.get()))
    try:
        yield
    finally:
        _watches.reset(token)


def checkpoint(step: str) -> None:
    """`step` says what is about to be done, as in "grounding the action pick"."""
    for watch in _watches.get():
        if now() - free_of_limits.seconds >= watch.deadline:
            raise LoadingTimeoutError(f"the time limit ran out while {step}")
        watch.report(step)
