"""Plans for a problem's own start and goal, with no scenario. A classical one loads no compiled code."""

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.pddl.model import Problem
from courteous.planners.budget import Budget, Effort, now
from courteous.planners.outcomes import Outcome
from courteous.planners.search.classical import solve_problem, verified
from courteous.planners.search.reasons import explained
from courteous.planners.search.transforms.numeric_relaxation import reads_registers
from courteous.planners.settings import SolverSettings

_MOST_VALUES = 150  # of a finite variable. One search by Fast Downward can afford far more than a decision's many
_PATIENCE = 1000


def solve_bare(problem: Problem, settings: SolverSettings, budget: Budget) -> tuple[Grounding, Outcome]:
    """The plan has that grounding's actions."""
    began = now()
    grounding = Grounding(problem, most_values=_MOST_VALUES)
    budget.leave_out(began)
    outcome = solve_problem(grounding, settings.engine(), budget)
    if not outcome.proven and reads_registers(grounding.actions, grounding.strata, grounding.goal(problem.goal)):
        grounding, outcome = _search(problem, outcome, settings, budget)
    return grounding, explained(outcome, grounding, grounding.actions, grounding.start, problem.goal)


def _search(problem: Problem, known: Outcome, settings: SolverSettings, budget: Budget) -> tuple[Grounding, Outcome]:
    began = now()
    from courteous.domains.scenarios.layout import Layout
    from courteous.planners.search.solver import Solver
    from courteous.planners.search.transforms.subjects import Subjects

    layout = Layout.bare(problem)
    grounding, start, goal = layout.grounding, layout.start, layout.grounding.goal(problem.goal)
    solver = Solver(layout, grounding.actions, Subjects(layout), settings, _PATIENCE)
    solver.warm_up(start)
    budget.leave_out(began)
    return grounding, solver.solve(start, goal, Effort.PROVE, budget, verified(known, grounding, start, goal))
