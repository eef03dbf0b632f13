"""Fitted policy evaluation: what a few states cost over all the tasks to come, and a rule for the states near them.

Each row of the fit is a state, with what its next task costs and the state that each of a sample of tasks leaves, its
followers. The value solves

    value(row) = cost(row) + discount x the mean value of its followers

A follower that is a row has that row's value. Any other is valued by a ridge regression of the rows' values on the
conditions in which they differ from an anchor state. So a saving that the next task would have made anyway counts
once, and one that serves many tasks counts for each.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import State
from courteous.planners.anticipation.config import LONG_RUN
from courteous.planners.anticipation.parts import Parts
from courteous.system.arrays import Floats, Ints, Lists, ints

_NOISE = 1e-12  # of the costs' squares. A smaller variance is only rounding


class Points:
    """Numbers the states that a fit meets, and the conditions in which they differ from its anchor."""

    def __init__(self, parts: Parts, anchor: State) -> None:
        self._parts = parts
        self._anchor = anchor
        self.states: list[State] = []
        self._numbers: dict[State, int] = {}
        self._conditions: list[list[int]] = []
        self._columns: dict[Hashable, int] = {}

    @property
    def condition_count(self) -> int:
        return len(self._columns)

    def number(self, state: State) -> int:
        number = self._numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
            columns = self._columns
            differences = self._parts.differences(state, self._anchor)
            self._conditions.append([columns.setdefault(condition, len(columns)) for condition in differences])
        return number

    def conditions(self, points: Ints) -> Lists:
        return Lists.of([self._conditions[point] for point in points.tolist()])


class Row(NamedTuple):
    future: Floats  # by robot: its future cost, which is that of its next task alone
    cost: Floats  # by robot: what it is expected to pay for the team's next task
    followers: Ints  # by task: a point


class Regression(NamedTuple):
    """Of some numbers for each robot. At a point that was a row, it is exact."""

    rows: dict[int, int]  # by point
    targets: Floats  # by row
    table: Floats  # by condition
    level: Floats  # at the anchor

    def smooth(self, conditions: Lists) -> Floats:
        """By the table alone. A condition that no row has counts as the anchor's."""
        known = conditions.where(conditions.items < len(self.table))
        sums = np.zeros((len(known.items) + 1, len(self.level)))
        np.cumsum(self.table[known.items], axis=0, out=sums[1:])
        values: Floats = self.level + sums[known.starts[1:]] - sums[known.starts[:-1]]
        return values

    def at(self, points: Ints, conditions: Lists) -> Floats:
        rows = ints(self.rows.get(point, -1) for point in points.tolist())
        return np.where(rows[:, None] >= 0, self.targets[rows], self.smooth(conditions))


class FittedValue(NamedTuple):
    """A weight times each robot's future cost, plus the rest."""

    points: Points
    weights: Floats
    remainder: Regression

    def rest(self, states: Sequence[State]) -> Floats:
        points = ints(map(self.points.number, states))
        return self.remainder.at(points, self.points.conditions(points))


class _Ridge:
    """Ridge regression on the rows' conditions, with a free constant. It is solved in the space of the rows."""

    def __init__(self, rows: Ints, features: Floats) -> None:
        self._rows = {point: row for row, point in enumerate(rows.tolist())}
        self.centre = features.mean(axis=0)
        self._centred = features - self.centre
        gram = self._centred @ self._centred.T + LONG_RUN.ridge * np.eye(len(rows))
        self.projection: Floats = np.linalg.solve(gram, self._centred).T
        """It takes the rows' targets to the table."""

    def fitted(self, targets: Floats) -> Regression:
        table = self.projection @ targets
        return Regression(self._rows, targets, table, level=targets.mean(axis=0) - self.centre @ table)

    def unexplained(self, targets: Floats) -> Floats:
        residuals: Floats = targets - targets.mean() - self._centred @ (self.projection @ targets)
        return residuals


