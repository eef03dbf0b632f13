"""Options, and the rule for which of them may run at the same time."""

import math
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, Plan

TICKS = 1000
"""Times are whole numbers of ticks, so that sums are exact; this many make one unit of duration."""
SEPARATION = 10
"""Between happenings that depend on each other. It is also the least that an option lasts."""
NEVER = 2**60


def ticks(duration: float) -> int:
    """Rounded up, but for the noise of floats."""
    return math.ceil(round(duration * TICKS, 6))


class Window(NamedTuple):
    """When an option may start."""

    earliest: int = 0
    latest: int = NEVER

    def within(self, other: "Window") -> "Window":
        return Window(max(self.earliest, other.earliest), min(self.latest, other.latest))


ANY_TIME = Window()


class Due(NamedTuple):
    deadline: int
    weight: int = 1  # of each tick after it


class Option(NamedTuple):
    task: int | None  # None for errands between tasks
    classes: frozenset[str]  # the robots that it keeps busy
    plan: Plan  # empty for the option that closes a task
    initiation: Condition
    add: int
    delete: int
    duration: int
    watched: int = 0  # what durative actions read on the way
    touched: int = 0  # and what they change, if only for a while
    increments: int = 0  # the numbers that it only adds to or takes from. They are in none of the other sets
    actors: frozenset[str] = frozenset()  # its robots, even where a robot may do two things at once and is no class
    window: Window = ANY_TIME
    due: Due | None = None  # for one that closes a task
    lead: int | None = None  # for one that changes nothing shared: the ticks that it adds if the next is joined to it

    @property
    def writes(self) -> int:
        return self.add | self.delete

    @property
    def atoms(self) -> int:
        return self.writes | self.initiation.atoms

    @property
    def changes(self) -> int:
        """For good or for a while."""
        return self.add | self.delete | self.touched | self.increments

    @property
    def uses(self) -> int:
        """All that it reads or changes, but for its increments."""
        return self.add | self.delete | self.touched | self.initiation.true | self.initiation.false | self.watched

    def clashes(self, other: "Option") -> int:
        """The atoms that one writes and the other reads or writes. Options with none are coherent.

        Two increments of one number commute, so they do not clash.
        """
        return self.changes & other.uses | other.changes & self.uses

    def leads_to(self, other: "Option") -> bool:
        if self.lead is None or not other.plan:
            return False
        return (self.task, self.classes, self.window) == (other.task, other.classes, other.window)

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
            increments=self.increments | other.increments,
            lead=None if other.lead is None else lead + other.lead,
        )

    def together_with(self, other: "Option") -> "Option":
        """One that excludes all that either of the two does. It is of no other use."""
        return self._replace(
            classes=self.classes | other.classes,
            actors=self.actors | other.actors,
            initiation=self.initiation.also(other.initiation),
            add=self.add | other.add,
            delete=self.delete | other.delete,
            watched=self.watched | other.watched,
            touched=self.touched | other.touched,
            increments=self.increments | other.increments,
        )

    def commuting_in(self, numbers: int) -> "Option":
        """With these numbers as its increments."""
        if not numbers:
            return self
        return self._replace(
            initiation=self.initiation.within(~numbers),
            add=self.add & ~numbers,
            delete=self.delete & ~numbers,
            touched=self.touched & ~numbers,
            increments=numbers,
        )

    def excludes(self, other: "Option") -> bool:
        return bool(self.classes & other.classes or self.clashes(other))
