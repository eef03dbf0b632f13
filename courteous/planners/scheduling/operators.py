"""Fuses options that run together into multi-option operators, under each kind of termination.

Options come in an order in which they would run one at a time. Each waits only for the earlier ones that it excludes,
so there is no deadlock, and every order that respects the waits has the same outcome.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from courteous.planners.scheduling.options import SEPARATION, Option
from courteous.planners.scheduling.timetable import Slot, Timetable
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
        free = 0
        for _, _, option in sorted(self.slots, key=lambda slot: slot.start):
            free = max(free, option.window.earliest) + option.duration + SEPARATION
        return max(0, free - SEPARATION)

    @property
    def slots(self) -> list[Slot]:
        """For each option, from its first start to its end. Its robots may stand still at a checkpoint in between."""
        starts: dict[int, int] = {}
        ends = {}
        for operator in self.operators:
            for number, resumes, stops in operator.members:
                starts.setdefault(number, operator.start)
                ends[number] = operator.start + stops - resumes
        return [Slot(starts[number], ends[number], option) for number, option in enumerate(self.options)]

    def completed(self, operator: Operator) -> list[Option]:
        return [self.options[n] for n, _, stops in operator.members if stops == self.options[n].duration]

    def expansion(self) -> list[Option]:
        """The options in the order in which they take effect."""
        by_end = sorted(self.operators, key=lambda operator: operator.end)
        return [option for operator in by_end for option in self.completed(operator)]


def predecessors(options: Sequence[Option]) -> list[set[int]]:
    """For each option, the earlier ones that it must wait for, less those that the others already wait for."""
    direct = []
    indirect: list[set[int]] = []
    for number, option in enumerate(options):
        excluded = {earlier for earlier in range(number) if option.excludes(options[earlier])}
        implied = set[int]().union(*(indirect[earlier] for earlier in excluded))
        direct.append(excluded - implied)
        indirect.append(excluded | implied)
    return direct


def fuse(options: Sequence[Option], termination: Termination) -> Schedule:
    """Only the tuples that the schedule uses are made, since there are exponentially many."""
    if termination is Termination.CONTINUE:
        return _each_alone(options)

    waits = predecessors(options)
    progress = dict.fromkeys(range(len(options)), 0)  # the ticks that are done, of each option that has not ended
    operators: list[Operator] = []
    while progress:
        unblocked = [number for number in progress if waits[number].isdisjoint(progress)]
        start = max(_next_start(operators), min(options[number].window.earliest for number in unblocked))
        ready = [number for number in unblocked if options[number].window.earliest <= start]
        left = {number: options[number].duration - progress[number] for number in ready}
        duration = max(left.values()) if termination is Termination.ALL else min(left.values())
        duration = max(SEPARATION, duration)

        members = []
        for number in ready:
            members.append(Member(number, progress[number], progress[number] + min(duration, left[number])))
            progress[number] = members[-1].stops
            if progress[number] == options[number].duration:
                del progress[number]
        operators.append(Operator(start, duration, tuple(members)))
    return Schedule(options, operators)


def _each_alone(options: Sequence[Option]) -> Schedule:
    operators = []
    for number, slot in enumerate(Timetable().slots_for(options)):
        duration = slot.end - slot.start
        operators.append(Operator(slot.start, duration, (Member(number, 0, duration),)))
    return Schedule(options, sorted(operators))


def _next_start(operators: Sequence[Operator]) -> int:
    return operators[-1].end + SEPARATION if operators else 0


def in_rounds(options: Sequence[Option], starts: Sequence[int]) -> Schedule:
    """Under the `all` termination, with the options that start together fused. They come by their starts."""
    operators: list[Operator] = []
    for _, numbers in groupby(range(len(options)), starts.__getitem__):
        members = tuple(Member(number, 0, options[number].duration) for number in numbers)
        start = max(_next_start(operators), *(options[member.option].window.earliest for member in members))
        operators.append(Operator(start, max(member.stops for member in members), members))
    return Schedule(options, operators)
