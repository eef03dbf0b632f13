"""Plans one task. Without a scenario it starts quickly, so the rest is imported only when needed."""

from collections.abc import Iterable
from pathlib import Path

from courteous.api.notes import told
from courteous.api.plan_results import PlanResult
from courteous.domains.pddl.events import with_events
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source
from courteous.planners.budget import Budget, Trace
from courteous.planners.scheduling.timed import TimedOutcome
from courteous.planners.scheduling.timed_tasks import solve_timed
from courteous.planners.search.bare import bare_task, solve_bare
from courteous.planners.settings import Planner, PlanningSettings, SamplingSettings, SolverSettings
from courteous.system.loading import LoadingTimeoutError, free_of_limits


def plan(
    domain: str | Path,
    problem: str | Path,
    *,
    scenario: str | Path | None = None,
    robot: str | None = None,
    goal: str | None = None,
    planner: Planner | str = Planner.COURTEOUS,
    robots: Iterable[str] = (),
    estimators: str | Path | None = None,
    lookahead: bool = False,
    horizon: float | None = None,
    sampling: SamplingSettings = SamplingSettings(),
    solver: SolverSettings = SolverSettings(),
    upcoming: str | Path | None = None,
    now: str | None = None,
    export: str | Path | None = None,
    trace: Trace | None = None,
) -> PlanResult:
    """Plans one task, from the state in `problem` to its goal, as `courteous plan` does."""
    settings = PlanningSettings(
        tuple(robots), Path(estimators) if estimators else None, lookahead, horizon, sampling, solver
    )
    budget = Budget(solver.time_limit, trace)
    with told() as notes:
        try:
            with budget.loading():
                domain_source = Source.read(Path(domain))
                goal_source = None if goal is None else Source("--goal", goal)
                task = read_problem(domain_source, Source.read(Path(problem)), goal_source)
                notes += task.notes
                if scenario:
                    with free_of_limits:
                        from courteous.api.situations import Situation
                    situation = Situation(scenario, domain_source, task, robot, settings, notes)
            if not scenario:
                return PlanResult.of(solve_problem(task, solver, budget, notes), budget)
            policy = situation.policy(Planner.named(planner), Path(upcoming) if upcoming else None, now)
            return situation.plan(policy, budget, Path(export) if export else None)
        except LoadingTimeoutError as error:
            return PlanResult.out_of_time(error)


def solve_problem(problem: Problem, settings: SolverSettings, budget: Budget, notes: list[str]) -> TimedOutcome:
    """With no scenario."""
    with budget.loading():
        task = bare_task(with_events(problem))
    notes += task.grounding.notes
    if problem.is_durative:
        return solve_timed(task, settings, budget)
    return TimedOutcome(solve_bare(task, settings, budget))
