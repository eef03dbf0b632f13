"""Chooses the plan for a task, or for an idle robot, by one rule with three settings."""

import math
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from courteous.domains.ground.states import Condition, State
from courteous.domains.layout import Layout, Task
from courteous.planners.choice.candidates import Candidate, Delay, Pool
from courteous.planners.choice.errands import Errands
from courteous.planners.choice.future import Estimator, Lookahead
from courteous.planners.choice.sampling import FocusedSampler
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.settings import Planner, SamplingSettings, SolverSettings
from courteous.planners.solving.solver import solvers_for

Sampler = Callable[[Pool], None]
EstimatorSource = Callable[[Layout, str], Estimator]
"""Gives a robot's estimator for a layout."""


class Policy(NamedTuple):
    planner: Planner
    team: tuple[str, ...]
    horizon: float = 1.0
    sampling: SamplingSettings | Sampler = SamplingSettings()

    def for_idle(self, weight: float) -> "Policy":
        """For work whose cost counts only `weight` times."""
        return self._replace(horizon=self.horizon / weight)


class Decision(NamedTuple):
    status: Status
    candidates: tuple[Candidate, ...] = ()  # best first; none unless solved
    myopic: Candidate | None = None

    @property
    def chosen(self) -> Candidate:
        return self.candidates[0]

    @property
    def outcome(self) -> Outcome:
        return Outcome.of(self.chosen.plan, self.chosen.optimal) if self.candidates else Outcome(self.status)

    @property
    def extra(self) -> float:
        """What the chosen plan costs beyond the myopic one."""
        return float(f"{self.chosen.cost - self.myopic.cost:.12g}") if self.myopic else 0.0


class Chooser:
    """Everything that is worth keeping between decisions in one layout."""

    def __init__(
        self,
        layout: Layout,
        failure_cost: float,
        solver: SolverSettings = SolverSettings(),
        estimators: EstimatorSource | None = None,
    ) -> None:
        """Future costs come from lookahead unless `estimators` are given."""
        self.layout, self.failure_cost = layout, failure_cost
        self.solvers = solvers_for(layout, solver)
        self.lookaheads: Mapping[str, Lookahead] = {
            robot: Lookahead(layout, robot, self.solvers[robot], failure_cost) for robot in layout.robots
        }
        self.estimator: Callable[[str], Estimator] = cache(
            lambda robot: estimators(layout, robot) if estimators else self.lookaheads[robot]
        )
        self._errands = lru_cache(4)(lambda groups: Errands(layout, groups))

    @property
    def inexact(self) -> int:
        """The unproven plans and time-outs within all that lookahead has answered."""
        return sum(lookahead.inexact for lookahead in self.lookaheads.values())

    def errands(self, robot: str, state: State) -> Errands:
        return self._errands(tuple(self.solvers[robot].mutex_groups(state)))

    def choose(
        self, state: State, task: Task, policy: Policy, budget: float = math.inf, delay: Delay | None = None
    ) -> Decision:
        """`state` is the world as the last task left it. No plan that costs more than `budget` is chosen."""
        start, solver = self.layout.begin(task.robot, state), self.solvers[task.robot]
        estimators = {robot: self.estimator(robot) for robot in policy.planner.counts(task.robot, policy.team)}
        pool = Pool(self.layout, solver, task, start, estimators, policy.horizon, budget, delay)
        outcome = solver.solve(start, task.goal)
        if not (myopic := pool.add(outcome, task.goal, Condition())):
            return Decision(Status.GAVE_UP if outcome.solved else outcome.status)
        if estimators and policy.horizon > 0:
            sampler = policy.sampling
            if isinstance(sampler, SamplingSettings):
                sampler = FocusedSampler(self.errands(task.robot, start), sampler)
            sampler(pool)
        return Decision(Status.SOLVED, tuple(pool.ranked()), myopic)

    def prepare(self, state: State, robot: str, policy: Policy, budget: float) -> Decision:
        """Errands for a robot with no task, which together cost at most `budget`."""
        return self.choose(state, self.layout.idle(robot), policy, budget)

    def future(self, state: State, team: tuple[str, ...]) -> dict[str, float]:
        return {robot: self.estimator(robot)([state])[0] for robot in team}
