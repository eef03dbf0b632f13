"""Approximate policy iteration for the long-run value that `tune` stores.

It is the fit that each decision makes, with more rows. The one difference is in a row's followers. A decision takes the
end of a quick plan for each task. Here each task has many ends, with errands, and the follower is the best of them by
the value so far. So the value is that of a team which stays courteous.
"""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import State
from courteous.domains.scenarios.tasks import Task
from courteous.estimators.config import POLICY_ITERATION
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.candidates import Pool
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.anticipation.long_run import Correction, LongRun, spell_condition
from courteous.planners.anticipation.sampling import FocusedSampler
from courteous.planners.anticipation.value_fit import FittedValue, Points, Row, ValueFit
from courteous.planners.budget import Budget
from courteous.planners.settings import Planner, SamplingSettings
from courteous.system.arrays import Floats, Ints, ints


def discount(tasks: int) -> float:
    """A sequence's end cuts the future off after a stretch that falls evenly from all of its tasks to none."""
    return max(0.25, 1 - 1.5 / tasks)


class Learnt(NamedTuple):
    long_run: LongRun
    horizon: float  # the weight on future costs that comes closest to it alone


@dataclass(frozen=True)
class Learner:
    """Called with a planner and a layout's name, it gives that planner's value there."""

    choosers: Choosers
    sampling: SamplingSettings
    rounds: int
    tasks: int
    seed: int

    def __call__(self, job: tuple[Planner, str]) -> Learnt:
        planner, layout = job
        iteration = _Iteration(self.choosers[layout], planner, self)
        for _ in range(self.rounds):
            iteration.run_round()
        return Learnt(iteration.stored_form(), iteration.horizon())


class _Options(NamedTuple):
    """The ends of one task from one state. The first is the myopic plan's."""

    points: Ints
    extra_costs: Floats


