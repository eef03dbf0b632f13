"""What a decision may spend, and the trace of what it did spend.

Work is counted in units of about one action looked at, so a search that ends on its work ends at the same point on
any machine. The deadline is a cap on top of that.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple

from courteous.system.loading import bounded, free_of_limits, loading, now


class Effort(IntEnum):
    """How much an answer is worth. Each stage has an allowance of work for each."""

    RANK = 0  # one of the many tasks within a future cost, during a decision
    LABEL = 1  # the same, to be stored or reported as a finding
    IMPROVE = 2  # a plan that may be carried out
    PROVE = 3  # the myopic plan, which all others are measured against


class OutOfTimeError(Exception):
    """Unwinds a search that the deadline cut short, so that no cache takes its result for an answer."""


class Entry(NamedTuple):
    stage: str
    result: str
    work: int
    seconds: float


Trace = Callable[[Entry], None]


_numbers = itertools.count(1)


class Budget:
    def __init__(self, seconds: float = math.inf, trace: Trace | None = None) -> None:
        self._began = self._noted = now()
        self.deadline = self._noted + seconds
        self.trace = trace
        self.number = next(_numbers)
        self.work = self._work_noted = 0
        self.is_cut_short = False

    @property
    def seconds(self) -> float:
        """Those that are left."""
        return max(0.0, self.deadline - now())

    @property
    def elapsed(self) -> float:
        return now() - self._began

    def spend(self, work: float) -> None:
        self.work += int(work)

    def check(self) -> None:
        if now() >= self.deadline:
            raise OutOfTimeError

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Reading and grounding within this raise `LoadingTimeoutError` at the deadline. Compiling puts that off."""
        before = free_of_limits.seconds
        try:
            with bounded(self.deadline), loading():
                yield
        finally:
            self.deadline += free_of_limits.seconds - before
        self.note("loading", "")

    def part(self, share: float = 1.0) -> "Budget":
        """With a share of the time that is left, and a count of work and a trace of its own."""
        return Budget(share * self.seconds)

    @contextmanager
    def aside(self, share: float) -> Iterator["Budget"]:
        """Like `part`, with the same trace. Running out of it cuts nothing short here, unless it is the whole."""
        if share >= 1:
            yield self
            return
        own = Budget(share * self.seconds, self.trace)
        deadline = own.deadline
        yield own
        self._noted = own._noted
        if own.deadline > deadline:
            self.deadline += own.deadline - deadline

    @contextmanager
    def share(self, stage: str, share: float) -> Iterator[None]:
        """Gives a stage so much of the time that is left. If that runs out, the stage ends there."""
        whole = self.deadline
        if share < 1:
            self.deadline = now() + share * self.seconds
        try:
            yield
        except OutOfTimeError:
            self.is_cut_short = True
            self.note(stage, "out of time")
        finally:
            self.deadline = whole

    def note(self, stage: str, result: object) -> None:
        """Ends a stage: all since the last note was its doing."""
        if self.trace:
            before = self._noted
            self._noted = now()
            self.trace(Entry(stage, str(result), self.work - self._work_noted, self._noted - before))
            self._work_noted = self.work
