"""A robot's future cost by lookahead: what its next task is expected to cost from a state, found by planning."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from courteous.domains.grounding.states import State
from courteous.planners.anticipation.coming_tasks import ComingTasks, TaskCosts
from courteous.planners.anticipation.config import FUTURE_COSTS
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status, is_below
from courteous.planners.search.solver import Solver
from courteous.system.arrays import Bools, Floats
from courteous.system.memo import Memo

_PROOF_WORK = {Effort.RANK: 2_000_000, Effort.LABEL: 200_000_000}  # for all of one robot's tasks


class Estimator(Protocol):
    """One robot's future cost in one layout, for a batch of states."""

    def __call__(self, states: Sequence[State]) -> Sequence[float]: ...


class Label(NamedTuple):
    """A future cost. It is exact if both counts are zero."""

    value: float
    unproven: int = 0  # tasks counted at the cost of a plan that may not be the cheapest, or by a sample
    timeouts: int = 0  # tasks with neither a plan nor a proof that there is none
    risk: float = 0.0  # the chance that the next task is one with no known plan


class Estimates(NamedTuple):
    """With an entry for each state."""

    values: Floats  # in which a task with no plan costs failure_cost
    work: Floats  # in which it costs what the dearest task does
    risks: Floats
    has_unknown: Bools  # whether some task has neither a plan nor a proof that there is none

    @classmethod
    def without_failures(cls, values: Floats) -> "Estimates":
        return cls(values, values, np.zeros(len(values)), np.zeros(len(values), np.bool_))


class Lookahead:
    def __init__(self, coming: ComingTasks, listed: int, solver: Solver, failure_cost: float) -> None:
        """`listed` is the number of the robot's tasks."""
        self.coming = coming
        self._listed = listed
        self._solver = solver
        self._failure_cost = failure_cost
        self._label = Memo(self._find_label, 64, lambda label: not label.timeouts)  # an explanation asks again
        self.inexact = 0
        """The `unproven` and `timeouts` of all labels so far."""

    def estimates(self, states: Sequence[State], budget: Budget, anchor: State | None = None) -> Estimates:
        """From quick plans. Only estimates with one `anchor`, by default the first state, can be compared."""
        if not self._listed:
            return Estimates.without_failures(np.zeros(len(states)))
        return self._weighed(self.coming.plan_sample(states, states[0] if anchor is None else anchor, budget))

    def compared(self, states: Sequence[State], budget: Budget, anchor: State) -> Estimates:
        """The same with proofs, as far as the work allows, for the tasks that tell these few states apart the most.

        A task that is still unknown from one state counts for none, unless the robot seems stranded there.
        """
        if not self._listed:
            return Estimates.without_failures(np.zeros(len(states)))
        return self._compared(self.coming.plan_sample(states, anchor, budget), budget)

    def risks(self, states: Sequence[State], budget: Budget, anchor: State) -> Floats:
        """Those of `compared`, which quick plans mostly settle."""
        if not self._listed:
            return np.zeros(len(states))
        table = self.coming.plan_sample(states, anchor, budget)
        estimates = self._weighed(table)
        return self._compared(table, budget).risks if estimates.has_unknown.any() else estimates.risks

    def label(self, state: State, effort: Effort, budget: Budget) -> Label:
        """With `Effort.RANK`, a sample may stand for the tasks."""
        label = self._label(state, effort, budget=budget) if self._listed else Label(0.0)
        self.inexact += label.unproven + label.timeouts
        return label

    def _compared(self, table: TaskCosts, budget: Budget) -> Estimates:
        is_unknown = table.is_unknown.any(axis=0)
        known = np.where(np.isinf(table.costs), self._failure_cost, table.costs)[: len(table.weights)]
        stakes = np.ptp(known * table.weights, axis=0) + is_unknown * self._failure_cost
        tasks = np.argsort(-stakes, kind="stable")[: np.count_nonzero(stakes > 1e-9 * known.max())]
        self._prove(table, tasks.tolist(), Effort.RANK, budget)
        self.inexact += int((~table.is_proven[:, tasks]).sum())

        is_stranded = self._is_stranded(table)
        is_left_out = table.is_unknown[~is_stranded].any(axis=0)
        is_kept = ~is_left_out | is_stranded[:, None] & np.isinf(table.costs)
        return self._weighed(table._replace(costs=np.where(is_kept, table.costs, 0.0)))

    def _is_stranded(self, table: TaskCosts) -> Bools:
        """For each row, whether most of the tasks that need any work have no plan."""
        chances = self.coming.sample_weights
        is_stranded: Bools = 2 * np.isinf(table.costs) @ chances > (table.costs > 0) @ chances
        return is_stranded

    def _find_label(self, state: State, effort: Effort, budget: Budget) -> Label:
        coming = self.coming
        weights = coming.sample_weights if effort is Effort.RANK else coming.weights
        is_asked = weights[None] > 0
        table = TaskCosts([coming.start(state)], np.where(is_asked, math.inf, 0.0), ~is_asked, weights[None], None)
        with budget.share("lookahead", 1):
            if self._solver.in_process and effort is Effort.RANK:
                table = coming.plan_sample([state], state, budget, corrects=False)
            elif self._solver.in_process:
                table = coming.plan_all(state, budget)
            self._prove(table, np.argsort(np.isfinite(table.costs[0]), kind="stable").tolist(), effort, budget)

        [value], _, [risk], _ = self._weighed(table)
        timeouts = int(table.is_unknown.sum())
        proven = int(np.sum(table.is_proven & is_asked))
        return Label(float(f"{value:.14g}"), self._listed - proven - timeouts, timeouts, float(risk))

    def _prove(self, table: TaskCosts, tasks: Iterable[int], effort: Effort, budget: Budget) -> None:
        """Improves the table in place, a task at a time for all of its states."""
        last_work = budget.work + _PROOF_WORK[effort] * len(table.starts)
        failures = 0
        for task in tasks:
            if self._solver.in_process and (budget.work > last_work or failures >= FUTURE_COSTS.failed_proofs):
                return
            rows = np.flatnonzero(~table.is_proven[:, task]).tolist()
            if rows:
                successes = [self._prove_one(table, row, task, effort, budget) for row in rows]
                failures += -1 if any(successes) else 1

    def _prove_one(self, table: TaskCosts, row: int, task: int, effort: Effort, budget: Budget) -> bool:
        """Returns whether that gave a proof or a cheaper plan."""
        budget.check()
        cost = float(table.costs[row, task])
        known = Outcome(Status.SOLVED, (), cost) if cost < math.inf else None
        outcome = self._solver.cost(table.starts[row], self.coming.goals[task], effort, budget, known)
        table.costs[row, task] = outcome.cost
        table.is_proven[row, task] = outcome.proven
        return outcome.proven or is_below(outcome.cost, cost)

    def _weighed(self, table: TaskCosts) -> Estimates:
        """An unknown cost must never look good, so it counts as a failure, and as no less than any other task."""
        fails = np.isinf(table.costs)
        if not fails.any():
            return Estimates.without_failures(table.expected(table.costs))
        dearest = np.where(fails, self._failure_cost, table.costs).max(axis=1, keepdims=True)
        charged = np.where(fails, np.where(table.is_proven, self._failure_cost, dearest), table.costs)
        has_unknown = np.asarray(table.is_unknown[: len(table.weights)].any(axis=1))
        work = np.where(fails, self._failure_cost / FUTURE_COSTS.failure_factor, table.costs)
        return Estimates(table.expected(charged), table.expected(work), table.expected(1.0 * fails), has_unknown)
