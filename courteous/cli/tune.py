"""`courteous tune`: the horizons that work best."""

from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import progress, table, tell
from courteous.planners.settings import SamplingSettings, SolverSettings
from courteous.planners.workers import Workers


@click.command()
@options.scenario
@options.estimators
@options.lookahead
@click.option(
    "--horizons", type=options.Listed(options.Amount(0)), default="0.5,0.75,1,1.5,2,3,5", help="Those to try."
)
@click.option("--sequences", type=options.COUNT, default=12, help="Task sequences for each planner and horizon.")
@options.tasks
@options.seed
@options.robots
@options.sampling
@options.workers
@options.solver
def tune(
    scenario_name: str,
    estimators_folder: Path | None,
    lookahead: bool,
    horizons: tuple[float, ...],
    sequences: int,
    tasks: int,
    seed: int,
    robots: tuple[str, ...],
    sampling: SamplingSettings,
    workers: Workers,
    solver: SolverSettings,
) -> None:
    """Pick the horizons on sequences in the validation layouts.

    They are stored in the folder given by --estimators, and used whenever those estimators serve this team.

    \b
    Example:
      courteous tune restaurant --estimators estimators --horizons 1,2 --sequences 2 --tasks 6
    """
    from courteous.domains.scenario import Scenario
    from courteous.estimators.store import Estimators, write_horizons
    from courteous.evaluation.tables import amount
    from courteous.evaluation.tuning import Tuning, best_horizon
    from courteous.planners.choosers import Choosers

    scenario = Scenario.load(scenario_name)
    team = scenario.team(robots)
    choosers = Choosers.of(scenario, solver, Estimators.find(scenario, team, estimators_folder, lookahead))
    with progress("sequences", sequences) as advance:
        costs = Tuning(choosers, team, horizons, sampling, sequences, tasks, seed).costs(workers, advance)
    best = {planner: best_horizon(own) for planner, own in costs.items()}

    rows = [[f"{horizon:g}", *(amount(own[horizon]) for own in costs.values())] for horizon in sorted(horizons)]
    click.echo(table([["horizon", *costs], *rows, ["best", *(f"{horizon:g}" for horizon in best.values())]]))
    if estimators_folder and not lookahead:
        write_horizons(estimators_folder, team, best)
        tell(f"stored in {estimators_folder}")
    else:
        tell("nothing was stored; pass the best as --horizon")
