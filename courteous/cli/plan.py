"""`courteous plan`: one task. Without a scenario it starts quickly, so the rest is imported only when needed."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import tell, tell_notes
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import plain_number
from courteous.domains.grounding.writer import spell_plan
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source
from courteous.planners.budget import Budget, Trace
from courteous.planners.outcomes import Outcome, Status, UnsolvedError
from courteous.planners.scheduling.timed import TimedPlan
from courteous.planners.search.bare import bare_task, solve_bare
from courteous.planners.settings import Planner, PlanningSettings
from courteous.system.loading import LoadingTimeoutError, free_of_limits


@click.command()
@click.argument("domain_path", metavar="DOMAIN", type=options.FILE)
@click.argument("problem_path", metavar="PROBLEM", type=options.FILE)
@click.option("--scenario", "scenario_name", help="The robots and their future tasks: a file, or a bundled world.")
@click.option("--robot", help="Whose task this is.")
@click.option("--goal", help="A PDDL formula to use in place of PROBLEM's goal.")
@click.option("--planner", type=options.choice(Planner), help="[default: courteous with a scenario, else myopic]")
@options.planning
@options.upcoming
@options.now
@click.option("--export", type=options.FOLDER, help="Write each candidate there, as a PDDL problem with its plan.")
@options.as_json
@options.verbose
def plan(
    domain_path: Path,
    problem_path: Path,
    scenario_name: str | None,
    robot: str | None,
    goal: str | None,
    planner: str | None,
    planning: PlanningSettings,
    upcoming: Path | None,
    now: str | None,
    export: Path | None,
    as_json: bool,
    trace: Trace | None,
) -> None:
    """Plan one task, from the state in PROBLEM to its goal.

    With a scenario, the plan has the least cost now plus future cost for the team, and standard error says why.
    Without one, it is the cheapest plan.

    \b
    Example:
      courteous plan mine/domain.pddl mine/layouts/test-01.pddl \\
        --scenario restaurant --robot cleaner --goal "(not (dirty mug1))"
    """
    bare_settings = PlanningSettings(sampling=planning.sampling, solver=planning.solver)
    needs_scenario = robot or export or upcoming or now or planning != bare_settings
    if not scenario_name and (needs_scenario or planner not in (None, Planner.MYOPIC)):
        raise click.UsageError("these options are about future tasks, so they need --scenario")
    budget = Budget(planning.solver.time_limit, trace)
    with answering_timeouts(as_json), budget.loading():
        domain = Source.read(domain_path)
        problem = read_problem(domain, Source.read(problem_path), Source("--goal", goal) if goal is not None else None)
        tell_notes(problem.notes)
        if scenario_name:
            with free_of_limits:
                from courteous.cli.decisions import Situation
            situation = Situation(scenario_name, domain, problem, robot, planning)
            task = situation.layout.tasks.for_goal(situation.robot, problem.goal)
        else:
            bare = bare_task(problem)
            tell_notes(bare.grounding.notes)
    if not scenario_name:
        outcome = solve_bare(bare, planning.solver, budget)
        show_result(bare.grounding, outcome, {}, int(outcome.solved), budget, as_json)
        return

    policy = situation.policy(Planner(planner or Planner.COURTEOUS), upcoming, now)
    decision = situation.chooser.choose(situation.layout.start, task, policy, budget)
    future = situation.explain(decision, policy, budget)
    if export:
        situation.export(decision, task, export)
    show_result(situation.layout.grounding, decision.outcome, future, len(decision.candidates), budget, as_json)


def show_result(
    grounding: Grounding,
    outcome: Outcome,
    future: Mapping[str, float | None],
    candidates: int,
    budget: Budget,
    as_json: bool,
) -> None:
    timed = TimedPlan.of(grounding, outcome.plan) if grounding.problem.is_durative and outcome.solved else None
    if as_json:
        click.echo(
            json.dumps(_record(outcome, future, candidates, budget.is_cut_short) | (timed.record if timed else {}))
        )
    elif timed:
        # ROSPlan and PlanSys2 look for these lines of POPF's.
        click.echo(f";;;; Solution Found\n; Cost: {outcome.cost:.10g}\n; Makespan: {timed.makespan:.3f}")
        click.echo(f"; Time {budget.elapsed:.2f}\n{timed}", nl=False)
    elif outcome.solved:
        click.echo(spell_plan(outcome.plan), nl=False)
    if not outcome.solved:
        raise UnsolvedError(outcome.status, "this task", outcome.reason)
    if not outcome.optimal:
        tell("note: unproven; the search ended before it could rule out a cheaper plan")


@contextmanager
def answering_timeouts(as_json: bool) -> Iterator[None]:
    """A program that asked for JSON gets it even if the time runs out before the search begins."""
    try:
        yield
    except LoadingTimeoutError as error:
        if as_json:
            click.echo(json.dumps(_record(Outcome(Status.TIMEOUT, reason=str(error)), {}, 0, is_cut_short=True)))
        raise


def _record(
    outcome: Outcome, future: Mapping[str, float | None], candidates: int, is_cut_short: bool
) -> dict[str, object]:
    record: dict[str, object] = {
        "status": outcome.status,
        "plan": list(map(str, outcome.plan)),
        "cost": plain_number(outcome.cost) if outcome.solved else None,
        "optimal": outcome.optimal,
        "future": {robot: None if value is None else plain_number(value) for robot, value in future.items()},
        "candidates": candidates,
        "cut_short": is_cut_short,
    }
    return record | ({"reason": outcome.reason} if outcome.reason else {})
