"""What a solver is asked, and what it answers. Running out of budget is a status, not an error."""

import math
from enum import StrEnum
from typing import NamedTuple, Protocol

from courteous.domains.grounding.states import Action, Goal, Plan, State, Strata, plan_cost
from courteous.planners.budget import Budget, Effort
from courteous.system.errors import CourteousError, ExitCode


class Status(StrEnum):
    SOLVED = "solved"
    UNSOLVABLE = "unsolvable"  # proven
    TIMEOUT = "timeout"
    MEMORY = "memory"
    GAVE_UP = "gave-up"


class UnsolvedError(CourteousError):
    """For callers that cannot go on without a plan."""

    def __init__(self, status: Status, what: str, reason: str | None = None) -> None:
        super().__init__(status, what, reason)
        self.code, usual = _FAILURES[status]
        self.status = status
        self.reason = reason
        self._what = what
        self._why = f"{usual}: {reason}" if reason and status is Status.UNSOLVABLE else reason or usual

    def __str__(self) -> str:
        return f"no plan for {self._what}: {self._why}"


_FAILURES = {
    Status.UNSOLVABLE: (ExitCode.UNSOLVABLE, "it is proven that there is none"),
    Status.TIMEOUT: (ExitCode.TIME, "the search ran out of time"),
    Status.MEMORY: (ExitCode.MEMORY, "the search ran out of memory"),
    Status.GAVE_UP: (ExitCode.GAVE_UP, "the search gave up"),
}


def is_below(cost: float, other: float) -> bool:
    """By more than the rounding of a sum."""
    return cost < other * (1 - 1e-12)


class Outcome(NamedTuple):
    status: Status
    plan: Plan = ()
    cost: float = math.inf
    optimal: bool = False
    reason: str | None = None  # why there is no plan, for the user

    @classmethod
    def of(cls, plan: Plan, optimal: bool) -> "Outcome":
        return cls(Status.SOLVED, plan, plan_cost(plan), optimal)

    @property
    def solved(self) -> bool:
        return self.status is Status.SOLVED

    @property
    def proven(self) -> bool:
        return self.optimal or self.status is Status.UNSOLVABLE

    @property
    def why(self) -> str:
        """There is no plan."""
        return self.reason or _FAILURES[self.status][1]

    def improved_by(self, other: "Outcome") -> "Outcome":
        """`other` is from a search for cheaper plans, so its proof that there are none makes this one optimal."""
        if other.status is Status.GAVE_UP and not self.solved:
            return self  # running out of time or memory says more
        if not self.solved or is_below(other.cost, self.cost):
            return other
        return self._replace(optimal=True) if other.proven else self

    def __str__(self) -> str:
        if not self.solved:
            return self.status
        return f"cost {self.cost:.10g}, {'optimal' if self.optimal else 'unproven'}"


class Query(NamedTuple):
    """One ground classical planning task."""

    actions: tuple[Action, ...]
    strata: Strata
    start: State
    goal: Goal
    groups: tuple[int, ...] = ()  # of atoms, at most one of which is true in any state that plans reach


class Engine(Protocol):
    """An outside planner. Its queries have one non-empty case, no axioms in the goal, and some actions."""

    def search(self, query: Query, effort: Effort, budget: Budget) -> Outcome: ...
