"""Orders options that exclude each other, and fuses those that run together into multi-option operators.

Options come in an order in which they would run one at a time. Each waits only for the earlier ones that it
excludes, so there is no deadlock, and every order that respects the waits has the same outcome.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from courteous.planners.schedules.options import SEPARATION, Option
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


class Timetable(NamedTuple):
    """The options that are running or due, each with its end: the `continue` scheme, one task at a time."""

    ends: tuple[tuple[Option, int], ...] = ()

    def add(self, options: Iterable[Option], now: int) -> tuple["Timetable", list[int]]:
        """The new timetable, and when each of `options` starts. `now` must not go back between calls."""
        ends, starts = [(option, end) for option, end in self.ends if end + SEPARATION > now], []
        for option in options:
            starts.append(max([now, *(end + SEPARATION for other, end in ends if option.excludes(other))]))
            ends.append((option, starts[-1] + option.duration))
        return Timetable(tuple(ends)), starts


def predecessors(options: Sequence[Option]) -> list[set[int]]:
    """For each option, the earlier ones that it must wait for, less those that the others already wait for."""
    direct, indirect = [], list[set[int]]()
    for number, option in enumerate(options):
        excluded = {earlier for earlier in range(number) if option.excludes(options[earlier])}
        implied = set[int]().union(*(indirect[earlier] for earlier in excluded))
        direct.append(excluded - implied)
        indirect.append(excluded | implied)
    return direct


def fuse(options: Sequence[Option], termination: Termination) -> Schedule:
    """Only the tuples that the schedule uses are made, since there are exponentially many."""
    if termination is Termination.CONTINUE:
        timed = enumerate(zip(options, Timetable().add(options, 0)[1], strict=True))
        operators = [Operator(at, option.duration, (Member(n, 0, option.duration),)) for n, (option, at) in timed]
        return Schedule(options, sorted(operators))
    waits, progress, operators = predecessors(options), dict.fromkeys(range(len(options)), 0), []
    while progress:
        left = {n: options[n].duration - done for n, done in progress.items() if not waits[n] & progress.keys()}
        duration = max(SEPARATION, (max if termination is Termination.ALL else min)(left.values()))
        members = tuple(Member(n, progress[n], progress[n] + min(duration, rest)) for n, rest in left.items())
        operators.append(Operator(operators[-1].end + SEPARATION if operators else 0, duration, members))
        progress |= {member.option: member.stops for member in members}
        progress = {n: done for n, done in progress.items() if done < options[n].duration}
    return Schedule(options, operators)
