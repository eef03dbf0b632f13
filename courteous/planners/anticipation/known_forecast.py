"""The forecast when the next few tasks are known: what those will cost, and then the expected tasks after them.

The rough outlook does the known tasks by quick plans. That alone misleads, since it makes a robot do now what a later
one would do on its way. So for the final ranking, the known tasks are planned with errands of their own.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from courteous.domains.grounding.states import State, union
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.coming_tasks import ComingTasks, Follower
from courteous.planners.anticipation.config import KNOWN_TASKS
from courteous.planners.anticipation.forecasts import Forecast, Outlook, Terms
from courteous.planners.budget import Budget
from courteous.system.arrays import Floats, zeros

CourteousStep = Callable[[State, Task, Forecast], Follower]
"""Does a task from a state, with the errands that a forecast makes worth their cost."""


class KnownTask(NamedTuple):
    coming: ComingTasks  # with this task alone
    is_counted: bool  # else its robot's future does not count, and only what it changes matters
    failure_cost: float

    @property
    def task(self) -> Task:
        return self.coming.tasks[0]


class KnownForecast(Forecast):
    """For one known task. `after` is the forecast of the states that it leaves, which may know further ones."""

    def __init__(self, known: KnownTask, after: Forecast, step: CourteousStep, terms: Terms, budget: Budget) -> None:
        robot = known.task.robot
        is_new = known.is_counted and robot not in after.robots
        super().__init__((*after.robots, robot) if is_new else after.robots, terms, budget)
        self.named = after.named | union(case.atoms for case in known.task.goal.cases)
        self._known_task = known
        self._after = after
        self._step = step
        self._anchor: State | None = None
        self._quick: dict[State, Follower] = {}
        self._courteous: dict[State, Follower] = {}
        self._first_work = budget.work
        self._depth: int | None = None

    @property
    def needs_close_look(self) -> bool:
        return True

    @property
    def is_rough_safe(self) -> bool:
        return self._after.is_rough_safe

    def is_known_safe(self, state: State) -> bool:
        follower, cost = self._quick.get(state, (state, math.inf))
        return cost < math.inf and self._after.is_known_safe(follower)

    def most_to_save(self, state: State) -> float:
        [(follower, cost)] = self._quickly([state])
        return cost / self._terms.work_weight + self._after.most_to_save(follower)

    def wants(self, state: State, facts: int) -> Floats:
        [(follower, _)] = self._quickly([state])
        own = self._known_task.coming.survey(state).wants * self._known_task.is_counted
        return own / self._terms.work_weight + self._after.wants(follower, facts)

    def learn_from_leads(self, costs: Mapping[State, float]) -> None:
        so_far: dict[State, float] = {}
        for before, follower in zip(costs.values(), self._quickly(list(costs)), strict=True):
            state, _ = follower
            so_far[state] = min(before + self._counted(follower), so_far.get(state, math.inf))
        self._after.learn_from_leads(so_far)
        self._revise()

    def final(self, costs: Sequence[float], states: Sequence[State]) -> list[Outlook]:
        """Each known task takes about the work of the decision so far, so in a large world few get errands."""
        if self._depth is None:
            spent = max(1, self._budget.work - self._first_work)
            self._depth = int(KNOWN_TASKS.work / (spent * len(states)))
        return self._with_errands(costs, states, self._depth)

    def _with_errands(self, costs: Sequence[float], states: Sequence[State], depth: int) -> list[Outlook]:
        """So many of the known tasks get errands."""
        self.rough(states)
        followers = self._courteously(states) if depth > 0 and self._known_task.is_counted else self._quickly(states)
        ends = [state for state, _ in followers]
        so_far = [cost + self._counted(follower) for cost, follower in zip(costs, followers, strict=True)]
        if isinstance(self._after, KnownForecast):
            outlooks = self._after._with_errands(so_far, ends, depth - 1)
        else:
            outlooks = self._after.final(so_far, ends)
        self._revise()
        return list(map(self._outlook, followers, outlooks))

    def _rough(self, states: Sequence[State]) -> list[Outlook]:
        followers = self._quickly(states)
        return list(map(self._outlook, followers, self._after.rough([state for state, _ in followers])))

    def _quickly(self, states: Sequence[State]) -> list[Follower]:
        new = [state for state in dict.fromkeys(states) if state not in self._quick]
        if new:
            self._anchor = new[0] if self._anchor is None else self._anchor
            found = self._known_task.coming.followers(new, zeros(1), self._anchor, self._budget)
            self._quick.update((state, follower) for state, [follower] in zip(new, found, strict=True))
        return [self._quick[state] for state in states]

    def _courteously(self, states: Sequence[State]) -> list[Follower]:
        for state in states:
            if state not in self._courteous:
                self._courteous[state] = self._step(state, self._known_task.task, self._after)
        return [self._courteous[state] for state in states]

    def _counted(self, follower: Follower) -> float:
        """A failure with no price is a risk, and no cost."""
        _, cost = follower
        if cost == math.inf:
            cost = self._known_task.failure_cost * self._terms.is_failure_priced
        return cost * self._known_task.is_counted / self._terms.work_weight

    def _outlook(self, follower: Follower, after: Outlook) -> Outlook:
        known = self._known_task
        cost = self._counted(follower)
        shares = [*after.shares, 0.0][: len(self.robots)]
        if known.is_counted:
            shares[self.robots.index(known.task.robot)] += cost
        fails = follower[1] == math.inf and known.is_counted and not self._terms.is_failure_priced
        return Outlook(after.risk + fails, after.later + cost, shares)
