"""Runs one task sequence under each policy: in turns, perhaps with idle robots, or through the dispatcher."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, Goal, Plan, plain_number
from courteous.domains.scenarios.jobs import logged_job
from courteous.domains.scenarios.keeping import Kept, delivered, one_task_later
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.logs import Log
from courteous.domains.scenarios.scenario import Split
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.domains.scenarios.tasks import Task
from courteous.evaluation.records import Arrival, Records, changes
from courteous.evaluation.simulation import Failures, Simulation
from courteous.evaluation.steps import Errand, Step
from courteous.planners.anticipation import Chooser, Decision, Policy
from courteous.planners.anticipation.accounts import itemised
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.budget import Trace
from courteous.planners.execution.turn import Rules
from courteous.planners.settings import DELAY_WEIGHT, IDLE_WEIGHT
from courteous.system.errors import InputError, suggestion
from courteous.system.workers import report


class Idle(NamedTuple):
    """Robots with no tasks, each of which gets a turn before every task of the team's."""

    robots: tuple[str, ...] = ()
    budget: float = math.inf  # for one turn
    weight: float = IDLE_WEIGHT


class Arm(NamedTuple):
    """One of the ways of working that are compared."""

    name: str
    policy: Policy
    idle: Idle = Idle()
    concurrent: bool = False
    delay_weight: float = DELAY_WEIGHT
    known: int = 0  # in turns, so many of the coming tasks


@dataclass(frozen=True)
class Trials:
    """Called with a sequence's number, it gives each arm's steps on that same sequence."""

    choosers: Choosers
    arms: Sequence[Arm]
    team: tuple[str, ...]
    split: Split
    tasks: int
    seed: int
    is_traced: bool = False  # each stage of each decision is reported, as well as each task that ends
    log: Log | None = None  # the day that every sequence replays, in place of drawn tasks
    failures: Mapping[str, float] = field(default_factory=dict)  # the chance for each action, by its name
    takers: tuple[str, ...] = ()  # the robots that a dispatcher may give work to; by default, the team

    def layout_name(self, sequence: int) -> str:
        names = self.choosers.scenario.layout_names(self.split)
        return names[sequence % len(names)]

    def __call__(self, sequence: int) -> list[list[Step]]:
        return [self.steps(sequence, arm) for arm in self.arms]

    def steps(self, sequence: int, arm: Arm) -> list[Step]:
        problem = self.layout_name(sequence)
        chooser = self.choosers[problem]
        trace = (lambda entry: report(tuple(entry))) if self.is_traced else None
        tasks = [] if self.log else draw_tasks(chooser.layout, self.team, self.tasks, self.split, self.seed, sequence)
        if not arm.concurrent:
            return _Turns(chooser, arm, problem, sequence, trace).run(tasks)

        _check_names(self.failures, chooser.layout)
        rules = Rules(
            arm.policy, self.takers or self.team, arm.delay_weight, arm.idle.weight, keeps_blocked_tasks=bool(self.log)
        )
        failures = Failures(self.failures, seed=f"{self.split} {self.seed} {sequence}")
        records = Records(chooser, is_day=bool(self.log), planner=arm.name, problem=problem, sequence=sequence)
        simulation = Simulation(chooser, rules, failures, records, trace)
        if self.log:
            return simulation.run(*_day(self.log, chooser.layout))
        return simulation.run([Arrival(task.goal_text, task.robot) for task in tasks], origin=None)


def _check_names(actions: Iterable[str], layout: Layout) -> None:
    known = [schema.name for schema in layout.problem.schemas]
    for name in actions:
        if name not in known:
            raise InputError(f"the domain has no action '{name}' that could fail{suggestion(name, known)}")


def _day(log: Log, layout: Layout) -> tuple[list[Arrival], float | None]:
    """Its tasks, and the time of the first, from which theirs count. A task with no time is there from the start."""
    origin = min((row.time for row in log.tasks if row.time is not None), default=None)
    arrivals = []
    for row in log.by_time:
        logged_job(row, layout)  # to name a bad row by its line, before any work is done
        time = 0.0 if row.time is None else row.time - (origin or 0.0)
        deadline = None if row.deadline is None else row.deadline - (origin or 0.0)
        arrivals.append(Arrival(row.goal.text, layout.scenario.robot_in(row), time, deadline, row.priority))
    return arrivals, origin


