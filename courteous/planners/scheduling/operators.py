"""Orders options that exclude each other, and fuses those that run together into multi-option operators.

Options come in an order in which they would run one at a time. Each waits only for the earlier ones that it
excludes, so there is no deadlock, and every order that respects the waits has the same outcome.
"""

from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from courteous.planners.scheduling.options import SEPARATION, Option
from courteous.planners.termination import Termination


class Member(NamedTuple):
    """The part of an option between two checkpoints, which count the ticks of it that are done."""

    option: int
    resumes: int
    stops: int


class Operator(NamedTuple):
    start: int
    duration: int
    members: tuple[Member, ...]

    @property
    def end(self) -> int:
        return self.start + self.duration


class Schedule(NamedTuple):
    options: Sequence[Option]
    operators: Sequence[Operator]  # by start

    @property
    def makespan(self) -> int:
        return max((operator.end for operator in self.operators), default=0)

    @property
    def sequential(self) -> int:
        """The makespan of the same options, one at a time."""
        return max(0, sum(option.duration + SEPARATION for option in self.options) - SEPARATION)

    def completed(self, operator: Operator) -> list[Option]:
        return [self.options[n] for n, _, stops in operator.members if stops == self.options[n].duration]

    def expansion(self) -> list[Option]:
        """The options in the order in which they take effect."""
        by_end = sorted(self.operators, key=lambda operator: operator.end)
        return [option for operator in by_end for option in self.completed(operator)]


class Slot(NamedTuple):
    start: int
    end: int
    option: Option


class Timetable(NamedTuple):
    """The options that are running or due, each as early as it can be: the `continue` scheme."""

    slots: tuple[Slot, ...] = ()  # by end

    @property
    def makespan(self) -> int:
        return self.slots[-1].end if self.slots else 0

    @property
    def options(self) -> list[Option]:
        """By start."""
        return [slot.option for slot in sorted(self.slots, key=attrgetter("start"))]

    def free_at(self, robot: str) -> int:
        return next((slot.end for slot in reversed(self.slots) if robot in slot.option.classes), 0)

    def since(self, now: int) -> "Timetable":
        """Without the options that nothing from then on can have to wait for."""
        return Timetable(self.slots[bisect_right(self.slots, now - SEPARATION, key=_END) :])

    def add(self, options: Iterable[Option], now: int = 0, joins: bool = True) -> tuple["Timetable", list[Slot]]:
        """The new timetable, and the slot in which each of `options` ends. None starts before `now`.

        An option is joined to the one that leads to it, unless that would keep anything waiting.
        """
        slots = list(self.slots)
        taken = []
        for option in options:
            awaited = (slot for slot in reversed(slots) if option.excludes(slot.option))
            last = next(awaited, None)
            start = max(now, last.end + SEPARATION if last else 0)
            if joins and last and last.start >= now and last.option.leads_to(option):
                other = next(awaited, None)
                is_ready = not other or other.end + SEPARATION <= last.start
                later = slots[bisect_right(slots, last.end, key=_END) :]
                if is_ready and not any(last.option.excludes(slot.option) for slot in later):
                    slots.remove(last)
                    start = last.start
                    option = last.option.joined(option)
            taken.append(Slot(start, start + option.duration, option))
            insort(slots, taken[-1], key=_END)
        return Timetable(tuple(slots)), taken


_END = attrgetter("end")


def predecessors(options: Sequence[Option]) -> list[set[int]]:
    """For each option, the earlier ones that it must wait for, less those that the others already wait for."""
    direct = []
    indirect = list[set[int]]()
    for number, option in enumerate(options):
        excluded = {earlier for earlier in range(number) if option.excludes(options[earlier])}
        implied = set[int]().union(*(indirect[earlier] for earlier in excluded))
        direct.append(excluded - implied)
        indirect.append(excluded | implied)
    return direct


def fuse(options: Sequence[Option], termination: Termination) -> Schedule:
    """Only the tuples that the schedule uses are made, since there are exponentially many."""
    if termination is Termination.CONTINUE:
        slots = enumerate(Timetable().add(options, joins=False)[1])
        return Schedule(options, sorted(Operator(at, end - at, (Member(n, 0, end - at),)) for n, (at, end, _) in slots))
    waits = predecessors(options)
    progress = dict.fromkeys(range(len(options)), 0)
    operators = list[Operator]()
    while progress:
        left = {n: options[n].duration - done for n, done in progress.items() if not waits[n] & progress.keys()}
        duration = max(SEPARATION, (max if termination is Termination.ALL else min)(left.values()))
        members = tuple(Member(n, progress[n], progress[n] + min(duration, rest)) for n, rest in left.items())
        operators.append(Operator(operators[-1].end + SEPARATION if operators else 0, duration, members))
        progress |= {member.option: member.stops for member in members}
        progress = {n: done for n, done in progress.items() if done < options[n].duration}
    return Schedule(options, operators)


def in_rounds(options: Sequence[Option], starts: Sequence[int]) -> Schedule:
    """Under the `all` termination, with the options that start together fused. They come by their starts."""
    operators = list[Operator]()
    for _, numbers in groupby(range(len(options)), starts.__getitem__):
        members = tuple(Member(number, 0, options[number].duration) for number in numbers)
        start = operators[-1].end + SEPARATION if operators else 0
        operators.append(Operator(start, max(member.stops for member in members), members))
    return Schedule(options, operators)
