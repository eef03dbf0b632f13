"""`courteous tune`: what a state is worth over the tasks to come."""

from typing import Any

import click

from courteous.cli import options
from courteous.cli.display import progress, tell
from courteous.planners.settings import PlanningSettings


@click.command()
@options.scenario
@click.option("--out", type=options.FOLDER, help="The folder to write to.  [default: that of --estimators]")
@options.planning_without_horizon
@click.option("--horizons", type=options.Listed(options.Finite(0)), default=(), help="Fixed horizons to try as well.")
@click.option("--rounds", type=click.IntRange(0), default=5, help="Of learning the long-run value; 0 for none.")
@click.option("--sequences", type=options.COUNT, default=10, help="On which the rules are compared.")
@options.tasks
@options.seed
@options.workers
def tune(scenario: str, planning: PlanningSettings, **options: Any) -> None:
    """Learn what a state is worth over the tasks to come.

    Each decision fits such a value for itself, so this is optional. It makes the same fit with far more work, and
    compares the result with untuned and myopic planning. If the result does best, it is stored, and used wherever the
    folder is given as --estimators. The same command resumes an interrupted run.

    \b
    Example:
      courteous tune mine/scenario.toml --out tuned --tasks 20
    """
    from courteous.api import tunings

    tuned = tunings.tune(scenario, progress=progress, **options, **vars(planning))
    click.echo(tuned)
    tell(f"stored in {tuned.folder}" if tuned.folder else "nothing was stored; give --out to keep the best")
