"""The dispatcher of concurrent evaluation: each robot takes a new task as soon as it is free.

It keeps the timetable of the plans under way, under the `continue` termination.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from courteous.domains.grounding.states import Plan, State, union
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.candidates import Traffic
from courteous.planners.scheduling.options import TICKS, Option
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.planners.scheduling.timetable import Timetable


class Span(NamedTuple):
    start: float  # when the robot took the task
    end: float
    waiting: float  # how much sooner it would have ended with no other task under way
    working: dict[str, float]  # how long each robot acts


class Dispatcher:
    """Each task comes with the state that the earlier ones leave."""

    def __init__(self, layout: Layout) -> None:
        self._segmenter = Segmenter(layout)
        self._timetable = Timetable()
        self._free = dict.fromkeys(layout.fleet.members, 0)
        self._duration = layout.duration

    def free_at(self, robot: str) -> int:
        return self._free[robot]

    def advance(self, robots: Iterable[str]) -> int:
        """When the first of these is free. No later task may start sooner."""
        now = min(map(self.free_at, robots))
        self._timetable = self._timetable.since(now)
        return now

    def traffic(self, task: Task, state: State, weight: float) -> Traffic:
        running = (option for _, end, option in self._timetable.slots if end > self._free[task.robot])
        return Traffic(partial(self._delay, task, state, weight), union(option.atoms for option in running))

    def _delay(self, task: Task, state: State, weight: float, plan: Plan) -> float:
        """`weight` times the time for which the plan would hold robots that are not acting."""
        options = self._segmenter.cut(0, task, state, plan, as_turn=True)
        _, end = _place(options, self._timetable, self._free[task.robot])
        held = sum(end - max(self._free[robot], self._free[task.robot]) for robot in options[-1].classes)
        return weight * (held - sum(option.duration * len(option.classes) for option in options)) / TICKS

    def commit(self, task: Task, state: State, plan: Plan | None, now: int = 0) -> Span:
        """A task with no plan takes no time."""
        start = max(now, self._free[task.robot])
        if plan is None:
            return Span(start / TICKS, start / TICKS, 0.0, {})
        options = self._segmenter.cut(0, task, state, plan, as_turn=True)
        _, unhindered = _place(options, Timetable(), start)
        self._timetable, end = _place(options, self._timetable, start)
        self._free |= dict.fromkeys(options[-1].classes, end)
        working = {
            robot: sum(self._duration(action) for each in options if robot in each.classes for action in each.plan)
            for robot in sorted(options[-1].classes)
        }
        return Span(start / TICKS, end / TICKS, (end - unhindered) / TICKS, working)


def _place(options: list[Option], timetable: Timetable, now: int) -> tuple[Timetable, int]:
    """The new timetable, and when the last option ends."""
    timetable, slots = timetable.add(options, now)
    return timetable, slots[-1].end
