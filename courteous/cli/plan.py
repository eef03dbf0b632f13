"""`courteous plan`: one task."""

import json
from pathlib import Path

import click

from courteous.api import plans
from courteous.api.plan_results import PlanResult
from courteous.cli import options
from courteous.cli.display import tell
from courteous.planners.budget import Trace
from courteous.planners.outcomes import UnsolvedError
from courteous.planners.settings import Planner, PlanningSettings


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
    Without one, it is the cheapest plan. Under the metric total-time, the goal is shared out so that it ends soon.

    \b
    Example:
      courteous plan mine/domain.pddl mine/layouts/test-01.pddl \\
        --scenario restaurant --robot cleaner --goal "(not (dirty mug1))"
    """
    bare_settings = PlanningSettings(sampling=planning.sampling, solver=planning.solver)
    needs_scenario = robot or export or upcoming or now or planning != bare_settings
    if not scenario_name and (needs_scenario or planner not in (None, Planner.MYOPIC)):
        raise click.UsageError("these options are about future tasks, so they need --scenario")
    result = plans.plan(
        domain_path,
        problem_path,
        scenario=scenario_name,
        robot=robot,
        goal=goal,
        planner=planner or Planner.COURTEOUS,
        upcoming=upcoming,
        now=now,
        export=export,
        trace=trace,
        **vars(planning),
    )
    show_result(result, as_json)


def show_result(result: PlanResult, as_json: bool) -> None:
    for line in result.explanation:
        tell(line)
    if result.cut_short and result.future:
        tell("note: the time limit cut the search short, and this is the best so far")
    if as_json:
        click.echo(json.dumps(result.record))
    elif result.solved:
        click.echo(result.text, nl=False)
    if not result.solved:
        raise UnsolvedError(result.status, "this task", result.reason)
    if result.optimal:
        return
    if result.times and "bound" in result.times:
        tell(f"note: unproven; a plan that ends sooner may exist, though none ends before {result.times['bound']:.6g}")
    else:
        tell("note: unproven; the search ended before it could rule out a better plan")
