"""List scheduling of options: each starts as soon as the earlier ones that it excludes have ended."""

from bisect import bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from courteous.planners.scheduling.options import SEPARATION, Option

_END = attrgetter("end")


class Slot(NamedTuple):
    start: int
    end: int
    option: Option

    @property
    def reached(self) -> int:
        """For one that closes a task: when the last action that it waits for ends."""
        return max(self.start - SEPARATION, self.option.window.earliest)


def lateness(slots: Iterable[Slot]) -> int:
    """The weighted sum of the ticks by which tasks pass their deadlines."""
    return sum(due.weight * max(0, slot.reached - due.deadline) for slot in slots if (due := slot.option.due))


def misses_a_window(slots: Iterable[Slot]) -> bool:
    return any(slot.start > slot.option.window.latest for slot in slots)


def merit(slots: Sequence[Slot]) -> tuple[bool, int, int]:
    """Whether they miss a window, their lateness, and their makespan. Less is better."""
    return misses_a_window(slots), lateness(slots), max(slot.end for slot in slots)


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
        return next((slot.end for slot in reversed(self.slots) if robot in slot.option.actors), 0)

    def earliest_start(self, option: Option) -> int:
        last = next(_excluded(option, self.slots), None)
        return max(option.window.earliest, last.end + SEPARATION if last else 0)

    def add(self, options: Iterable[Option], now: int = 0, joins: bool = True) -> tuple["Timetable", list[Slot]]:
        """The new timetable, and the slot in which each of `options` ends. None starts before `now`, or its window.

        An option is joined to the one that leads to it, unless that would keep anything waiting.
        """
        slots = list(self.slots)
        taken = []
        for option in options:
            awaited = _excluded(option, slots)
            last = next(awaited, None)
            earliest = max(now, option.window.earliest)
            if last is None:
                start = earliest
            elif joins and last.start >= earliest and last.option.leads_to(option) and _is_free(last, awaited, slots):
                slots.remove(last)
                start = last.start
                option = last.option.joined(option)
            else:
                start = max(earliest, last.end + SEPARATION)
            taken.append(Slot(start, start + option.duration, option))
            insort(slots, taken[-1], key=_END)
        return Timetable(tuple(slots)), taken

    def slots_for(self, options: Iterable[Option]) -> list[Slot]:
        """Those that the options would get, if none were joined."""
        return self.add(options, joins=False)[1]


def _excluded(option: Option, slots: Sequence[Slot]) -> Iterator[Slot]:
    """The last to end comes first."""
    return (slot for slot in reversed(slots) if option.excludes(slot.option))


def _is_free(lead: Slot, other_awaited: Iterator[Slot], slots: Sequence[Slot]) -> bool:
    """Whether an option can be joined to its lead: it awaits nothing else by then, and nothing awaits the lead."""
    other = next(other_awaited, None)
    if other and other.end + SEPARATION > lead.start:
        return False
    later = slots[bisect_right(slots, lead.end, key=_END) :]
    return not any(lead.option.excludes(slot.option) for slot in later)