class ValueFit:
    def __init__(self, points: Points, chances: Floats, shares: Floats, discount: float) -> None:
        """`chances` are those of the sampled tasks. `shares` has each robot's chance of the next task."""
        self.points = points
        self.rows: dict[int, Row] = {}
        """By point."""
        self._chances = chances
        self._shares = shares
        self._discount = discount

    def most_visited(self, sources: Sequence[int], count: int) -> list[int]:
        """The followers that are no rows yet, and at which the tasks from some rows arrive most often."""
        rows = ints(self.rows)
        followers = self._followers.ravel()
        here = np.bincount(sources, minlength=len(self.points.states)).astype(np.float64)
        visits = np.zeros(len(here))
        for _ in range(round(1 / (1 - self._discount))):
            flows = np.outer(self._discount * here[rows], self._chances).ravel()
            here = np.bincount(followers, flows, len(here)).astype(np.float64)
            visits += here
        visits[rows] = 0
        count = min(count, int(np.count_nonzero(visits > LONG_RUN.least_visits)))
        best: list[int] = np.argsort(-visits, kind="stable")[:count].tolist()
        return best

    def solve(self, trust: float) -> FittedValue:
        """For a few rows. All beyond the next task counts `trust` times.

        The weight takes all of the values that it can explain, so that it speaks for conditions which no row has.
        """
        ridge = self._ridge()
        next_costs = self._next_costs
        values = self._evaluate(self._transitions(ridge), offsets=0 * next_costs)
        values = next_costs + trust * (values - next_costs)
        return self._split(ridge, values, max(1.0, self.lifetime(values)))

    def solve_with_futures(self, futures: Floats) -> FittedValue:
        """For many rows, with each point's future costs known. The weight takes only what no table could explain."""
        ridge = self._ridge()
        transitions = self._transitions(ridge)
        next_costs = self._next_costs
        unexplained = ridge.unexplained(next_costs.sum(axis=1))

        # The regression misjudges the followers' next task by this much, and their values by a lifetime of that.
        missed = self._shares * (self._chances @ futures[self._followers]) - transitions @ next_costs
        lifetime = 0.0
        for _ in range(1 + LONG_RUN.refits):
            values = self._evaluate(transitions, offsets=lifetime * missed)
            lifetime = self.lifetime(values, unexplained)
        return self._split(ridge, values, lifetime)

    def lifetime(self, values: Floats, contrast: Floats | None = None) -> float:
        """For how many tasks a difference in the next task's cost lasts, to judge by these values of the rows.

        `contrast` has the differences between rows that count. By default, all do.
        """
        next_costs = self._next_costs.sum(axis=1)
        if contrast is None:
            contrast = next_costs - next_costs.mean()
        scale = contrast @ next_costs
        slope = contrast @ values.sum(axis=1) / scale if scale > _NOISE * next_costs @ next_costs else 1.0
        return float(np.clip(slope, 0, 1 / (1 - self._discount)))

    @property
    def _followers(self) -> Ints:
        """By row and task."""
        return np.array([row.followers for row in self.rows.values()])

    @property
    def _next_costs(self) -> Floats:
        """By row and robot: what it pays for the team's next task under myopic planning."""
        futures: Floats = np.array([row.future for row in self.rows.values()])
        return self._shares * futures

    def _ridge(self) -> _Ridge:
        rows = ints(self.rows)
        return _Ridge(rows, self._dense(self.points.conditions(rows), np.arange(len(rows)), np.ones(len(rows))))

    def _split(self, ridge: _Ridge, values: Floats, lifetime: float) -> FittedValue:
        return FittedValue(self.points, self._shares * lifetime, ridge.fitted(values - lifetime * self._next_costs))

    def _transitions(self, ridge: _Ridge) -> Floats:
        """The matrix that takes the rows' values to the mean values of their followers."""
        size = len(self.rows)
        row_of_point = np.full(len(self.points.states), -1)
        row_of_point[ints(self.rows)] = np.arange(size)
        followers = self._followers.ravel()
        sources = np.repeat(np.arange(size), len(self._chances))
        chances = np.tile(self._chances, size)
        targets = row_of_point[followers]
        is_row = targets >= 0

        cells = sources[is_row] * size + targets[is_row]
        to_rows = np.bincount(cells, chances[is_row], size * size).reshape(size, size)
        elsewhere = 1 - to_rows.sum(axis=1, keepdims=True)
        features = self._dense(self.points.conditions(followers[~is_row]), sources[~is_row], chances[~is_row])
        matrix: Floats = to_rows + (features - elsewhere * ridge.centre) @ ridge.projection + elsewhere / size
        return matrix

    def _evaluate(self, transitions: Floats, offsets: Floats) -> Floats:
        """A regression can overshoot, so each sweep's values are kept within what the costs allow."""
        costs = np.array([row.cost for row in self.rows.values()])
        tasks = 1 / (1 - self._discount)
        least = tasks * costs.min(axis=0)
        most = tasks * costs.max(axis=0)
        values: Floats = np.tile(tasks * costs.mean(axis=0), (len(costs), 1))
        for _ in range(round(LONG_RUN.sweeps * tasks)):
            backed_up = costs + self._discount * (transitions @ values + offsets)
            values = np.minimum(np.maximum(backed_up, least), most)
        return values

    def _dense(self, conditions: Lists, rows: Ints, weights: Floats) -> Floats:
        """For each row and condition, the total weight of that row's lists that have it."""
        shape = len(self.rows), self.points.condition_count
        cells = rows[conditions.owners] * shape[1] + conditions.items
        return np.bincount(cells, weights[conditions.owners], shape[0] * shape[1]).astype(np.float64).reshape(shape)
