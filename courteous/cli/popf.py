"""`courteous popf`, also called `courteous-popf`: `plan` as PlanSys2 and ROSPlan call their planner."""

from pathlib import Path
from typing import Any

import click

from courteous.api import plans
from courteous.api.plan_results import PlanResult
from courteous.cli.plan import plan_arguments, tell_remarks
from courteous.domains.pddl.reader import check_domain, is_void
from courteous.domains.pddl.syntax import Source
from courteous.planners.outcomes import Status
from courteous.planners.settings import PlanningSettings

_TIME_LIMIT = 8.0  # ROSPlan stops its planner after 10 s, and PlanSys2 after 15


@click.command(context_settings={"default_map": {"time_limit": _TIME_LIMIT}})
@plan_arguments
def popf(domain: Path, problem: Path, planning: PlanningSettings, **options: Any) -> None:
    """Plan one task, and print the plan as the planner POPF does.

    This is the command for PlanSys2 and ROSPlan, and it is also installed as courteous-popf. It takes the options of
    `courteous plan`, except --json. Its time limit is shorter, since those systems stop waiting after 10 or 15 s.

    \b
    Example:
      courteous popf mine/domain.pddl mine/layouts/test-01.pddl --goal "(at mug1 shelf)"
    """
    if is_void(Source.read(problem)) and not options["goal"]:  # PlanSys2 asks whether the domain can be read
        check_domain(Source.read(domain))
        click.echo(PlanResult(Status.SOLVED, cost=0).popf, nl=False)
        return
    result = plans.plan(domain, problem, **options, **vars(planning))
    click.echo(result.popf, nl=False)
    tell_remarks(result)
