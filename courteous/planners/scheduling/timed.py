"""A plan of the user's durative actions, with those that are independent overlapped."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Action, Condition, Plan, plain_number
from courteous.planners.scheduling.operators import Schedule
from courteous.planners.scheduling.options import SEPARATION, TICKS, Option, ticks
from courteous.planners.scheduling.read_write_sets import ReadWriteSets
from courteous.planners.scheduling.timetable import Timetable


def _duration(action: Action) -> Fraction:
    """The decimal that was written, and not the double nearest to it."""
    return Fraction(repr(action.duration or 0))


class TimedPlan(NamedTuple):
    plan: Plan
    starts: Sequence[Fraction]
    durations: Sequence[Fraction]

    @classmethod
    def of(cls, grounding: Grounding, plan: Plan, robots: Collection[str] = ()) -> "TimedPlan":
        """Each action waits for the earlier ones that it is not coherent with, or shares one of `robots` with."""
        read_write_sets = ReadWriteSets(grounding)
        durations = list(map(_duration, plan))
        options = []
        for action, duration in zip(plan, durations, strict=True):
            classes = frozenset(action.call[1:]).intersection(robots)
            watched, touched = read_write_sets.while_running(action)
            options.append(Option(0, classes, (action,), Condition(), 0, 0, ticks(float(duration)), watched, touched))
        _, slots = Timetable().add(options)
        return cls(plan, [Fraction(slot.start, TICKS) for slot in slots], durations)

    @classmethod
    def within(cls, schedule: Schedule) -> "TimedPlan":
        """Each option's actions follow each other from its start, with no stop at a checkpoint."""
        plan: list[Action] = []
        starts = []
        for operator in schedule.operators:
            for option in (schedule.options[number] for number, resumes, _ in operator.members if not resumes):
                lengths = (ticks(action.duration or 0) + SEPARATION for action in option.plan)
                starts += list(accumulate(lengths, initial=operator.start))[:-1]
                plan += option.plan
        durations = list(map(_duration, plan))
        return cls(tuple(plan), [Fraction(start, TICKS) for start in starts], durations)

    @property
    def makespan(self) -> float:
        return float(max(map(sum, zip(self.starts, self.durations, strict=True)), default=0))

    @property
    def record(self) -> dict[str, object]:
        """For JSON, beside the plan."""
        starts, durations = ([plain_number(float(time)) for time in times] for times in self[1:])
        return {"makespan": plain_number(self.makespan), "starts": starts, "durations": durations}

    def __str__(self) -> str:
        """As POPF prints it. A duration has more than three decimals only if it needs them."""
        lines = []
        for start, action, duration in sorted(
            zip(self.starts, self.plan, self.durations, strict=True), key=itemgetter(0)
        ):
            decimals = 3 if (duration * TICKS).denominator == 1 else 9
            lines.append(f"{float(start):.3f}: {action}  [{float(duration):.{decimals}f}]\n")
        return "".join(lines)
