"""Plans for a durative problem with no scenario. Under the metric `total-time`, the plan that ends first is the best.

The cheapest plan in turns comes first, with its independent actions overlapped. The goal is shared out only if that
plan misses a window, or several robots might end sooner. So most problems never load the scheduler.
"""

from contextlib import suppress

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import State
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.scheduling.agents import find_agents
from courteous.planners.scheduling.config import SHARING
from courteous.planners.scheduling.critical_path import critical_path
from courteous.planners.scheduling.read_write_sets import ReadWriteSets
from courteous.planners.scheduling.timed import TimedOutcome, TimedPlan
from courteous.planners.scheduling.windows import Windows
from courteous.planners.search.bare import solve_bare
from courteous.planners.search.classical import GroundTask
from courteous.planners.settings import SolverSettings
from courteous.system.errors import GroundingLimitError
from courteous.system.loading import LoadingTimeoutError, bounded, free_of_limits


def solve_timed(task: GroundTask, settings: SolverSettings, budget: Budget) -> TimedOutcome:
    grounding = task.grounding
    problem = grounding.problem
    task = task._replace(goal=Windows(grounding, ReadWriteSets(grounding)).settled(task.goal))
    agents = find_agents(grounding) if problem.minimises_makespan or problem.events else []
    teams = [agents] if len(agents) > 1 else []
    if problem.events:
        teams.append([])

    with budget.aside(SHARING.time_in_turns if teams else 1) as own:
        in_turns = solve_bare(task, settings, own)
    if in_turns.reason and in_turns.status is not Status.TIMEOUT:
        return TimedOutcome(in_turns)
    best = judged(_fitted(grounding, in_turns), grounding, task.start, budget)

    for team in teams:
        if best.outcome.optimal or (best.times and not problem.minimises_makespan):
            break
        best = best.or_sooner(_shared(grounding, team, settings, budget))
        if best.times:
            break
    if teams and not best.times and not in_turns.solved and budget.seconds:
        best = best.or_sooner(_fitted(grounding, solve_bare(task, settings, budget)))
    return judged(best, grounding, task.start, budget)


def judged(found: TimedOutcome, grounding: Grounding, start: State, budget: Budget) -> TimedOutcome:
    """A proof that the sum of the durations is the least is no proof for a metric that has `total-time` in it."""
    problem = grounding.problem
    if not found.times or not problem.counts_makespan:
        return found
    if not problem.minimises_makespan:
        return found._replace(outcome=found.outcome._replace(optimal=False))
    bound = _bound(grounding, start, budget) if found.bound is None else found.bound
    is_optimal = found.times.ends_by(bound or 0.0)
    return found._replace(outcome=found.outcome._replace(optimal=is_optimal), bound=bound)


def _bound(grounding: Grounding, start: State, budget: Budget) -> float | None:
    """It grounds the problem again, so there may be no time or room for it."""
    with suppress(LoadingTimeoutError, GroundingLimitError), bounded(budget.deadline):
        return critical_path(grounding, start, grounding.problem.goal)
    return None


def _fitted(grounding: Grounding, outcome: Outcome) -> TimedOutcome:
    """With its times, and without its events."""
    if not outcome.solved:
        return TimedOutcome(outcome)
    times = TimedPlan.of(grounding, outcome.plan)
    if times.misses_a_window:
        return TimedOutcome(Outcome(Status.GAVE_UP, reason="the cheapest plan misses the window of a timed literal"))
    return TimedOutcome(outcome._replace(plan=times.plan), times)


def _shared(grounding: Grounding, agents: list[str], settings: SolverSettings, budget: Budget) -> TimedOutcome:
    with budget.loading(), free_of_limits:
        from courteous.planners.scheduling.sharing import shared_among_agents
    try:
        return shared_among_agents(grounding, agents, settings, budget)
    except LoadingTimeoutError as error:
        return TimedOutcome(Outcome(Status.TIMEOUT, reason=str(error)))
