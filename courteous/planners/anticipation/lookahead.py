"""A robot's future cost: what its next task is expected to cost from a state."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from courteous.domains.grounding.states import Goal, State
from courteous.domains.scenarios.layout import Layout, Task
from courteous.planners.budget import Budget, Effort, OutOfTimeError
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search.searcher import Searcher
from courteous.planners.search.solver import Solver
from courteous.planners.search.transforms.encoding import Goals
from courteous.system.kernels import Floats, Ints
from courteous.system.memo import Memo

_MOST_TASKS = 256  # of one robot, in a decision
_PATIENCE = 3  # proofs that may fail in a row before a decision's label does without the rest


class Estimator(Protocol):
    """One robot's future cost in one layout, for a batch of states."""

    def __call__(self, states: Sequence[State]) -> Sequence[float]: ...


class Label(NamedTuple):
    """A future cost. It is exact if both counts are zero."""

    value: float
    unproven: int = 0  # tasks counted at the cost of a plan that may not be the cheapest, or by a sample
    timeouts: int = 0  # tasks with neither a plan nor a proof that there is none
    risk: float = 0.0  # the chance that the next task is one with no known plan


class _Agenda:
    """Weighted tasks, in the form that compiled searches take."""

    def __init__(self, solver: Solver, usual: State, tasks: Sequence[Task], weights: Floats) -> None:
        self.tasks, self.goals, self.weights = tasks, [task.goal for task in tasks], weights / weights.sum()
        self._views, self._groups = solver.views, defaultdict[object, list[int]](list)
        for number, goal in enumerate(self.goals):
            self._groups[goal.axioms].append(number)
        self._packed = Memo(lambda searcher, _, goals: searcher.encoding.goals(goals), 8 * len(self._groups))
        self._usual = {key: self._form(usual, key) for key in self._groups}

    def forms(self, states: Sequence[State]) -> Iterator[tuple[Searcher, Goals, list[int], list[int]]]:
        """Each searcher that is needed, with its goals, their numbers, and the numbers of the states that it fits."""
        for key, numbers in self._groups.items():
            usual, rows = self._usual[key], []
            for row, state in enumerate(states):
                if usual[0].fits(state):
                    rows.append(row)
                else:
                    yield *self._form(state, key), numbers, [row]
            if rows:
                yield *usual, numbers, rows

    def estimates(self, states: Sequence[State], budget: Budget) -> tuple[Floats, Ints]:
        costs = np.empty((len(states), len(self.goals)))
        proven = np.empty(costs.shape, np.int64)
        for searcher, goals, numbers, rows in self.forms(states):
            cells = np.ix_(rows, numbers)
            costs[cells], proven[cells] = searcher.estimates([states[row] for row in rows], goals, budget)
        return costs, proven

    def _form(self, state: State, key: object) -> tuple[Searcher, Goals]:
        searcher, goals = self._views.searcher(state, [self.goals[number] for number in self._groups[key]])
        return searcher, self._packed(searcher, key, goals=goals)


