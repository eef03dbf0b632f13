"""The plans found for one task, each ending in a different state, and the rule that ranks them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, Goal, Plan, State, union
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.forecasts import Forecast, Outlook
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome
from courteous.planners.search.solver import Solver


class Traffic(NamedTuple):
    """What others are doing meanwhile."""

    delay: Callable[[Plan], float]  # what it is worth, in cost, that a plan keeps robots waiting. It adds to its total
    busy: int = 0  # the atoms that they will read or write


class Fence(NamedTuple):
    """What errands must leave as the task's own plan does."""

    goals: Sequence[Goal] = ()  # of earlier tasks, as far as that plan leaves them true
    atoms: int = 0
    subjects: frozenset[str] = frozenset()  # that no errand is run for


class Candidate(NamedTuple):
    plan: Plan
    cost: float
    optimal: bool  # proven to be the cheapest way to meet `goal`
    goal: Goal  # the task's goal, or one case of it, with the errands
    errands: Condition
    end: State  # where the plan ends
    state: State  # what the next task finds
    delay: float
    parent: "Candidate | None" = None  # the one to which its last errand was added

    @property
    def outcome(self) -> Outcome:
        return Outcome.of(self.plan, self.optimal)


def total(cost: float, outlook: Outlook) -> tuple[float, float]:
    """What the rule minimises, less the noise of sums."""
    return outlook.risk, float(f"{cost + outlook.later:.12g}")


def ranked(candidates: Sequence[Candidate], outlooks: Sequence[Outlook]) -> list[Candidate]:
    """Best first. Of equal totals, the one that costs less now wins, and then the one found first."""
    totals = [total(each.cost + each.delay, outlook) for each, outlook in zip(candidates, outlooks, strict=True)]
    order = sorted(range(len(candidates)), key=lambda number: (totals[number], candidates[number].cost))
    return [candidates[number] for number in order]


def _writes(plan: Plan) -> int:
    return union(action.writes for action in plan)


@dataclass
class Pool:
    """Ranks candidates by cost now plus the value of the state that they leave.

    A sampler is a function that fills a pool, which it gets with the myopic plan already in it.
    """

    layout: Layout
    solver: Solver
    task: Task
    start: State
    forecast: Forecast
    budget: Budget
    ceiling: float = math.inf  # no candidate may cost more
    traffic: Traffic | None = None
    fence: Fence = field(default_factory=Fence)
    final_outlooks: Mapping[State, Outlook] = field(default_factory=dict)  # of the latest ranking of finalists
    _by_state: dict[State, Candidate] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._by_state)

    @property
    def first(self) -> Candidate:
        """The myopic one."""
        return next(iter(self._by_state.values()))

    def emptied(self) -> "Pool":
        """For the same decision, with no candidates."""
        return replace(self, _by_state={})

    def solve(self, goal: Goal, errands: Condition, parent: Candidate | None = None) -> Candidate | None:
        """Plan for `goal`, which must imply the task's, jointly with the errands in it. A `parent` meets it."""
        outcome = self.solver.solve(self.start, goal, Effort.IMPROVE, self.budget, parent and parent.outcome)
        return self.add(outcome, goal, errands, parent)

    def add(
        self, outcome: Outcome, goal: Goal, errands: Condition, parent: Candidate | None = None
    ) -> Candidate | None:
        """`outcome` must have the grounding's own actions. One with a `parent` must keep within the fence."""
        if not outcome.solved or outcome.cost > self.ceiling:
            return None
        end = self.layout.grounding.replay(self.start, outcome.plan)
        if parent and not self.allows(parent, end, outcome.plan):
            return None
        state = self.layout.dynamics.finish(self.task, end)
        delay = self.traffic.delay(outcome.plan) if self.traffic else 0.0
        candidate = Candidate(outcome.plan, outcome.cost, outcome.optimal, goal, errands, end, state, delay, parent)
        known = self._by_state.get(state)
        if not known or (candidate.cost + delay, not candidate.optimal) < (known.cost + known.delay, not known.optimal):
            self._by_state[state] = candidate
        return candidate

    def allows(self, base: Candidate, end: State, plan: Plan = ()) -> bool:
        """Whether a plan that ends so may take the place of `base`, for courtesy's sake."""
        goals, atoms, _ = self.fence
        if atoms and (base.end ^ end | _writes(plan) & ~_writes(base.plan)) & atoms:
            return False
        meets = self.layout.grounding.meets
        return all(meets(goal, end) or not meets(goal, base.end) for goal in goals)

    def total(self, candidate: Candidate | None) -> tuple[float, float]:
        """By its rough outlook. Having no plan is worse than any."""
        if candidate is None:
            return math.inf, math.inf
        return total(candidate.cost + candidate.delay, self.forecast.rough([candidate.state])[0])

    def best_for(self, state: State) -> Candidate:
        """The cheapest that leaves this state."""
        return self._by_state[state]

    def ranked(self) -> list[Candidate]:
        """By their rough outlooks."""
        self.forecast.rough(list(self._by_state))
        return self.scored()

    def scored(self) -> list[Candidate]:
        """The same for those whose outlooks are known, which takes no time."""
        known = [each for state, each in self._by_state.items() if state in self.forecast.known]
        return ranked(known, [self.forecast.known[each.state] for each in known])
