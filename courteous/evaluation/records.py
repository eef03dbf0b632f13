"""Gathers what happens in a simulation into steps: one for each task, and one for each plan of an idle robot."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import fsum
from typing import Any, NamedTuple

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Action, Goal, State, plain_number, plan_cost
from courteous.domains.pddl.syntax import Source
from courteous.evaluation.steps import Errand, Step
from courteous.planners.anticipation import Chooser
from courteous.planners.anticipation.accounts import itemised
from courteous.planners.execution.ledger import Obstacle, Queued
from courteous.planners.execution.proposing import Proposed
from courteous.planners.execution.turn import Ended, Refused
from courteous.planners.outcomes import Status
from courteous.system.workers import report


class Arrival(NamedTuple):
    goal: str
    robot: str | None
    time: float = 0.0
    deadline: float | None = None
    priority: int = 0


class Attempt(NamedTuple):
    """At one action."""

    action: Action
    start: float
    end: float
    is_errand: bool
    fails: bool


@dataclass
class _Record:
    """A task may need several plans."""

    task: int | None = None
    arrival: Arrival | None = None
    proposals: list[Proposed] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    added: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    status: Status = Status.SOLVED
    undid: bool = False  # whether an errand of it undid the task that was planned before it
    start: float | None = None
    end: float | None = None
    reached: float | None = None  # since when its goal has held

    @property
    def arrival_time(self) -> float:
        return self.arrival.time if self.arrival else 0.0

    @property
    def done(self) -> list[Attempt]:
        """In the order in which they started."""
        return sorted((each for each in self.attempts if not each.fails), key=lambda each: each.start)

    @property
    def acting(self) -> float:
        """For how long at least one of its actions ran."""
        total = 0.0
        until = 0.0
        for attempt in sorted(self.attempts, key=lambda each: each.start):
            total += max(0.0, attempt.end - max(attempt.start, until))
            until = max(until, attempt.end)
        return total


class Records:
    def __init__(self, chooser: Chooser, is_day: bool, **heading: Any) -> None:
        """`heading` has the fields that all the steps share."""
        self._chooser = chooser
        self._layout = chooser.layout
        self._is_day = is_day
        self._heading = heading
        self._tasks: dict[int, _Record] = {}
        self._latest: dict[str, _Record] = {}  # by robot, that of its last plan
        self._planned: list[_Record] = []  # in the order of their last plans
        self._latest_goal: Goal | None = None

    def arrived(self, task: int, arrival: Arrival) -> None:
        self._tasks[task] = _Record(task, arrival)

    def planned(self, proposed: Proposed, now: float) -> None:
        assert proposed.pending
        task = proposed.pending.task
        record = self._tasks[task] if task else _Record()
        record.proposals.append(proposed)
        grounding = self._layout.grounding
        record.undid |= proposed.decision.undoes(grounding, self._latest_goal, proposed.state)
        if proposed.pending.goal:
            self._latest_goal = grounding.goal(proposed.task.formula)
        record.start = now if record.start is None else record.start
        self._latest[proposed.pending.robot] = record
        self._put_last(record)

    def refused(self, refused: Refused, now: float) -> None:
        record = self._tasks[refused.task]
        record.status = refused.obstacle.status
        record.start = now if record.start is None else record.start
        self._put_last(record)
        report(None)

    def acted(self, robot: str, attempt: Attempt, before: State, after: State) -> None:
        """`robot` is the one whose plan it is."""
        record = self._latest[robot]
        record.attempts.append(attempt)
        record.end = attempt.end
        self._changed(record, before, after)

    def saw_goal(self, task: int, holds: bool, now: float) -> None:
        record = self._tasks[task]
        if not holds:
            record.reached = None
        elif record.reached is None:
            record.reached = now

    def ended(self, ended: Ended, now: float) -> None:
        record = self._latest[ended.pending.robot]
        record.end = now
        self._changed(record, ended.before, ended.after)
        if ended.is_done and ended.pending.task:
            self.saw_goal(ended.pending.task, True, now)
            report(None)

    def steps(self, left_over: Iterable[Queued]) -> list[Step]:
        """In an order in which their plans could run one after another. The tasks that are left over have failed."""
        for queued in left_over:
            obstacle = queued.obstacle or Obstacle(status=Status.GAVE_UP, reason="")
            self.refused(Refused(queued.id, obstacle), self._tasks[queued.id].arrival_time)
        records = [each for each in self._planned if each.task or each.attempts]
        return [self._step(number, record) for number, record in enumerate(records)]

    def _put_last(self, record: _Record) -> None:
        self._planned = [*(each for each in self._planned if each is not record), record]

    def _changed(self, record: _Record, before: State, after: State) -> None:
        added, removed = changes(self._layout.grounding, before, after)
        undone = record.added & removed | record.removed & added
        record.added = (record.added | added) - undone
        record.removed = (record.removed | removed) - undone

    def _step(self, number: int, record: _Record) -> Step:
        status = record.status
        work = plan_cost(each.action for each in record.attempts)
        cost = work if status is Status.SOLVED else self._chooser.failure_cost
        return Step(
            **self._heading,
            **self._subject(record),
            **self._decisions(record),
            **self._times(record),
            step=number,
            status=status,
            plan=[str(each.action) for each in record.done],
            starts=[each.start for each in record.done],
            cost=plain_number(cost),
            added=sorted(record.added),
            removed=sorted(record.removed),
            misfit=self._chooser.misfit,
            failed_actions=sum(each.fails for each in record.attempts),
        )

    def _subject(self, record: _Record) -> dict[str, Any]:
        pending = record.proposals[-1].pending if record.proposals else None
        robot = pending and pending.robot
        if record.arrival is None or record.task is None:
            return {"kind": "prepare", "robot": robot, "goal": None, "after": None}
        goal = Source("goal", record.arrival.goal)
        robot = robot or record.arrival.robot or next(iter(self._layout.tasks.for_anyone(goal)))
        after = self._layout.tasks.for_goal(robot, goal).after_text
        return {"kind": "task", "robot": robot, "goal": goal.text, "after": after, "task": record.task - 1}

    def _decisions(self, record: _Record) -> dict[str, Any]:
        """A decision's account of its errands holds only if its plan ran as it was made."""
        figures = {
            "seconds": round(fsum(each.seconds for each in record.proposals), 6),
            "inexact": sum(each.inexact for each in record.proposals),
            "undid": record.undid,
        }
        decision = record.proposals[0].decision if len(record.proposals) == 1 else None
        ran = sorted(str(each.action) for each in record.done)
        if decision is None or sorted(map(str, decision.chosen.plan)) != ran:
            extra = plan_cost(each.action for each in record.done if each.is_errand)
            return figures | {"optimal": False, "extra": plain_number(extra)}
        errands = [Errand(**item._asdict()) for item in itemised(self._chooser, decision)]
        return figures | {"optimal": decision.chosen.optimal, "extra": plain_number(decision.extra), "errands": errands}

    def _times(self, record: _Record) -> dict[str, Any]:
        arrival = record.arrival
        start = record.start or 0.0
        end = start if record.end is None else record.end
        waiting = round(end - start - record.acting, 6) + 0.0
        times = {"start": start, "end": end, "waiting": waiting, "working": self._working(record)}
        if arrival is None or not self._is_day:
            return times
        is_reached = record.status is Status.SOLVED and record.reached is not None
        response = round((record.reached or 0.0) - arrival.time, 6) if is_reached else None
        return times | {
            "arrival": arrival.time,
            "response": response,
            "deadline": arrival.deadline,
            "priority": arrival.priority,
        }

    def _working(self, record: _Record) -> dict[str, float]:
        """An action that names no robot is the work of the robot whose plan it is in."""
        working: defaultdict[str, float] = defaultdict(float)
        for attempt in record.attempts:
            named = self._layout.fleet.members.intersection(attempt.action.call[1:])
            for robot in named or [record.proposals[-1].task.robot]:
                working[robot] += self._layout.duration(attempt.action)
        return {robot: round(working[robot], 9) for robot in sorted(working)}


def changes(grounding: Grounding, before: State, after: State) -> tuple[set[str], set[str]]:
    """The atoms and readings that became true, and those that became false."""
    changed = (before ^ after) | grounding.numeric
    old = set(grounding.spell(before & changed))
    new = set(grounding.spell(after & changed))
    return new - old, old - new
