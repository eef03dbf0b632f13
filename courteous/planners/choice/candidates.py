"""The plans found for one task, each ending in a different state, and the rule that ranks them."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from courteous.domains.ground.states import Condition, Goal, Plan, State
from courteous.domains.layout import Layout, Task
from courteous.planners.choice.future import Estimator
from courteous.planners.outcomes import Effort, Outcome
from courteous.planners.solving.solver import Solver

Delay = Callable[[Plan], float]
"""What it is worth, in cost, that a plan keeps robots waiting while others are at work."""


class Candidate(NamedTuple):
    plan: Plan
    cost: float
    optimal: bool  # proven to be the cheapest way to meet `goal`
    goal: Goal  # the task's goal, or one case of it, with the errands
    errands: Condition
    end: State  # where the plan ends
    state: State  # what the next task finds


class Pool:
    """Ranks candidates by cost now + horizon x the sum of the estimators' future costs.

    A sampler is a function that fills a pool, which it gets with the myopic plan already in it.
    """

    def __init__(
        self,
        layout: Layout,
        solver: Solver,
        task: Task,
        start: State,
        estimators: Mapping[str, Estimator],
        horizon: float,
        budget: float = math.inf,
        delay: Delay | None = None,
    ) -> None:
        """No candidate may cost more than `budget`. A plan's `delay` is added to its total."""
        self.layout, self.solver, self.task, self.start, self.budget = layout, solver, task, start, budget
        self._estimators, self._horizon = estimators, horizon
        self._delay = cache(delay) if delay else lambda _: 0.0
        self._by_state: dict[State, Candidate] = {}
        self._later: dict[State, float] = {}
        self.solves = 0

    def solve(self, goal: Goal, errands: Condition, effort: Effort = Effort.QUICK) -> Candidate | None:
        """Plan for `goal`, which must imply the task's, jointly with the errands in it."""
        self.solves += 1
        return self.add(self.solver.solve(self.start, goal, effort), goal, errands)

    def append(self, base: Candidate, goal: Goal, errands: Condition) -> Candidate | None:
        """The same, with the errands run after `base`'s plan: dearer, but far easier to find."""
        self.solves += 1
        rest = self.solver.solve(base.end, goal, Effort.QUICK)
        return self.add(Outcome.of(base.plan + rest.plan, False) if rest.solved else rest, goal, errands)

    def add(self, outcome: Outcome, goal: Goal, errands: Condition) -> Candidate | None:
        if not outcome.solved or outcome.cost > self.budget:
            return None
        end = self.layout.grounding.replay(self.start, outcome.plan)
        state = self.layout.finish(self.task, end)
        candidate = Candidate(outcome.plan, outcome.cost, outcome.optimal, goal, errands, end, state)
        known = self._by_state.get(state)
        if not known or (candidate.cost, not candidate.optimal) < (known.cost, not known.optimal):
            self._by_state[state] = candidate
        return candidate

    def narrowed(self, candidate: Candidate) -> Goal:
        """The case of its goal that a candidate meets. Holding to it keeps each further search to one case."""
        goal = candidate.goal
        met = [case for case in goal.cases if not case.unmet(candidate.end)]
        return Goal((met[0],)) if met and not goal.axioms and not self.layout.grounding.strata else goal

    def later(self, states: Sequence[State]) -> list[float]:
        """The weighted future cost of each state. Ask for many at once: estimators work in batches."""
        if new := [state for state in dict.fromkeys(states) if state not in self._later]:
            columns = [estimator(new) for estimator in self._estimators.values()]
            for state, *values in zip(new, *columns, strict=True):
                self._later[state] = self._horizon * math.fsum(values)
        return [self._later[state] for state in states]

    def ranked(self, candidates: Sequence[Candidate] | None = None) -> list[Candidate]:
        """Best first. Of equal totals, the one that costs less now wins, and then the one found first."""
        among = list(self._by_state.values()) if candidates is None else candidates
        totals = (
            c.cost + self._delay(c.plan) + later
            for c, later in zip(among, self.later([c.state for c in among]), strict=True)
        )
        order = sorted((float(f"{total:.12g}"), among[n].cost, n) for n, total in enumerate(totals))
        return [among[number] for *_, number in order]
