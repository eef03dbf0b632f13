"""One robot's coming tasks, and what quick plans for them cost from many states at once.

With many tasks, a state is judged by a fixed sample of them. A sample alone would miss what a moved thing means for its
own tasks, or count that many times over. So the tasks that name the things in which a state differs from an anchor
state are planned as well, from both, and correct the sample's estimate by their true weights.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import Goal, State
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.config import FUTURE_COSTS
from courteous.planners.budget import Budget
from courteous.planners.search.goals import Goals, PackedGoals
from courteous.planners.search.searcher import Searcher, SearchTables, Survey
from courteous.planners.search.solver import Solver
from courteous.system.arrays import Bools, Floats, Ints, Lists, distinct, ints, zeros
from courteous.system.memo import Memo

Follower = tuple[State, float]
"""The state that a task leaves, and the cost of its plan, which is infinite if there is none."""


class TaskCosts(NamedTuple):
    """A row for each state, and a column for each task. If there is a sample, the anchor has a last row of its own."""

    starts: Sequence[State]  # from which the plans start
    costs: Floats  # infinite with no plan, and 0 where the task was not planned
    is_proven: Bools
    weights: Floats  # of a state's own costs
    anchor_weights: Floats | None  # of the anchor's costs, which are taken off

    @property
    def is_unknown(self) -> Bools:
        """Where a task has neither a plan nor a proof that there is none."""
        return np.isinf(self.costs) & ~self.is_proven

    def expected(self, values: Floats) -> Floats:
        """For each state, the expectation of some value that is laid out as the costs are."""
        total: Floats = (self.weights * values[: len(self.weights)]).sum(axis=1)
        return total if self.anchor_weights is None else total - self.anchor_weights @ values[-1]


class ComingTasks:
    def __init__(
        self, layout: Layout, listed: Sequence[Task], weights: Floats, solver: Solver, like: "ComingTasks | None" = None
    ) -> None:
        """The tasks are all of one robot. `like` has the same ones, at other costs or with other weights."""
        self._layout = layout
        self._views = solver.views
        usual = np.array([task.weight for task in listed])
        known, chances = drawn(usual, FUTURE_COSTS.most_known_tasks, FUTURE_COSTS.most_known_tasks)
        chances = chances * (weights / usual)[known]
        self.weights: Floats = chances if np.array_equal(weights, usual) else chances / chances.sum()
        self.tasks: Sequence[Task] = [listed[number] for number in known.tolist()]
        self.goals = [task.goal for task in self.tasks]
        self.sample, chances = drawn(self.weights, FUTURE_COSTS.most_unsampled_tasks, FUTURE_COSTS.sample)
        """The numbers of the tasks that every state gets."""
        self.sample_weights = np.bincount(self.sample, chances, len(self.tasks)).astype(np.float64)

        self._packed: Memo[PackedGoals] = like._packed if like else Memo(_pack, FUTURE_COSTS.kept_forms)
        self._arrays = Memo(self._lay_out, FUTURE_COSTS.kept_forms)
        self.start = Memo(self._find_start, FUTURE_COSTS.kept_starts)
        self._survey = Memo(self._find_survey, 4)  # a decision's anchor, and its best plan so far

    def survey(self, state: State) -> Survey:
        """By relaxed plans for all tasks, and so with no search."""
        start = self.start(state)
        return self._survey(self._searcher(start), start, False)

    def warm_up(self, state: State) -> None:
        """Lays the tasks out, and runs each compiled loop that they need, with no search."""
        self.survey(state)
        self.followers([state], zeros(0), state, Budget())

    def plan_all(self, state: State, budget: Budget) -> TaskCosts:
        """Every task, from one state."""
        start = self.start(state)
        return self._planned([start], [np.arange(len(self.tasks))], start, budget, self.weights[None], None)

    def plan_sample(self, states: Sequence[State], anchor: State, budget: Budget, corrects: bool = True) -> TaskCosts:
        starts = list(map(self.start, states))
        anchor_start = self.start(anchor)
        weights = np.tile(self.sample_weights, (len(states), 1))
        if not self._is_sampled or not corrects:
            return self._planned(starts, [self.sample] * len(starts), anchor_start, budget, weights, None)

        corrections = np.zeros(weights.shape)
        asked = []
        for row, start in enumerate(starts):
            bearing = self._bearing_on(start ^ anchor_start)
            corrections[row, bearing] = (self.weights - self.sample_weights)[bearing]
            asked.append(np.union1d(self.sample, bearing))
        asked.append(np.flatnonzero(corrections.any(axis=0)))
        return self._planned([*starts, anchor_start], asked, anchor_start, budget, weights + corrections, corrections)

    def followers(self, states: Sequence[State], numbers: Ints, anchor: State, budget: Budget) -> list[list[Follower]]:
        """For each state, what a quick plan for each of these tasks leaves. A task with no plan leaves it as it is."""
        starts = list(map(self.start, states))
        tasks = [self.tasks[number] for number in numbers.tolist()]
        finish = self._layout.dynamics.finish
        followers: list[list[Follower]] = [[] for _ in states]
        for searcher, rows, survey in self._by_searcher(starts, self.start(anchor)):
            asked = Lists(np.arange(len(rows) + 1) * len(numbers), np.tile(numbers, len(rows)))
            ends = searcher.quick_ends([starts[row] for row in rows], self._arrays(searcher), asked, survey, budget)
            for (row, task), (end, cost) in zip(product(rows, tasks), ends, strict=True):
                followers[row].append((finish(task, end) if cost < math.inf else states[row], cost))
        return followers

    @property
    def _is_sampled(self) -> bool:
        return len(self.tasks) > FUTURE_COSTS.most_unsampled_tasks

    def _planned(
        self,
        starts: Sequence[State],
        asked: Sequence[Ints],
        anchor: State,
        budget: Budget,
        weights: Floats,
        anchor_weights: Floats | None,
    ) -> TaskCosts:
        costs = np.zeros((len(starts), len(self.tasks)))
        is_proven = np.ones(costs.shape, np.bool_)
        for searcher, rows, survey in self._by_searcher(starts, anchor):
            own = [asked[row] for row in rows]
            tasks = Lists(np.cumsum([0, *map(len, own)]), np.concatenate(own))
            cells = ints(rows)[tasks.owners], tasks.items
            found = searcher.estimates([starts[row] for row in rows], self._arrays(searcher), tasks, survey, budget)
            costs[cells], is_proven[cells] = found
        return TaskCosts(starts, costs, is_proven, weights, anchor_weights)

    def _find_start(self, state: State) -> State:
        return self._layout.outset(self.tasks[0].robot, state)

    def _by_searcher(self, starts: Sequence[State], anchor: State) -> Iterator[tuple[Searcher, list[int], Survey]]:
        """Each searcher that some of the states need, with their places in the list."""
        by_searcher = defaultdict(list)
        for row, start in enumerate(starts):
            by_searcher[self._searcher(start)].append(row)
        for searcher, rows in by_searcher.items():
            surveyed = anchor if searcher.fits(anchor) else starts[rows[0]]
            yield searcher, rows, self._survey(searcher, surveyed, self._is_sampled)

    def _bearing_on(self, changed: int) -> Ints:
        subjects = self._usual.subjects
        things = ints(subjects.numbers[name] for name in subjects.things(changed))
        return distinct(
            self._naming.take(things[self._naming.lengths[things] <= FUTURE_COSTS.most_bearing_tasks]).items
        )

    @cached_property
    def _naming(self) -> Lists:
        """For each thing, the tasks that name it."""
        return self._arrays(self._usual).things.transposed(len(self._usual.subjects.names))

    @cached_property
    def _usual(self) -> Searcher:
        return self._formed(self.start(self._layout.start))

    def _searcher(self, start: State) -> Searcher:
        return self._usual if self._usual.fits(start) else self._formed(start)

    def _formed(self, start: State) -> Searcher:
        return self._views.searcher(start, self.goals)[0]

    def _lay_out(self, searcher: Searcher) -> Goals:
        return searcher.with_stops(self._packed(searcher.tables, goals=self._views.goals_for(searcher, self.goals)))

    def _find_survey(self, searcher: Searcher, start: State, of_sample: bool) -> Survey:
        return searcher.survey(start, self._arrays(searcher), self.sample_weights if of_sample else self.weights)


def _pack(tables: SearchTables, goals: Sequence[Goal]) -> PackedGoals:
    return tables.pack(goals)


def drawn(weights: Floats, most: int, size: int) -> tuple[Ints, Floats]:
    """The numbers of all tasks or, if there are over `most`, of a sample of this size; with their chances.

    The sample is systematic and the same for every state, so that it favours none. The golden ratio keeps it out of
    step with `each`.
    """
    if len(weights) <= most:
        return np.arange(len(weights)), weights / (weights.sum() or 1.0)
    ends = np.cumsum(weights)
    points = (np.arange(size) + np.arange(size) * (5**0.5 - 1) / 2 % 1) / size
    numbers, counts = np.unique(np.searchsorted(ends, points * ends[-1], side="right"), return_counts=True)
    return numbers, counts / size
