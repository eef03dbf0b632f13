"""A robot's future cost: what its next task is expected to cost from a state."""

from collections.abc import Sequence
from math import fsum
from typing import NamedTuple, Protocol

from courteous.domains.ground.states import State
from courteous.domains.layout import Layout
from courteous.domains.scenario import Scenario
from courteous.planners.outcomes import Status
from courteous.planners.settings import SolverSettings
from courteous.planners.solving.solver import Solver, solvers_for


class Estimator(Protocol):
    """One robot's future cost in one layout, for a batch of states."""

    def __call__(self, states: Sequence[State]) -> Sequence[float]: ...


class Label(NamedTuple):
    """A future cost. It is exact if both counts are zero."""

    value: float
    unproven: int = 0  # tasks counted at the cost of a plan that may not be the cheapest
    timeouts: int = 0  # tasks with neither a plan nor a proof that there is none


class Lookahead:
    """The estimator that solves all of the robot's tasks."""

    def __init__(self, layout: Layout, robot: str, solver: Solver, failure_cost: float) -> None:
        self._layout, self._robot, self._failure_cost = layout, robot, failure_cost
        self._weights = [task.weight for task in layout.tasks[robot]]
        self._total_weight = fsum(self._weights)
        self._measure = solver.cost_meter([task.goal for task in layout.tasks[robot]])
        self.inexact = 0
        """The `unproven` and `timeouts` of all labels so far."""

    def __call__(self, states: Sequence[State]) -> list[float]:
        return [self.label(state).value for state in states]

    def label(self, state: State) -> Label:
        if not self._weights:
            return Label(0.0)
        pairs = list(zip(self._weights, self._measure(self._layout.begin(self._robot, state)), strict=True))
        if len(costs := [weight * each.cost for weight, each in pairs if each.optimal]) == len(pairs):
            return Label(fsum(costs) / self._total_weight)

        solved = [(weight, outcome) for weight, outcome in pairs if outcome.solved]
        impossible = [weight for weight, outcome in pairs if outcome.status is Status.UNSOLVABLE]
        total, solved_weight = fsum(w * outcome.cost for w, outcome in solved), fsum(w for w, _ in solved)
        # A time-out says nothing about a task, so it counts as a typical one, never as an impossible one.
        unknown_weight = fsum(w for w, outcome in pairs if not outcome.solved and not outcome.proven)
        total += unknown_weight * (total / solved_weight if solved else 0.0)
        total += fsum(impossible) * self._failure_cost
        unproven = sum(not outcome.optimal for _, outcome in solved)
        timeouts = len(pairs) - len(solved) - len(impossible)
        self.inexact += unproven + timeouts
        return Label(total / self._total_weight, unproven, timeouts)


def failure_cost(scenario: Scenario, settings: SolverSettings) -> float:
    """The scenario's own figure, or else ten times the dearest task from its training layouts' starts."""
    if scenario.file.failure_cost is not None:
        return scenario.file.failure_cost
    dearest = 0.0
    for name in scenario.layout_names("training"):
        layout = Layout.named(scenario, name)
        for robot, solver in solvers_for(layout, settings).items():
            measure = solver.cost_meter([task.goal for task in layout.tasks[robot]])
            dearest = max([dearest, *(o.cost for o in measure(layout.begin(robot, layout.start)) if o.solved)])
    # A failure must cost something, even if every task starts out done.
    return 10 * (dearest or max((action.cost for action in layout.grounding.actions), default=0.0) or 1.0)
