"""`courteous plan`: one task."""

import json
from pathlib import Path
from typing import Any

import click

from courteous.api import plans
from courteous.api.plan_results import PlanResult
from courteous.cli import options
from courteous.cli.display import tell
from courteous.planners.outcomes import UnsolvedError
from courteous.planners.settings import Planner, PlanningSettings

plan_arguments = options.together(
    click.argument("domain", type=options.FILE),
    click.argument("problem", type=options.FILE),
    click.option("--scenario", help="The robots and their future tasks: a file, or a bundled world."),
    click.option("--robot", help="Whose task this is.  [default: the best one's, or it is shared out]"),
    click.option("--goal", help="A PDDL formula to use in place of PROBLEM's goal."),
    click.option("--planner", type=options.choice(Planner), help="[default: courteous with a scenario, else myopic]"),
    options.planning,
    options.upcoming,
    options.now,
    click.option("--export", type=options.FOLDER, help="Write each candidate there, as a PDDL problem with its plan."),
    options.verbose,
)


@click.command()
@plan_arguments
@options.as_json
def plan(domain: Path, problem: Path, planning: PlanningSettings, as_json: bool, **options: Any) -> None:
    """Plan one task, from the state in PROBLEM to its goal.

    With a scenario, the plan has the least cost now plus future cost for the team, and standard error says why.
    Without one, it is the cheapest plan. Under the metric total-time, the goal is shared out so that it ends soon.

    \b
    Example:
      courteous plan mine/domain.pddl mine/layouts/test-01.pddl \\
        --scenario restaurant --robot cleaner --goal "(not (dirty mug1))"
    """
    show_result(plans.plan(domain, problem, **options, **vars(planning)), as_json)


def show_result(result: PlanResult, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(result.record))
    elif result.solved:
        click.echo(result, nl=False)
    tell_remarks(result)


def tell_remarks(result: PlanResult) -> None:
    """It raises if there is no plan."""
    if not result.solved:
        raise UnsolvedError(result.status, "this task", result.reason)
    for line in result.explanation:
        tell(line)
    if result.cut_short and result.future:
        tell("note: the time limit cut the search short, and this is the best so far")
    if result.optimal:
        return
    if result.bound is None:
        tell("note: unproven; the search ended before it could rule out a better plan")
    else:
        tell(f"note: unproven; a plan that ends sooner may exist, though none ends before {result.bound:.6g}")