class _TimedDecision(NamedTuple):
    decision: Decision
    seconds: float
    inexact: int  # as in `Step`


class _Turns:
    def __init__(self, chooser: Chooser, arm: Arm, problem: str, sequence: int, trace: Trace | None) -> None:
        self._chooser = chooser
        self._layout = chooser.layout
        self.arm = arm
        self._problem = problem
        self._sequence = sequence
        self._trace = trace
        self._state = chooser.layout.start
        self._steps: list[Step] = []
        self._kept: tuple[Kept[Goal], ...] = ()
        self._latest: Goal | None = None  # that of the task before, if it was solved

    def run(self, tasks: Sequence[Task]) -> list[Step]:
        idle = self.arm.idle
        idle_policy = self.arm.policy.for_idle(idle.weight)
        jobs = [{task.robot: task} for task in tasks]
        known = self.arm.known
        now = 0.0
        for number, task in enumerate(tasks):
            for robot in idle.robots:
                self._prepare(robot, idle_policy._replace(upcoming=jobs[number:][:known]), idle.budget)
            plan = self._do(task, self.arm.policy._replace(upcoming=jobs[number + 1 :][:known]))
            start = now
            now += sum(map(self._layout.duration, plan or ()))
            self._steps[-1] = self._steps[-1].model_copy(update={"start": start, "end": now, "waiting": 0.0})
        return self._steps

    def _do(self, task: Task, policy: Policy) -> Plan | None:
        """Decides, records the step, and moves on. A task with no plan leaves the state as it was."""
        choose = partial(self._chooser.choose, self._state, task, policy)
        timed = self._decide(choose, f"{task.robot}, {task.goal_text}")
        report(None)
        self._record(task.robot, task, timed)

        outcome = timed.decision.outcome
        self._latest = self._layout.grounding.goal(task.formula) if outcome.solved else None
        self._kept = one_task_later(self._kept, self._to_keep(task, timed.decision), task.keep)
        return outcome.plan if outcome.solved else None

    def _to_keep(self, task: Task, decision: Decision) -> list[Goal]:
        if self._latest is None:
            return []
        chosen = decision.chosen
        places = delivered(self._layout, task, chosen.end, chosen.state, self._chooser.subjects.whereabouts)
        return [self._latest, *(Goal((Condition(atom),)) for atom in places)]

    def _prepare(self, robot: str, policy: Policy, ceiling: float) -> None:
        """The same for an idle robot."""
        timed = self._decide(partial(self._chooser.prepare, self._state, robot, policy, ceiling), f"{robot}, idle")
        if timed.decision.outcome.solved:
            self._record(robot, None, timed)

    def _decide(self, decide: Callable[..., Decision], subject: str) -> _TimedDecision:
        inexact_before = self._chooser.inexact
        began = time.perf_counter()
        budget = self._chooser.budget(self._trace)
        decision = decide(budget, kept=[each.goal for each in self._kept])
        seconds = time.perf_counter() - began
        budget.note(f"{self.arm.name} decision", f"{subject}: {decision.outcome}")
        return _TimedDecision(decision, seconds, self._chooser.inexact - inexact_before)

    def _record(self, robot: str, task: Task | None, timed: _TimedDecision) -> None:
        decision = timed.decision
        outcome = decision.outcome
        before = self._state
        if outcome.solved:
            self._state = decision.chosen.state

        added, removed = changes(self._layout.grounding, before, self._state)
        step = Step(
            planner=self.arm.name,
            problem=self._problem,
            sequence=self._sequence,
            step=len(self._steps),
            kind="task" if task else "prepare",
            robot=robot,
            goal=task.goal_text if task else None,
            after=task.after_text if task else None,
            status=decision.status,
            plan=list(map(str, outcome.plan)),
            cost=plain_number(outcome.cost if outcome.solved else self._chooser.failure_cost),
            optimal=outcome.optimal,
            seconds=round(timed.seconds, 6),
            extra=plain_number(decision.extra),
            added=sorted(added),
            removed=sorted(removed),
            inexact=timed.inexact,
            misfit=self._chooser.misfit,
            errands=[Errand(**item._asdict()) for item in itemised(self._chooser, decision)],
            undid=decision.undoes(self._layout.grounding, self._latest, before),
        )
        self._steps.append(step)
