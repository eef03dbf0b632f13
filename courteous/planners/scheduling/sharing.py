"""Shares one goal out among robots, so that it is reached soon. Each of its conjuncts is a job for the scheduler."""

from collections.abc import Sequence

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Condition
from courteous.domains.grounding.writer import spell_formula
from courteous.domains.pddl.model import instances
from courteous.domains.scenarios.jobs import Job
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Outcome, Status, UnsolvedError
from courteous.planners.scheduling.read_write_sets import ReadWriteSets
from courteous.planners.scheduling.scheduler import Scheduler
from courteous.planners.scheduling.team_schedule import TeamSchedule
from courteous.planners.scheduling.timed import TimedOutcome, TimedPlan, as_option
from courteous.planners.scheduling.workload import Workload
from courteous.planners.search.reasons import explained
from courteous.planners.settings import Planner, SolverSettings
from courteous.planners.termination import Termination


def shared_out(
    chooser: Chooser, robots: Sequence[str], policy: Policy, settings: SolverSettings, budget: Budget
) -> TimedOutcome:
    """For the start and the goal of the chooser's problem. The plan is never proven to be the best."""
    layout = chooser.layout
    grounding = layout.grounding
    absent = frozenset(layout.robots).difference(robots)
    workload = Workload.of(_jobs(layout, robots))._replace(
        is_ordered=False, holds_robots=not layout.problem.is_durative, absent=absent
    )
    try:
        team = Scheduler(chooser, workload, layout.start, policy, settings).schedule(Termination.CONTINUE, budget)
    except UnsolvedError as error:
        return TimedOutcome(Outcome(error.status, reason=error.reason))
    if team.faults:
        job, fault = next(iter(team.faults.items()))
        status = Status.TIMEOUT if budget.is_cut_short else Status.GAVE_UP
        return TimedOutcome(Outcome(status, reason=f"{workload.task(job).goal_text} {fault}"))
    if team.undone:
        actions = layout.fleet.actions_of(layout.fleet.members if layout.fleet.shares_work else robots)
        return TimedOutcome(explained(Outcome(Status.UNSOLVABLE), grounding, actions, team.start, layout.problem.goal))
    if not layout.problem.is_durative:
        return TimedOutcome(Outcome.of(team.plan, optimal=False), end=team.end)
    times = _timed(team)
    return TimedOutcome(Outcome.of(times.plan, optimal=False), times, end=team.end)


def shared_among_agents(
    grounding: Grounding, agents: Sequence[str], settings: SolverSettings, budget: Budget
) -> TimedOutcome:
    """The same with no scenario. With no agents, only the order of the conjuncts is left to choose."""
    with budget.loading():
        chooser = Chooser(Layout.bare(grounding, agents), failure_cost=0.0, solver=settings)
        chooser.prepare_views(grounding.start, team=())
    return shared_out(chooser, chooser.layout.robots, Policy(Planner.MYOPIC, ()), settings, budget)


def _jobs(layout: Layout, robots: Sequence[str]) -> list[Job]:
    problem = layout.problem
    parts = dict.fromkeys(instances(problem.goal, problem.vocabulary))
    open_parts = [part for part in parts if Condition() not in layout.grounding.goal(part).cases]
    return [
        {robot: layout.tasks.for_goal(robot, part)._replace(goal_text=spell_formula(part)) for robot in robots}
        for part in open_parts or [problem.goal]
    ]


def _timed(team: TeamSchedule) -> TimedPlan:
    """Without the options that close tasks, which are no actions and would only take time."""
    read_write_sets = ReadWriteSets(team.layout.grounding)
    options = (slot.option for slot in sorted(team.schedule.slots, key=lambda slot: slot.start))
    return TimedPlan.placed(
        [as_option(read_write_sets, action, each.window) for each in options for action in each.plan]
    )