class Lookahead:
    """Finds a robot's future cost by planning its tasks, each with a bounded effort."""

    def __init__(self, layout: Layout, robot: str, solver: Solver, failure_cost: float) -> None:
        self._layout, self._robot, self._solver, self._failure_cost = layout, robot, solver, failure_cost
        self._tasks = layout.tasks[robot]
        self._label = Memo(self._find_label, 64, lambda label: not label.timeouts)  # ranked, and then reported
        self.inexact = 0
        """The `unproven` and `timeouts` of all labels so far."""

    def estimates(self, states: Sequence[State], budget: Budget) -> tuple[Floats, Floats]:
        """The value and the risk of each state, from quick plans without proofs."""
        if not self._tasks:
            return np.zeros(len(states)), np.zeros(len(states))
        return self._weigh(*self.costs(states, budget), self._sample.weights)

    def agenda(self) -> tuple[Sequence[Task], Floats]:
        """The tasks that a decision looks at, with their chances."""
        return self._sample.tasks, self._sample.weights

    def costs(self, states: Sequence[State], budget: Budget) -> tuple[Floats, Ints]:
        """By state and task of the agenda, the cost of a quick plan or else infinity, and whether that is proven."""
        return self._sample.estimates([self._layout.outset(self._robot, state) for state in states], budget)

    def label(self, state: State, effort: Effort, budget: Budget) -> Label:
        label = self._label(state, effort, budget=budget) if self._tasks else Label(0.0)
        self.inexact += label.unproven + label.timeouts
        return label

    def survey(self, state: State, wants: Floats) -> float:
        """Adds to `wants` what each fact's absence is expected to cost, judged by relaxed plans, and so with no search.

        Returns such an estimate for the dearest task.
        """
        if not self._tasks:
            return 0.0
        start, weights = self._layout.outset(self._robot, state), self._sample.weights
        forms = self._sample.forms([start])
        return max(searcher.survey(start, goals, weights[numbers], wants) for searcher, goals, numbers, _ in forms)

    @cached_property
    def _all(self) -> _Agenda:
        return self._agenda(self._tasks, np.array([task.weight for task in self._tasks]))

    @cached_property
    def _sample(self) -> _Agenda:
        """The same for every state, so that it favours none. The golden ratio keeps it out of step with `each`."""
        if len(self._tasks) <= _MOST_TASKS:
            return self._all
        ends = np.cumsum([task.weight for task in self._tasks])
        points = (np.arange(_MOST_TASKS) + np.arange(_MOST_TASKS) * (5**0.5 - 1) / 2 % 1) / _MOST_TASKS
        drawn, counts = np.unique(np.searchsorted(ends, points * ends[-1], side="right"), return_counts=True)
        return self._agenda([self._tasks[number] for number in drawn], counts.astype(np.float64))

    def _agenda(self, tasks: Sequence[Task], weights: Floats) -> _Agenda:
        return _Agenda(self._solver, self._layout.outset(self._robot, self._layout.start), tasks, weights)

    def _find_label(self, state: State, effort: Effort, budget: Budget) -> Label:
        agenda, start = self._sample if effort is Effort.RANK else self._all, self._layout.outset(self._robot, state)
        costs, proven = np.full(len(agenda.goals), math.inf), np.zeros(len(agenda.goals), np.int64)
        try:
            if self._solver.in_process:
                [costs], [proven] = agenda.estimates([start], budget)
            self._prove(start, agenda.goals, costs, proven, effort, budget)
        except OutOfTimeError:
            pass
        [value], [risk] = self._weigh(costs[None], proven[None], agenda.weights)
        timeouts = int(np.sum(np.isinf(costs) & (proven == 0)))
        return Label(float(f"{value:.14g}"), len(self._tasks) - int(proven.sum()) - timeouts, timeouts, float(risk))

    def _prove(
        self, start: State, goals: Sequence[Goal], costs: Floats, proven: Ints, effort: Effort, budget: Budget
    ) -> None:
        failed = 0
        for number in np.flatnonzero(proven == 0).tolist():
            budget.check()
            cost = float(costs[number])
            known = Outcome(Status.SOLVED, (), cost) if cost < math.inf else None
            if known and failed >= _PATIENCE and effort is Effort.RANK:
                continue
            outcome = self._solver.cost(start, goals[number], effort, budget, known)
            costs[number], proven[number], failed = outcome.cost, outcome.proven, 0 if outcome.proven else failed + 1

    def _weigh(self, costs: Floats, proven: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """An unknown cost must never look good, so it counts as a failure, and as no less than any other task."""
        fails = np.isinf(costs)
        dearest = np.where(fails, self._failure_cost, costs).max(axis=1, keepdims=True)
        charged = np.where(fails, np.where(proven, self._failure_cost, dearest), costs)
        return (charged * weights).sum(axis=1), (fails * weights).sum(axis=1)
