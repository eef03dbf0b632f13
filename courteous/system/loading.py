"""Lets a caller watch, and bound, the reading and grounding that come before any search.

Each step of loading calls `checkpoint`. That enforces the deadline of `bounded`, and tells the listener of `reported`.
"""

import gc
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from courteous.system.errors import CourteousError, ExitCode

_Value = TypeVar("_Value")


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


_REPORT_SECONDS = 1.0  # of loading between two reports

_deadline = ContextVar("deadline", default=math.inf)  # by a clock that stands still while `free_of_limits` runs
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)
_next_report = ContextVar("next_report", default=math.inf)  # by the same clock; infinite unless something is loading


def _counted_time() -> float:
    return now() - free_of_limits.seconds


@contextmanager
def _set(variable: ContextVar[_Value], value: _Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def bounded(deadline: float) -> AbstractContextManager[None]:
    return _set(_deadline, deadline - free_of_limits.seconds)


def reported(listener: Callable[[str], None]) -> AbstractContextManager[None]:
    return _set(_listener, listener)


@contextmanager
def loading() -> Iterator[None]:
    """One stretch of loading. It does without the garbage collector, whose passes would take two fifths of the time."""
    if _next_report.get() < math.inf:
        yield
        return
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with _set(_next_report, _counted_time() + _REPORT_SECONDS):
            yield
    finally:
        if was_collecting:
            gc.enable()


def checkpoint(step: str) -> None:
    """`step` says what is about to be done, as in "grounding the action pick"."""
    time_now = _counted_time()
    if time_now >= _deadline.get():
        raise LoadingTimeoutError(f"the time limit ran out while {step}")
    if time_now >= _next_report.get():
        _next_report.set(time_now + _REPORT_SECONDS)
        report(step)


def report(step: str) -> None:
    if listener := _listener.get():
        listener(step)
