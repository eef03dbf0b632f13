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

    def add(self, options: Iterable[Option], now: int = 0, joins: bool = True) -> tuple["Timetable", list[Slot]]:
        """The new timetable, and the slot in which each of `options` ends. None starts before `now`.

        An option is joined to the one that leads to it, unless that would keep anything waiting.
        """
        slots = list(self.slots)
        taken = []
        for option in options:
            awaited = (slot for slot in reversed(slots) if option.excludes(slot.option))
            last = next(awaited, None)
            if last is None:
                start = now
            elif joins and last.start >= now and last.option.leads_to(option) and _is_free(last, awaited, slots):
                slots.remove(last)
                start = last.start
                option = last.option.joined(option)
            else:
                start = max(now, last.end + SEPARATION)
            taken.append(Slot(start, start + option.duration, option))
            insort(slots, taken[-1], key=_END)
        return Timetable(tuple(slots)), taken

    def slots_for(self, options: Iterable[Option]) -> list[Slot]:
        """Those that the options would get, if none were joined."""
        return self.add(options, joins=False)[1]


def _is_free(lead: Slot, other_awaited: Iterator[Slot], slots: Sequence[Slot]) -> bool:
    """Whether an option can be joined to its lead: it awaits nothing else by then, and nothing awaits the lead."""
    other = next(other_awaited, None)
    if other and other.end + SEPARATION > lead.start:
        return False
    later = slots[bisect_right(slots, lead.end, key=_END) :]
    return not any(lead.option.excludes(slot.option) for slot in later)
