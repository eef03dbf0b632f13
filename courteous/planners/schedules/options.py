"""Options, and the rule for which of them may run at the same time."""

import math
from fractions import Fraction
from typing import NamedTuple

from courteous.domains.ground.states import Condition, Plan

TICKS = 1000
"""Times are whole numbers of ticks, so that sums are exact; this many make one unit of duration."""
SEPARATION = 10
"""Between happenings that depend on each other. It is also the least that an option lasts."""


def ticks(duration: float | Fraction) -> int:
    """Rounded up, but for the noise of floats."""
    return math.ceil(round(float(duration) * TICKS, 6))


class Option(NamedTuple):
    task: int
    classes: frozenset[str]  # the robots that it keeps busy
    plan: Plan  # empty for the option that closes a task
    initiation: Condition
    add: int
    delete: int
    duration: int
    watched: int = 0  # what durative actions read on the way
    touched: int = 0  # and what they change, if only for a while

    @property
    def writes(self) -> int:
        return self.add | self.delete

    @property
    def atoms(self) -> int:
        return self.writes | self.initiation.atoms

    def clashes(self, other: "Option") -> int:
        """The atoms that one writes and the other reads or writes. Options with none are coherent."""
        mine, theirs = self.add | self.delete | self.touched, other.add | other.delete | other.touched
        return mine & (other.initiation.atoms | other.watched | theirs) | theirs & (
            self.initiation.atoms | self.watched
        )

    def excludes(self, other: "Option") -> bool:
        return bool(self.classes & other.classes or self.clashes(other))
