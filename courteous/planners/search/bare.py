"""Plans for a problem's own start and goal, with no scenario. A small classical one loads no compiled code."""

import math
from typing import TYPE_CHECKING

import numpy as np

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.mutexes import Mutexes
from courteous.domains.pddl.model import Problem
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search.classical import GroundTask, solve_whole, verified
from courteous.planners.search.reasons import explained
from courteous.planners.search.transforms.numeric_relaxation import has_numbers
from courteous.planners.settings import SolverSettings
from courteous.system.loading import bounded, free_of_limits

if TYPE_CHECKING:
    from courteous.planners.search.solver import Solver

_FEW_ACTIONS = 10_000  # to write more for an outside planner takes longer than to load the compiled searches
_PATIENCE = 1000  # one plan can afford far more work than each of a decision's many


def bare_task(problem: Problem) -> GroundTask:
    grounding = Grounding(problem)
    groups = Mutexes(grounding).all
    groups = groups.take(np.flatnonzero(groups.counts(grounding.start) < 2))
    return GroundTask(grounding, grounding.actions, grounding.start, grounding.goal(problem.goal), groups.sets)


def solve_bare(task: GroundTask, settings: SolverSettings, budget: Budget) -> Outcome:
    """The plan has the grounding's own actions."""
    grounding = task.grounding
    start = task.start
    is_numeric = has_numbers(grounding.actions, grounding.strata, task.goal)
    is_large = len(grounding.actions) > _FEW_ACTIONS and settings.name == "auto"

    solver = None
    outcome = Outcome(Status.GAVE_UP)
    if is_large:
        solver = _in_process(grounding, settings, budget)
        outcome = solver.solve(start, task.goal, Effort.IMPROVE, budget)
    if not outcome.proven and not (is_large and is_numeric):
        found = solve_whole(task, settings.engine(), Effort.PROVE, budget, outcome.cost)
        outcome = outcome.improved_by(verified(found, grounding, start, task.goal))
    if not outcome.proven and (is_numeric or is_large):
        solver = solver or _in_process(grounding, settings, budget)
        outcome = solver.solve(start, task.goal, Effort.PROVE, budget, outcome)
    return explained(outcome, grounding, grounding.actions, start, grounding.problem.goal)


def _in_process(grounding: Grounding, settings: SolverSettings, budget: Budget) -> "Solver":
    with budget.loading():
        with free_of_limits:
            from courteous.domains.scenarios.layout import Layout
            from courteous.planners.search.solver import Solver
            from courteous.planners.search.views import Analysis

        # Once grounding is done there may be a plan to return, so the deadline no longer raises.
        with bounded(math.inf):
            solver = Solver(Analysis(Layout.bare(grounding)), grounding.actions, settings, _PATIENCE)
            solver.warm_up(grounding.start)
    return solver
