"""Runs one task sequence under one policy: in turns, perhaps with idle robots, or with all robots at once."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, Goal, Plan, State, plain_number
from courteous.domains.scenarios.keeping import Kept, delivered, one_task_later
from courteous.domains.scenarios.scenario import Split
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.domains.scenarios.tasks import Task
from courteous.evaluation.steps import Errand, Step
from courteous.planners.anticipation import Chooser, Decision, Policy
from courteous.planners.anticipation.accounts import itemised
from courteous.planners.anticipation.candidates import Traffic
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.scheduling.dispatcher import Dispatcher
from courteous.planners.settings import DELAY_WEIGHT, IDLE_WEIGHT, Planner
from courteous.system.workers import report

_PASSES = 3  # how many tasks of its helpers a robot lets go before its own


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

    def layout_name(self, sequence: int) -> str:
        names = self.choosers.scenario.layout_names(self.split)
        return names[sequence % len(names)]

    def __call__(self, sequence: int) -> list[list[Step]]:
        chooser = self.choosers[self.layout_name(sequence)]
        tasks = draw_tasks(chooser.layout, self.team, self.tasks, self.split, self.seed, sequence)
        trials = [_Trial(chooser, arm, self.layout_name(sequence), sequence, self.is_traced) for arm in self.arms]
        return [trial.concurrently(tasks) if trial.arm.concurrent else trial.in_turns(tasks) for trial in trials]


class _TimedDecision(NamedTuple):
    decision: Decision
    seconds: float
    inexact: int  # as in `Step`


class _Trial:
    def __init__(self, chooser: Chooser, arm: Arm, problem: str, sequence: int, is_traced: bool) -> None:
        self._chooser = chooser
        self._layout = chooser.layout
        self.arm = arm
        self._problem = problem
        self._sequence = sequence
        self._trace = (lambda entry: report(tuple(entry))) if is_traced else None
        self._state = chooser.layout.start
        self._steps: list[Step] = []
        self._kept: tuple[Kept[Goal], ...] = ()
        self._latest: Goal | None = None  # that of the task before, if it was solved

    def in_turns(self, tasks: Sequence[Task]) -> list[Step]:
        idle = self.arm.idle
        idle_policy = self.arm.policy.for_idle(idle.weight)
        now = 0.0
        for task in tasks:
            for robot in idle.robots:
                self._prepare(robot, idle_policy, idle.budget)
            plan = self._do(task)
            start = now
            now += sum(map(self._layout.duration, plan or ()))
            self._time(start, now, 0)
        return self._steps

    def concurrently(self, tasks: Sequence[Task]) -> list[Step]:
        """Whichever robot is free first plans its next task, from the state that all earlier plans will leave.

        Where delays count, a courteous robot that would call on a colleague first lets that one plan its own next
        task, whose errands may remove the need; and one that has done all its tasks runs errands for the others.
        """
        queues: dict[str, deque[Task]] = {}
        for task in tasks:
            queues.setdefault(task.robot, deque()).append(task)
        dispatcher = Dispatcher(self._layout)
        policy = self.arm.policy
        passes: Counter[str] = Counter()
        weight = 0.0 if policy.planner is Planner.MYOPIC else self.arm.delay_weight
        while waiting := {robot: queue for robot, queue in queues.items() if queue}:
            robot = min(waiting, key=dispatcher.free_at)
            now = dispatcher.advance(waiting)
            if weight and policy.planner is Planner.COURTEOUS:
                for finished in queues:
                    if finished not in waiting and dispatcher.free_at(finished) <= now:
                        self._fill(dispatcher, finished, now, waiting)
                helpers = self._helpers(waiting[robot][0], waiting) if passes[robot] < _PASSES else []
                if helpers:
                    passes[robot] += 1
                    robot = min(helpers, key=dispatcher.free_at)

            task = queues[robot].popleft()
            passes[robot] = 0
            before = self._state
            plan = self._do(task, dispatcher.traffic(task, before, weight) if weight else None)
            self._time(*dispatcher.commit(task, before, plan))
        return self._steps

    def _helpers(self, task: Task, robots: Iterable[str]) -> list[str]:
        """Those of these others that its cheapest plan would call on now."""
        plan = self._chooser.choose(self._state, task, Policy(Planner.MYOPIC, (), is_hasty=True)).outcome.plan
        actors = set(map(self._layout.fleet.actor, plan))
        return [robot for robot in robots if robot != task.robot and robot in actors]

    def _fill(self, dispatcher: Dispatcher, robot: str, now: int, waiting: Mapping[str, Sequence[Task]]) -> None:
        """The errands must be likely to end before the last task starts."""
        typical = fmean(step.cost for step in self._steps if step.kind == "task")
        ceiling = typical * (max(map(len, waiting.values())) - 1)
        if not ceiling:
            return
        before = self._state
        policy = self.arm.policy._replace(team=tuple(waiting)).for_idle(self.arm.idle.weight)
        plan = self._prepare(robot, policy, ceiling)
        if plan:
            self._time(*dispatcher.commit(self._layout.tasks.idle(robot), before, plan, now))

    def _do(self, task: Task, traffic: Traffic | None = None) -> Plan | None:
        """Decides, records the step, and moves on. A task with no plan leaves the state as it was."""
        choose = partial(self._chooser.choose, self._state, task, self.arm.policy, traffic=traffic)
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

    def _prepare(self, robot: str, policy: Policy, ceiling: float) -> Plan | None:
        """The same for an idle robot. In a concurrent run, a turn with nothing to do leaves no record."""
        timed = self._decide(partial(self._chooser.prepare, self._state, robot, policy, ceiling), f"{robot}, idle")
        outcome = timed.decision.outcome
        if not outcome.solved or (self.arm.concurrent and not outcome.plan):
            return None
        self._record(robot, None, timed)
        return outcome.plan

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

        grounding = self._layout.grounding
        changed = (before ^ self._state) | grounding.numeric
        old = set(grounding.spell(before & changed))
        new = set(grounding.spell(self._state & changed))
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
            added=sorted(new - old),
            removed=sorted(old - new),
            inexact=timed.inexact,
            misfit=self._chooser.misfit,
            errands=[Errand(**item._asdict()) for item in itemised(self._chooser, decision)],
            undid=self._undoes_latest(decision, before),
        )
        self._steps.append(step)

    def _undoes_latest(self, decision: Decision, before: State) -> bool:
        grounding = self._layout.grounding
        if self._latest is None or not grounding.meets(self._latest, before):
            return False
        return decision.undoes(grounding, self._latest)

    def _time(self, start: float, end: float, waiting: float, working: dict[str, float] | None = None) -> None:
        times = {"start": start, "end": end, "waiting": float(waiting), "working": working}
        self._steps[-1] = self._steps[-1].model_copy(update=times)
