"""Plans for a problem's own start and goal, with no scenario. An easy classical one loads no compiled code."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.invariants.mutexes import Mutexes
from courteous.domains.pddl.model import Problem
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search.classical import GroundTask, solve_whole, verified
from courteous.planners.search.config import PORTFOLIO
from courteous.planners.search.reasons import explained
from courteous.planners.search.transforms.numeric_relaxation import has_numbers
from courteous.planners.settings import SolverSettings
from courteous.system.loading import LoadingTimeoutError, free_of_limits

if TYPE_CHECKING:
    from courteous.planners.search.solver import Solver


def bare_task(problem: Problem) -> GroundTask:
    grounding = Grounding(problem)
    groups = Mutexes(grounding).all
    groups = groups.take(np.flatnonzero(groups.counts(grounding.start) < 2))
    return GroundTask(grounding, grounding.actions, grounding.start, grounding.goal(problem.goal), groups.sets)


def solve_bare(task: GroundTask, settings: SolverSettings, budget: Budget) -> Outcome:
    """The plan has the grounding's own actions."""
    best = Outcome(Status.GAVE_UP)
    try:
        for better in _ever_better(task, settings, budget):
            best = better
    except LoadingTimeoutError as error:
        return best if best.solved else Outcome(Status.TIMEOUT, reason=str(error))
    return explained(best, task.grounding, task.actions, task.start, task.grounding.problem.goal)


def _ever_better(task: GroundTask, settings: SolverSettings, budget: Budget) -> Iterator[Outcome]:
    """The searches in process take longer to load than a small task takes outside, but are quicker after that."""
    grounding, actions, start, goal, _ = task
    is_numeric = has_numbers(actions, grounding.strata, goal)
    engine = settings.engine()
    is_auto = settings.name == "auto"
    is_large = is_auto and len(actions) > PORTFOLIO.few_actions
    is_small_and_classical = is_auto and not is_large and not is_numeric

    def outside(effort: Effort, best: Outcome) -> Outcome:
        if engine is None or best.proven or (is_large and is_numeric):
            return best
        found = solve_whole(task, engine, effort, budget, best.cost)
        return best.improved_by(verified(found, grounding, start, goal))

    solver = None
    best = Outcome(Status.GAVE_UP)
    if is_small_and_classical:
        best = outside(Effort.RANK, best)
        yield best
    if not best.proven and (is_small_and_classical or is_large or engine is None):
        solver = _in_process(grounding, settings, budget)
        best = best.improved_by(solver.solve(start, goal, Effort.IMPROVE, budget))
        yield best
    best = outside(Effort.PROVE, best)
    yield best
    if not best.proven and (is_numeric or solver):
        solver = solver or _in_process(grounding, settings, budget)
        yield solver.solve(start, goal, Effort.PROVE, budget, best)


def _in_process(grounding: Grounding, settings: SolverSettings, budget: Budget) -> "Solver":
    with budget.loading():
        with free_of_limits:
            from courteous.domains.scenarios.layout import Layout
            from courteous.planners.search.solver import Solver
            from courteous.planners.search.views import Analysis

        solver = Solver(Analysis(Layout.bare(grounding)), grounding.actions, settings, PORTFOLIO.bare_work_factor)
        solver.warm_up(grounding.start)
    return solver
