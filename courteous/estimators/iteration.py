"""Fitted value iteration, on stored experience, for the long-run value of each robot.

A state's target is the mean, over next tasks, of the cost of the plan that the planner would choose plus the
discounted value of its end. Ridge regression fits the differences of targets within pairs.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from courteous.estimators.config import VALUE_ITERATION
from courteous.estimators.experience import Difference, Experience
from courteous.planners.anticipation.long_run import LongRun
from courteous.planners.settings import Planner
from courteous.system.arrays import Floats, Ints

FIRM = 3.0
LOOSE = 1.0
"""In pairs. A ridge draws the tables to zero, and so the value to a multiple of the future cost. The loose one fits
better, but can diverge in worlds such as stacks, where many conditions come only together."""


def discount(tasks: int) -> float:
    """A sequence's end cuts the future off after a stretch that falls evenly from all of its tasks to none."""
    return max(0.25, 1 - 1.5 / tasks)


class Iteration:
    def __init__(self, experiences: Sequence[Experience], team: Sequence[str], planner: Planner) -> None:
        self._team = team
        self._planner = planner
        self._names = list(dict.fromkeys(name for each in experiences for name in each.conditions))
        choices = [choice for each in experiences for choice in each.choices]
        pairs = [pair for each in experiences for pair in each.pairs]
        to_ends = [[change for choice in each.choices for change in choice.changes] for each in experiences]
        within_pairs = [[pair.change for pair in each.pairs] for each in experiences]
        self._ends, self._end_rises = self._matrix(to_ends, experiences)
        self._pairs, self._pair_rises = self._matrix(within_pairs, experiences)

        self._costs = np.array([cost for choice in choices for cost in choice.costs])
        sizes = [len(choice.costs) for choice in choices]
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._choice = np.repeat(np.arange(len(choices)), sizes)
        self._acting = np.array([choice.robot for choice in choices], np.int64)
        self._offsets = np.array([pair.offsets for pair in pairs])

        terms = []
        first_choice = 0
        for experience in experiences:
            for pair in experience.pairs:
                terms.append([(first_choice + number, factor) for number, factor in pair.choices])
            first_choice += len(experience.choices)
        self._factors = _rows(terms, len(choices))

    def fit(self, discount: float, penalty: float = FIRM) -> LongRun:
        """If a table can stand for the future costs, it takes their place, and decisions then need no lookahead."""
        stand_in = self._table_for_future_costs()
        if stand_in is not None:
            none_barred = np.zeros(len(self._costs))
            rises = self._ends @ stand_in, self._pairs @ stand_in
            weights, tables = self._iterate(*rises, none_barred, discount, penalty)
            return self._value(0 * weights, tables + weights * stand_in, discount)

        # Nothing is known of a condition that no pair shows, so no end that has one may be relied on.
        is_shown = np.abs(self._pairs).sum(axis=0) > 0
        gains_unshown = self._ends.maximum(0) @ ~is_shown > 0
        barred = np.where(gains_unshown, np.abs(self._costs).max() * 1e6, 0.0)
        weights, tables = self._iterate(self._end_rises, self._pair_rises, barred, discount, penalty)
        return self._value(weights, np.where(is_shown[:, None], tables, np.nan), discount)

    def _table_for_future_costs(self) -> Floats | None:
        """None unless one explains nearly all of their variance, with far more rows to go by than it has numbers."""
        table = _Ridge(self._ends, 1e-3)(self._end_rises)
        missed = np.square(self._ends @ table - self._end_rises).sum()
        has_spare_rows = self._ends.shape[0] > 10 * len(self._names)
        return (
            table
            if has_spare_rows and missed <= VALUE_ITERATION.unexplained_share * np.square(self._end_rises).sum()
            else None
        )

    def _iterate(
        self, end_rises: Floats, pair_rises: Floats, barred: Floats, discount: float, penalty: float
    ) -> tuple[Floats, Floats]:
        """A weight for each robot, and its number for each condition."""
        ridge = _Ridge(self._pairs, penalty)
        robots = np.arange(len(self._team))
        # The weight gets what the tables cannot explain as cheaply: least squares with the tables solved for.
        unexplained = pair_rises - self._pairs @ ridge(pair_rises)
        scale = np.maximum((unexplained * pair_rises).sum(axis=0), 1e-300)
        weights = np.ones(len(robots))
        tables = np.zeros((len(self._names), len(robots)))
        for _ in range(VALUE_ITERATION.sweeps):
            later = discount * (self._ends @ tables + weights * end_rises)
            chosen = self._chosen(later, barred)
            returns = later[chosen] + self._costs[chosen, None] * (self._acting[:, None] == robots)
            targets = self._offsets + self._factors @ returns + discount * (self._pairs @ tables + weights * pair_rises)
            fitted = np.clip((unexplained * targets).sum(axis=0) / scale, 0, 1 / (1 - discount))
            tables += VALUE_ITERATION.step * (ridge(targets - fitted * pair_rises) - tables)
            weights += VALUE_ITERATION.step * (fitted - weights)
        return weights, tables

    def _chosen(self, later: Floats, barred: Floats) -> Ints:
        """The first of each choice's candidates with the least total."""
        own = later[np.arange(len(later)), self._acting[self._choice]]
        totals = self._costs + barred + (later.sum(axis=1) if self._planner is Planner.COURTEOUS else own)
        best = np.flatnonzero(totals == np.minimum.reduceat(totals, self._starts)[self._choice])
        return best[np.searchsorted(best, self._starts)]

    def _value(self, weights: Floats, tables: Floats, discount: float) -> LongRun:
        """Discounted once, since a decision weighs what comes after it."""
        spelt: dict[str, dict[str, dict[str, float]]] = {robot: defaultdict(dict) for robot in self._team}
        for (part, condition), numbers in zip(self._names, tables.tolist(), strict=True):
            for robot, number in zip(self._team, numbers, strict=True):
                if not math.isnan(number):
                    spelt[robot][part][condition] = number
        return LongRun(weights=dict(zip(self._team, weights.tolist(), strict=True)), tables=spelt).times(discount)

    def _matrix(self, changes: Sequence[Sequence[Difference]], experiences: Sequence[Experience]) -> tuple[Any, Floats]:
        column = {name: number for number, name in enumerate(self._names)}
        rows = []
        for own, experience in zip(changes, experiences, strict=True):
            columns = list(map(column.__getitem__, experience.conditions))
            rows += [
                [*((columns[n], 1.0) for n in gained), *((columns[n], -1.0) for n in lost)] for gained, lost, _ in own
            ]
        return _rows(rows, len(column)), np.array([rise for own in changes for *_, rise in own])


class _Ridge:
    def __init__(self, rows: Any, penalty: float) -> None:
        self._rows = rows
        self._solve = splu(sparse.csc_array(rows.T @ rows + penalty * sparse.eye_array(rows.shape[1]))).solve

    def __call__(self, targets: Floats) -> Floats:
        fitted: Floats = self._solve(self._rows.T @ targets)
        return fitted


def _rows(rows: Sequence[Sequence[tuple[int, float]]], width: int) -> Any:
    """A sparse matrix from each row's columns and values."""
    entries = np.array([entry for row in rows for entry in row]).reshape(-1, 2)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((entries[:, 1], entries[:, 0].astype(np.int64), starts), shape=(len(rows), width))
