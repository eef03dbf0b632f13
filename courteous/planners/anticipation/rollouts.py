"""The long-run value within one decision: what myopic planning would pay for the tasks to come, near its ends.

It is one step of policy iteration. To choose the best end by the myopic policy's own value cannot be worse than that
policy, as far as the value is exact. Nothing is stored, so no observation makes it stale.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from courteous.domains.grounding.states import State
from courteous.planners.anticipation.coming_tasks import ComingTasks, drawn
from courteous.planners.anticipation.config import LONG_RUN
from courteous.planners.anticipation.parts import Parts
from courteous.planners.anticipation.value_fit import FittedValue, Points, Row, ValueFit
from courteous.planners.budget import Budget
from courteous.system.arrays import Floats, ints


class Screened(Protocol):
    """What a decision knows of the next task alone."""

    @property
    def work_per_state(self) -> float: ...

    def future_costs(self, states: Sequence[State]) -> Floats: ...


class TeamTasks:
    """A fixed sample of the whole team's tasks."""

    def __init__(self, team: Sequence[ComingTasks], shares: Floats) -> None:
        self.shares = shares
        """For each robot, the chance that the next task is its own."""
        busy = [coming for coming in team if coming.tasks]
        parts = (coming.weights * (share / shares.max()) for coming, share in zip(team, shares, strict=True) if share)
        weights = np.concatenate([np.empty(0), *parts])
        numbers, self.chances = drawn(weights, LONG_RUN.most_unsampled_tasks, LONG_RUN.sample)
        self.by_robot = []
        first = 0
        for coming in busy:
            own = numbers[(first <= numbers) & (numbers < first + len(coming.tasks))] - first
            first += len(coming.tasks)
            if len(own):
                self.by_robot.append((coming, own))

    def followers(self, states: Sequence[State], anchor: State, budget: Budget) -> list[list[State]]:
        """For each state, what a quick plan for each task leaves."""
        found = [coming.followers(states, numbers, anchor, budget) for coming, numbers in self.by_robot]
        return [[state for own in found for state, _ in own[row]] for row in range(len(states))]


class Rollouts:
    """Gathers the rows of one decision's fit in two stages, as far as the work allows."""

    def __init__(self, tasks: TeamTasks, shares: Floats, parts: Parts, budget: Budget, allowance: float) -> None:
        """`shares` are those of the robots whose future counts. `allowance` is the work for each stage."""
        self._tasks = tasks
        self.shares = shares
        self.has_likely_tasks = bool(tasks.chances.max() > LONG_RUN.least_visits)
        self._parts = parts
        self._budget = budget
        self._allowance = allowance
        self._fit: ValueFit | None = None
        self._work = 0
        self._evidence = 1.0
        self._has_finalists = False

    def around_leads(self, anchor: State, ends: Sequence[State], screening: Screened) -> FittedValue:
        """With the first of these ends as rows, and the states that tasks most often lead to from them.

        With few rows for its conditions, the regression guesses at some. The value then looks less far ahead.
        """
        fit = ValueFit(Points(self._parts, anchor), self._tasks.chances, self.shares, LONG_RUN.discount)
        sources = list(dict.fromkeys(map(fit.points.number, [anchor, *ends])))
        self._add(fit, sources[:1], screening)
        self._fit = fit

        # Screening has already searched from the ends, so they cost less than followers do.
        last_work = (1 - LONG_RUN.follower_share) * self._allowance
        waiting = sources[1:]
        while waiting and (count := int((last_work - self._work) / self._mean_work(fit))) > 0:
            self._add(fit, waiting[:count], screening)
            waiting = waiting[count:]
        self._add_followers(fit, sources[: len(fit.rows)], LONG_RUN.first_followers, screening, self._allowance)

        explained = LONG_RUN.conditions_per_row * len(fit.rows)
        self._evidence = min(1.0, math.sqrt(explained / max(1, fit.points.condition_count)))
        return self._solved(fit)

    def around_finalists(self, anchor: State, ends: Sequence[State], screening: Screened) -> FittedValue | None:
        """With all of these ends as rows too, and further followers. It is None if the value stays as it was."""
        earlier = None if self._fit else self.around_leads(anchor, ends, screening)
        fit = self._fit
        assert fit
        sources = list(dict.fromkeys(map(fit.points.number, [anchor, *ends])))
        is_done = self._has_finalists and all(point in fit.rows for point in sources)
        if is_done or self._allowance < LONG_RUN.least_rows * self._follower_work(fit, screening):
            return earlier

        last_work = self._work + self._allowance
        self._add(fit, sources, screening)
        count = LONG_RUN.batch if self._has_finalists else LONG_RUN.last_followers
        self._add_followers(fit, sources, count, screening, last_work)
        self._has_finalists = True
        return self._solved(fit)

    def _solved(self, fit: ValueFit) -> FittedValue:
        return fit.solve(LONG_RUN.trust * self._evidence)

    def _mean_work(self, fit: ValueFit) -> float:
        return self._work / len(fit.rows)

    def _follower_work(self, fit: ValueFit, screening: Screened) -> float:
        return max(self._mean_work(fit), screening.work_per_state)

    def _add_followers(
        self, fit: ValueFit, sources: Sequence[int], count: int, screening: Screened, last_work: float
    ) -> None:
        for _ in range(0, count, LONG_RUN.batch):
            affordable = int((last_work - self._work) / self._follower_work(fit, screening))
            likeliest = fit.most_visited(sources, max(0, min(affordable, LONG_RUN.batch)))
            if not likeliest:
                return
            self._add(fit, likeliest, screening)

    def _add(self, fit: ValueFit, points: Sequence[int], screening: Screened) -> None:
        points = [point for point in points if point not in fit.rows]
        if not points:
            return
        budget = self._budget
        before = budget.work
        states = [fit.points.states[point] for point in points]
        futures = screening.future_costs(states)
        followers = self._tasks.followers(states, fit.points.states[0], budget)
        for point, future, own in zip(points, futures, followers, strict=True):
            fit.rows[point] = Row(future, self.shares * future, ints(map(fit.points.number, own)))
        budget.spend(len(points) * len(self._tasks.chances) * LONG_RUN.follower_work)
        self._work += budget.work - before
