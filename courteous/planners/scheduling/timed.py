"""A plan of the user's durative actions, with those that are independent overlapped."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Action, Condition, Plan, State, plain_number
from courteous.domains.grounding.writer import spell_timed_steps
from courteous.planners.outcomes import Outcome, is_below
from courteous.planners.scheduling.options import ANY_TIME, SEPARATION, TICKS, Option, Window, ticks
from courteous.planners.scheduling.read_write_sets import ReadWriteSets
from courteous.planners.scheduling.timetable import Slot, Timetable, misses_a_window
from courteous.planners.scheduling.windows import Windows


def as_option(read_write_sets: ReadWriteSets, action: Action, window: Window = ANY_TIME) -> Option:
    """It holds no robot, so only PDDL's own rules keep it apart from others."""
    sets = read_write_sets.of_call(action.call)
    duration = ticks(action.duration or 0)
    option = Option(0, frozenset(), (action,), Condition(), 0, 0, duration, sets.reads, sets.writes, window=window)
    return option.commuting_in(sets.increments)


class TimedPlan(NamedTuple):
    plan: Plan  # in an order in which the actions can run one at a time
    starts: Sequence[Fraction]
    durations: Sequence[Fraction]
    slots: Sequence[Slot] = ()  # for one that was placed action by action

    @classmethod
    def of(cls, grounding: Grounding, plan: Plan) -> "TimedPlan":
        """Each action waits for the earlier ones that it is not coherent with. Events only set the windows."""
        read_write_sets = ReadWriteSets(grounding)
        windows = Windows(grounding, read_write_sets)
        happened = 0
        options = []
        for action in plan:
            if windows.is_event(action):
                happened |= action.add
            else:
                options.append(as_option(read_write_sets, action, windows.of_action(action, happened)))
        return cls.placed(options)

    @classmethod
    def placed(cls, options: Sequence[Option]) -> "TimedPlan":
        """Each option has one action."""
        slots = Timetable().slots_for(options)
        steps = [(start, option.plan[0], option.plan[0].duration or 0) for start, _, option in slots]
        return cls.of_steps(steps)._replace(slots=slots)

    @classmethod
    def of_steps(cls, steps: Sequence[tuple[int, Action, float]]) -> "TimedPlan":
        """Each has its start in ticks, its action and its duration."""
        starts = [Fraction(start, TICKS) for start, _, _ in steps]
        return cls(tuple(action for _, action, _ in steps), starts, [_decimal(duration) for _, _, duration in steps])

    @property
    def makespan(self) -> float:
        return float(max(map(sum, zip(self.starts, self.durations, strict=True)), default=0))

    @property
    def misses_a_window(self) -> bool:
        return misses_a_window(self.slots)

    def ends_by(self, time: float) -> bool:
        """Whether it would, without its separations and with its durations unrounded."""
        ends: list[float] = []
        for slot in self.slots:
            awaited = [end for end, other in zip(ends, self.slots, strict=False) if slot.option.excludes(other.option)]
            opening = max(0, slot.option.window.earliest - SEPARATION) / TICKS
            ends.append(max([opening, *awaited]) + (slot.option.plan[0].duration or 0))
        return not is_below(time, max(ends, default=0))

    @property
    def record(self) -> dict[str, object]:
        """For JSON, beside the plan."""
        starts = [plain_number(float(time)) for time in self.starts]
        durations = [plain_number(float(time)) for time in self.durations]
        return {"makespan": plain_number(self.makespan), "starts": starts, "durations": durations}

    def __str__(self) -> str:
        return spell_timed_steps(map(float, self.starts), map(str, self.plan), map(float, self.durations))


class TimedOutcome(NamedTuple):
    outcome: Outcome
    times: TimedPlan | None = None  # if it is solved
    bound: float | None = None  # no plan ends sooner
    end: State | None = None  # what the next task finds, if a scenario says

    @classmethod
    def of(cls, grounding: Grounding, outcome: Outcome) -> "TimedOutcome":
        """It has times if the domain's actions have durations."""
        has_times = outcome.solved and grounding.problem.is_durative
        return cls(outcome, TimedPlan.of(grounding, outcome.plan) if has_times else None)

    def or_sooner(self, other: "TimedOutcome") -> "TimedOutcome":
        """Of two failures, the other one, which had the longer search."""
        if self.times and (not other.times or self.times.makespan <= other.times.makespan):
            return self
        return other._replace(bound=self.bound)


def _decimal(duration: float) -> Fraction:
    """The one that was written, and not the double nearest to it."""
    return Fraction(repr(duration))
