"""Options, and the rule for which of them may run at the same time."""

import math
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, Plan

TICKS = 1000
"""Times are whole numbers of ticks, so that sums are exact; this many make one unit of duration."""
SEPARATION = 10
"""Between happenings that depend on each other. It is also the least that an option lasts."""


def ticks(duration: float) -> int:
    """Rounded up, but for the noise of floats."""
    return math.ceil(round(duration * TICKS, 6))


class Option(NamedTuple):
    task: int | None  # None for an idle robot's errands
    classes: frozenset[str]  # the robots that it keeps busy
    plan: Plan  # empty for the option that closes a task
    initiation: Condition
    add: int
    delete: int
    duration: int
    watched: int = 0  # what durative actions read on the way
    touched: int = 0  # and what they change, if only for a while
    lead: int | None = None  # for one that changes nothing shared: the ticks that it adds if the next is joined to it

    @property
    def writes(self) -> int:
        return self.add | self.delete

    @property
    def atoms(self) -> int:
        return self.writes | self.initiation.atoms

    def clashes(self, other: "Option") -> int:
        """The atoms that one writes and the other reads or writes. Options with none are coherent."""
        mine = self.add | self.delete | self.touched
        theirs = other.add | other.delete | other.touched
        reads = self.initiation.atoms | self.watched
        others_reads = other.initiation.atoms | other.watched
        return mine & (others_reads | theirs) | theirs & reads

    def leads_to(self, other: "Option") -> bool:
        return self.lead is not None and bool(other.plan) and (self.task, self.classes) == (other.task, other.classes)

    def joined(self, other: "Option") -> "Option":
        """One option that runs this and then the one that it leads to."""
        lead = self.lead or 0
        return other._replace(
            plan=self.plan + other.plan,
            initiation=self.initiation.also(other.initiation.within(~self.writes)),
            add=self.add & ~other.delete | other.add,
            delete=self.delete & ~other.add | other.delete,
            duration=lead + other.duration,
            watched=self.watched | other.watched,
            touched=self.touched | other.touched,
            lead=None if other.lead is None else lead + other.lead,
        )

    def together_with(self, other: "Option") -> "Option":
        """One that excludes all that either of the two does. It is of no other use."""
        return self._replace(
            classes=self.classes | other.classes,
            initiation=self.initiation.also(other.initiation),
            add=self.add | other.add,
            delete=self.delete | other.delete,
            watched=self.watched | other.watched,
            touched=self.touched | other.touched,
        )

    def excludes(self, other: "Option") -> bool:
        return bool(self.classes & other.classes or self.clashes(other))