class _Iteration:
    def __init__(self, chooser: Chooser, planner: Planner, settings: Learner) -> None:
        self._chooser = chooser
        self._planner = planner
        self._sampling = settings.sampling
        self._team = settings.choosers.team
        self._rng = Random(f"policy iteration {settings.seed}")
        self._discount = discount(settings.tasks)

        self._sample = chooser.expected(None).team_tasks(self._team)
        self._mean_share = 1 / max(1, int(np.count_nonzero(self._sample.shares)))
        self._tasks = [coming.tasks[number] for coming, own in self._sample.by_robot for number in own.tolist()]
        self._actors = ints(self._team.index(task.robot) for task in self._tasks)
        self._points = Points(chooser.solvers.parts, chooser.layout.start)
        self._fit = ValueFit(self._points, self._sample.chances, self._sample.shares, self._discount)
        self._policy = Policy(Planner.COURTEOUS, self._team, POLICY_ITERATION.hope * self._mean_share, is_hasty=True)
        self._options: dict[int, list[_Options]] = {}  # by row's point, and by task
        self._futures = np.empty((0, len(self._team)))  # by point
        self._length = settings.tasks

        self._start = self._points.number(chooser.layout.start)
        self._here = self._start
        self._add_rows([self._start], Budget())
        self._value = self._fit.solve_with_futures(self._futures)

    def run_round(self) -> None:
        """Follows the policy through task sequences. Its states become rows, each with one end that it passed over."""
        budget = Budget()
        last_size = len(self._fit.rows) + POLICY_ITERATION.rows
        solved_size = len(self._fit.rows)
        for _ in range(POLICY_ITERATION.steps):
            if len(self._fit.rows) >= last_size or budget.work > POLICY_ITERATION.round_work:
                break
            self._add_rows(self._step(), budget)
            if len(self._fit.rows) >= solved_size * (1 + POLICY_ITERATION.growth):
                self._value = self._improved()
                solved_size = len(self._fit.rows)
        self._value = self._improved()

    def horizon(self) -> float:
        lifetime = self._fit.lifetime(self._values(self._value, ints(self._fit.rows)))
        return self._mean_share * lifetime

    def stored_form(self) -> LongRun:
        """Discounted once, since a decision weighs what comes after it."""
        parts = self._chooser.solvers.parts
        layout = self._chooser.layout
        remainder = self._value.remainder
        states = [parts.coarse(self._points.states[point]) & parts.atoms for point in self._fit.rows]
        tables: dict[str, dict[str, dict[str, float]]] = {robot: {} for robot in self._team}
        for part, atoms in parts.masks.items():
            conditions = list(dict.fromkeys(state & atoms for state in states))
            names = [spell_condition(layout.grounding, condition) for condition in conditions]
            variants = ints(self._points.number(layout.start & ~atoms | condition) for condition in conditions)
            numbers = remainder.smooth(self._points.conditions(variants)) - remainder.level
            for robot, own in zip(self._team, numbers.T, strict=True):
                tables[robot][part] = dict(zip(names, self._stored_numbers(own), strict=True))

        misses = remainder.targets - remainder.smooth(self._points.conditions(ints(self._fit.rows)))
        corrections = [
            Correction(state=layout.grounding.spell(state), by_robot=self._by_robot(miss))
            for state, miss in dict(zip(states, misses, strict=True)).items()
        ]
        return LongRun(weights=self._by_robot(self._value.weights), tables=tables, corrections=corrections)

    def _by_robot(self, values: Floats) -> dict[str, float]:
        return dict(zip(self._team, self._stored_numbers(values), strict=True))

    def _stored_numbers(self, values: Floats) -> list[float]:
        return [float(f"{self._discount * value:.5g}") for value in values.tolist()]

    def _step(self) -> list[int]:
        """Does a random task. Returns the end that is chosen, and another."""
        rng = self._rng
        if rng.random() < 1 / self._length:
            self._here = self._start
        [task] = rng.choices(range(len(self._tasks)), self._sample.chances.tolist())
        options = self._options[self._here][task]
        totals = options.extra_costs + self._counted(self._values(self._value, options.points), task)
        ranked = options.points[np.argsort(totals, kind="stable")].tolist()
        other = rng.choice([options.points.item(0), *ranked[: POLICY_ITERATION.near_misses], rng.choice(ranked)])
        self._here = other if rng.random() < POLICY_ITERATION.straying else ranked[0]
        return [ranked[0], other]

    def _add_rows(self, points: list[int], budget: Budget) -> None:
        points = [point for point in dict.fromkeys(points) if point not in self._fit.rows]
        if not points:
            return
        for point in points:
            state = self._points.states[point]
            options = [self._options_for(state, task, budget) for task in self._tasks]
            self._options[point] = options

        forecast = self._chooser.forecast(self._team, self._policy, budget)
        new = self._points.states[len(self._futures) :]
        futures = forecast.future_costs([self._chooser.layout.start, *new])[1:]
        self._futures = np.concatenate([self._futures, futures])
        for point in points:
            future = self._futures[point]
            myopic = ints(options.points[0] for options in self._options[point])
            self._fit.rows[point] = Row(future, self._sample.shares * future, myopic)

    def _options_for(self, state: State, task: Task, budget: Budget) -> _Options:
        """A task with no plan leaves the state as it is."""
        chooser = self._chooser
        extra_costs: dict[State, float] = {}

        def gather(pool: Pool) -> None:
            extra_costs[pool.first.state] = 0.0
            leads = FocusedSampler(chooser.errands(task.robot, pool.start), self._sampling).first_leads(pool)
            for lead in leads[: POLICY_ITERATION.options]:
                follower = chooser.layout.dynamics.finish(task, lead.end)
                extra_costs[follower] = min(lead.cost - pool.first.cost, extra_costs.get(follower, np.inf))

        chooser.choose(state, task, self._policy._replace(sampling=gather), budget)
        extra_costs = extra_costs or {state: 0.0}
        return _Options(ints(map(self._points.number, extra_costs)), np.array(list(extra_costs.values())))

    def _improved(self) -> FittedValue:
        value = self._value
        for _ in range(POLICY_ITERATION.improvements):
            self._choose_followers(self._values(value, np.arange(len(self._futures))))
            value = self._fit.solve_with_futures(self._futures)
        return value

    def _values(self, value: FittedValue, points: Ints) -> Floats:
        """As a decision weighs them, with a row for each point and a column for each robot."""
        rest = value.remainder.at(points, self._points.conditions(points))
        return self._discount * (value.weights * self._futures[points] + rest)

    def _counted(self, values: Floats, task: int) -> Floats:
        """What counts of them in the choice for this task."""
        counted: Floats = values.sum(axis=1) if self._planner is Planner.COURTEOUS else values[:, self._actors[task]]
        return counted

    def _choose_followers(self, values: Floats) -> None:
        later = [self._counted(values, task) for task in range(len(self._tasks))]
        for point, by_task in self._options.items():
            followers = []
            extra_costs = []
            for task, options in enumerate(by_task):
                best = (options.extra_costs + later[task][options.points]).argmin()
                followers.append(options.points[best])
                extra_costs.append(options.extra_costs[best])
            future = self._futures[point]
            errands = np.bincount(self._actors, self._sample.chances * extra_costs, len(self._team))
            self._fit.rows[point] = Row(future, self._sample.shares * future + errands, ints(followers))
