"""`courteous prepare`: work for a robot with no task."""

from pathlib import Path

import click

from courteous.api.inputs import texts_of
from courteous.api.plan_results import PlanResult
from courteous.cli import options
from courteous.cli.plan import show_result
from courteous.planners.budget import Budget, Trace
from courteous.planners.settings import Planner, PlanningSettings
from courteous.system.loading import LoadingTimeoutError


@click.command()
@click.argument("domain_path", metavar="DOMAIN", type=options.FILE)
@click.argument("problem_path", metavar="PROBLEM", type=options.FILE)
@click.option("--scenario", required=True, help="A scenario file, or a bundled world.")
@click.option("--robot", help="The idle robot. It is required if the team has several.")
@click.option("--budget", type=options.Finite(0), required=True, help="The most that its plan may cost.")
@options.idle_weight
@options.planning
@options.upcoming
@options.now
@options.as_json
@options.verbose
def prepare(
    domain_path: Path,
    problem_path: Path,
    scenario: str,
    robot: str | None,
    budget: float,
    idle_weight: float,
    planning: PlanningSettings,
    upcoming: Path | None,
    now: str | None,
    as_json: bool,
    trace: Trace | None,
) -> None:
    """Plan errands for an idle robot that lower the team's future cost.

    The plan starts from the state in PROBLEM, whose goal plays no part. It is empty if nothing is worth doing.

    \b
    Example:
      courteous prepare mine/domain.pddl mine/layouts/test-01.pddl \\
        --scenario restaurant --robot cleaner --budget 300
    """
    from courteous.api.situations import Situation

    spending = Budget(planning.solver.time_limit, trace)
    try:
        with spending.loading():
            situation = Situation(scenario, texts_of(domain_path, problem_path), None, robot, planning)
        policy = situation.policy(Planner.COURTEOUS, upcoming, now).for_idle(idle_weight)
        result = situation.prepare(policy, budget, spending)
    except LoadingTimeoutError as error:
        result = PlanResult.out_of_time(error)
    show_result(result, as_json)
