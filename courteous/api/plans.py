"""Plans one task. Without a scenario it starts quickly, so the rest is imported only when needed."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from courteous.api.inputs import Formula, Pddl, texts_of
from courteous.api.notes import warn
from courteous.api.plan_results import PlanResult
from courteous.api.planning_options import PlanningOptions, planning_settings
from courteous.domains.pddl.events import with_events
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source
from courteous.planners.budget import Budget, Trace
from courteous.planners.scheduling.timed import TimedOutcome
from courteous.planners.scheduling.timed_tasks import solve_timed
from courteous.planners.search.bare import bare_task, solve_bare
from courteous.planners.settings import Planner, PlanningSettings, SolverSettings
from courteous.system.errors import UsageError
from courteous.system.loading import LoadingTimeoutError, free_of_limits

if TYPE_CHECKING:
    from courteous.api.own_planners import PlannerLike
    from courteous.api.scenarios import ScenarioLike
    from courteous.api.upcoming import Upcoming


def plan(
    domain: Pddl,
    problem: Pddl = None,
    *,
    scenario: "ScenarioLike | None" = None,
    robot: str | None = None,
    goal: Formula = None,
    planner: "PlannerLike | None" = None,
    upcoming: "str | Path | list[Upcoming] | None" = None,
    now: str | None = None,
    export: str | Path | None = None,
    trace: Trace | None = None,
    **planning: Unpack[PlanningOptions],
) -> PlanResult:
    """Does what `courteous plan` does. A task with no plan raises nothing: its result has a status."""
    settings = planning_settings(planning)
    is_about_the_future = settings != PlanningSettings(sampling=settings.sampling, solver=settings.solver)
    if not scenario and (robot or export or upcoming or now or is_about_the_future or planner not in (None, "myopic")):
        raise UsageError("these options are about future tasks, so they need --scenario")
    texts = texts_of(domain, problem)
    goal_source = None if goal is None else Source("--goal", str(goal))
    budget = Budget(settings.solver.time_limit, trace)
    try:
        if not scenario:
            with budget.loading():
                task = read_problem(texts.domain, texts.problem, goal_source)
                warn(task.notes)
            task = replace(task, bars_undefined=texts.bars_undefined)
            return PlanResult.of(solve_problem(task, settings.solver, budget), budget)

        with budget.loading():
            with free_of_limits:
                from courteous.api.situations import Situation
            situation = Situation(scenario, texts, goal_source, robot, settings)
        policy = situation.policy(planner or Planner.COURTEOUS, upcoming, now)
        return situation.plan(policy, budget, Path(export) if export else None)
    except LoadingTimeoutError as error:
        return PlanResult.out_of_time(error)


def solve_problem(problem: Problem, settings: SolverSettings, budget: Budget) -> TimedOutcome:
    """With no scenario."""
    with budget.loading():
        task = bare_task(with_events(problem))
    warn(task.grounding.notes)
    if problem.is_durative:
        return solve_timed(task, settings, budget)
    return TimedOutcome(solve_bare(task, settings, budget))
