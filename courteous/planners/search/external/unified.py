"""Any one-shot engine that unified-planning knows, by its name there."""

import math
import threading
import warnings
from contextlib import chdir
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from unified_planning.engines import PlanGenerationResultStatus as Result
from unified_planning.environment import get_environment
from unified_planning.model import (
    Fluent,
    InstantaneousAction,
    MinimizeActionCosts,
    MinimizeSequentialPlanLength,
    Problem,
)

from courteous.domains.grounding.states import Condition, bits, union
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Query, Status
from courteous.planners.search.external.costs import cost_unit
from courteous.system.errors import CourteousError, InputError, UnsupportedError, suggestion

FAILURES = {
    Result.UNSOLVABLE_PROVEN: Status.UNSOLVABLE,
    Result.UNSOLVABLE_INCOMPLETELY: Status.GAVE_UP,
    Result.TIMEOUT: Status.TIMEOUT,
    Result.MEMOUT: Status.MEMORY,
}

_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class UnifiedPlanningEngine:
    name: str

    def __post_init__(self) -> None:
        known = get_environment().factory.engines
        if self.name not in known:
            hint = suggestion(self.name, ["auto", *known])
            raise InputError(f"unified-planning has no engine '{self.name}' installed{hint}")

    def search(self, query: Query, effort: Effort, budget: Budget) -> Outcome:
        if not budget.seconds:
            return Outcome(Status.TIMEOUT)
        if query.strata:
            raise UnsupportedError(f"'{self.name}' cannot be given derived predicates; use --solver auto")
        problem, is_exact = _problem(query)
        with get_environment().factory.engine(self.name)() as engine, warnings.catch_warnings():
            if not engine.supports(problem.kind) and len({action.cost for action in query.actions}) == 1:
                problem.clear_quality_metrics()
            if not engine.is_oneshot_planner() or not engine.supports(problem.kind):
                raise UnsupportedError(f"'{self.name}' cannot solve classical tasks like this one")
            warnings.simplefilter("ignore")  # engines without a time limit say so on every call
            # Some engines write files of fixed names where they run, and would read each other's.
            with _one_at_a_time, TemporaryDirectory() as folder, chdir(folder):
                result = engine.solve(problem, timeout=budget.seconds if budget.seconds < math.inf else None)
        if result.plan is not None:
            plan = tuple(query.actions[int(step.action.name[1:])] for step in result.plan.actions)
            return Outcome.of(plan, is_exact and result.status is Result.SOLVED_OPTIMALLY)
        if result.status not in FAILURES:
            raise CourteousError(f"the engine '{self.name}' failed with {result.status.name}")
        return Outcome(FAILURES[result.status])


def _problem(query: Query) -> tuple[Any, bool]:
    """The query with whole-number costs, which most engines need, and whether those are exact."""
    [goal] = query.goal.cases
    problem = Problem("query")
    expressions = get_environment().expression_manager
    atoms = goal.atoms | union(action.reads | action.writes for action in query.actions)
    fluents = {atom: Fluent(f"p{atom}") for atom in bits(atoms)}
    for atom, fluent in fluents.items():
        problem.add_fluent(fluent, default_initial_value=bool(query.start >> atom & 1))

    def formula(condition: Condition) -> Any:
        false = (expressions.Not(fluents[atom]) for atom in bits(condition.false))
        return expressions.And(*(fluents[atom] for atom in bits(condition.true)), *false)

    unit, is_exact = cost_unit(query, math.inf)
    costs = {}
    for index, action in enumerate(query.actions):
        converted = InstantaneousAction(f"a{index}")
        converted.add_precondition(formula(action.precondition))
        for condition, add, delete in action.effects:
            for atom in bits(add | delete):
                converted.add_effect(fluents[atom], bool(add >> atom & 1), formula(condition))
        problem.add_action(converted)
        costs[converted] = round(action.cost / unit)
    problem.add_goal(formula(goal))
    # With no metric, an optimal engine would not say that its plan is optimal.
    problem.add_quality_metric(
        MinimizeSequentialPlanLength() if set(costs.values()) == {1} else MinimizeActionCosts(costs)
    )
    return problem, is_exact
