"""`courteous tune`: the horizons that work best."""

import click

from courteous.cli import options
from courteous.cli.display import progress, table, tell
from courteous.planners.settings import PlanningSettings
from courteous.system.workers import Workers


@click.command()
@options.scenario
@options.planning_without_horizon
@click.option(
    "--horizons", type=options.Listed(options.Finite(0)), default="0.5,0.75,1,1.5,2,3,5", help="Those to try."
)
@click.option("--sequences", type=options.COUNT, default=12, help="Task sequences for each planner and horizon.")
@options.tasks
@options.seed
@options.workers
def tune(
    scenario_name: str,
    planning: PlanningSettings,
    horizons: tuple[float, ...],
    sequences: int,
    tasks: int,
    seed: int,
    workers: Workers,
) -> None:
    """Pick the horizons on sequences in the validation layouts.

    They are stored in the folder given by --estimators, and used whenever those estimators serve this team.

    \b
    Example:
      courteous tune restaurant --estimators estimators --horizons 1,2 --sequences 2 --tasks 6
    """
    from courteous.domains.scenario import Scenario
    from courteous.estimators.assembly import Assembly
    from courteous.estimators.store import write_horizons
    from courteous.evaluation.tables import amount
    from courteous.evaluation.tuning import Tuning, best_horizon

    assembly = Assembly.of(Scenario.load(scenario_name), planning)
    with progress("sequences", sequences) as advance:
        costs = Tuning(assembly, horizons, sequences, tasks, seed).costs(workers, advance)
    best = {planner: best_horizon(own) for planner, own in costs.items()}

    rows = [[f"{horizon:g}", *(amount(own[horizon]) for own in costs.values())] for horizon in sorted(horizons)]
    click.echo(table([["horizon", *costs], *rows, ["best", *(f"{horizon:g}" for horizon in best.values())]]))
    if planning.estimators and not planning.lookahead:
        write_horizons(planning.estimators, assembly.team, best)
        tell(f"stored in {planning.estimators}")
    else:
        tell("nothing was stored; pass the best as --horizon")
