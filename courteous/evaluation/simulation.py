"""Runs a site through the dispatcher in simulated time: tasks arrive, and actions take their time or fail."""

import math
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from courteous.evaluation.records import Arrival, Attempt, Records
from courteous.evaluation.steps import Step
from courteous.planners.anticipation import Chooser
from courteous.planners.budget import Trace
from courteous.planners.execution.dispatcher import Dispatcher
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Ledger, Pending
from courteous.planners.execution.monitor import ExecutionMonitor
from courteous.planners.execution.releasing import Released
from courteous.planners.execution.turn import Ended, Refused, Rules


class Failures(NamedTuple):
    """Which attempts fail depends on the task and on how often it has tried that action, and not on the planner."""

    chances: Mapping[str, float] = {}  # by the action's name
    seed: str = ""

    def strikes(self, owner: object, name: str, attempt: int) -> bool:
        if name not in self.chances:
            return False
        rng = Random(f"{self.seed} {owner} {name} {attempt}")
        return rng.random() < self.chances[name]


class Simulation:
    """An action that fails takes all its time, and changes nothing. Decisions take no simulated time."""

    def __init__(
        self, chooser: Chooser, rules: Rules, failures: Failures, records: Records, trace: Trace | None
    ) -> None:
        layout = chooser.layout
        self._layout = layout
        self._dispatcher = Dispatcher(chooser)
        self._rules = rules
        self._failures = failures
        self._records = records
        self._time_limit = chooser.time_limit
        self._trace = trace
        self._execution = Execution.of(ExecutionMonitor(layout, chooser.subjects.whereabouts), layout.start, Ledger())
        self._running: dict[tuple[int, int], Attempt] = {}  # by plan and step
        self._attempts: Counter[tuple[object, str]] = Counter()
        self._now = 0.0

    def run(self, arrivals: Sequence[Arrival], origin: float | None) -> list[Step]:
        """The arrivals are in order, and count from `origin`, which tells the time of day if it is known."""
        coming = deque(arrivals)
        while self._now < math.inf:
            self._report_ended_actions()
            while coming and coming[0].time <= self._now:
                self._submit(coming.popleft())
            self._dispatch(None if origin is None else origin + self._now, are_more_to_come=bool(coming))
            ends = [each.end for each in self._running.values()]
            self._now = min([*ends, coming[0].time if coming else math.inf])
        return self._records.steps(self._execution.ledger.queue)

    def _submit(self, arrival: Arrival) -> None:
        self._execution = self._execution.submitted(arrival.goal, arrival.robot, arrival.deadline, arrival.priority)
        self._records.arrived(self._execution.ledger.last_task, arrival)

    def _dispatch(self, time_of_day: float | None, are_more_to_come: bool) -> None:
        """Errands end once no task is left to gain by them."""
        policy = self._rules.policy._replace(period=self._layout.tasks.period(time_of_day))
        runs_errands = are_more_to_come or bool(self._execution.ledger.waiting)
        rules = self._rules._replace(policy=policy, runs_errands=runs_errands)
        dispatched = self._dispatcher.dispatch(self._execution, rules, self._time_limit, self._trace)
        self._execution = dispatched.execution
        for event in dispatched.events:
            if isinstance(event, Ended):
                self._records.ended(event, self._now)
            elif isinstance(event, Refused):
                self._records.refused(event, self._now)
            else:
                self._records.planned(event, self._now)
        self._watch_goals()
        for ready in dispatched.ready:
            if (ready.pending.id, ready.step) not in self._running:
                self._start(ready)

    def _start(self, ready: Released) -> None:
        pending = ready.pending
        ahead = self._execution.prospect.of(pending)
        assert ahead
        action = ahead.rest.plan[ready.place - ahead.first]
        name = action.call[0]
        owner = pending.task or pending.robot
        self._attempts[owner, name] += 1
        fails = self._failures.strikes(owner, name, self._attempts[owner, name])
        end = round(self._now + ready.duration, 9)
        self._running[pending.id, ready.step] = Attempt(action, self._now, end, ready.is_errand, fails)

    def _report_ended_actions(self) -> None:
        for (plan, step), attempt in list(self._running.items()):
            if attempt.end <= self._now:
                del self._running[plan, step]
                self._report(next(each for each in self._execution.ledger.plans if each.id == plan), step, attempt)

    def _report(self, pending: Pending, step: int, attempt: Attempt) -> None:
        before = self._execution
        self._execution = before.failed(pending, step) if attempt.fails else before.progressed(pending, step + 1)
        self._records.acted(pending.robot, attempt, before.state, self._execution.state)
        self._watch_goals()

    def _watch_goals(self) -> None:
        execution = self._execution
        for ahead in execution.prospect.ahead:
            if ahead.pending.task:
                holds = execution.monitor.is_met(ahead.pending, execution.state)
                self._records.saw_goal(ahead.pending.task, holds, self._now)
