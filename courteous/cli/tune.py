"""`courteous tune`: what a state is worth over the tasks to come."""

from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import progress, table, tell
from courteous.planners.settings import PlanningSettings
from courteous.system.workers import Workers


@click.command()
@options.scenario
@click.option("--out", type=options.FOLDER, help="The folder to write to.  [default: that of --estimators]")
@options.planning_without_horizon
@click.option(
    "--horizons", type=options.Listed(options.Finite(0)), default="0.25,0.5,1,1.5,2,3,5", help="Those to try."
)
@click.option("--rounds", type=click.IntRange(0), default=5, help="Of simulation for the long-run value; 0 for none.")
@click.option(
    "--sequences", type=options.COUNT, help="For each planner and horizon.  [default: 12, and up to 100 to compare]"
)
@options.tasks
@options.seed
@options.workers
def tune(
    scenario_name: str,
    out: Path | None,
    planning: PlanningSettings,
    horizons: tuple[float, ...],
    rounds: int,
    sequences: int | None,
    tasks: int,
    seed: int,
    workers: Workers,
) -> None:
    """Learn what a state is worth over the tasks to come.

    It simulates the team, fits a long-run value, and compares that with the best horizon and with myopic planning.
    The best of the three is stored, and used wherever the folder is given as --estimators. The same command resumes
    an interrupted run.

    \b
    Example:
      courteous tune mine/scenario.toml --out tuned --tasks 20
    """
    from statistics import fmean

    from courteous.domains.scenarios.scenario import Scenario
    from courteous.estimators.assembly import Assembly
    from courteous.estimators.store import tuning_in
    from courteous.evaluation.tables import percentage
    from courteous.evaluation.tuning import Tuning
    from courteous.system.numerals import amount

    assembly = Assembly.of(Scenario.load(scenario_name), planning)
    folder = out or (None if planning.lookahead else planning.estimators)
    settings = assembly.record | {
        "horizons": horizons,
        "rounds": rounds,
        "sequences": sequences,
        "tasks": tasks,
        "seed": seed,
    }
    with tuning_in(folder, assembly.scenario, assembly.team, assembly.estimators, settings) as (shelf, store):
        verdicts = Tuning(assembly, horizons, sequences, rounds, tasks, seed, workers, progress, shelf).run()
        store({planner: verdict.tuned for planner, verdict in verdicts.items()})

    rows = [[f"{each:g}", *(amount(own.by_horizon[each]) for own in verdicts.values())] for each in sorted(horizons)]
    click.echo(table([["horizon", *verdicts], *rows, ["best", *(f"{own.horizon:g}" for own in verdicts.values())]]))
    rows = [
        [planner, rule, amount(fmean(costs) / tasks), percentage(*own.saving(rule)), "kept" * (rule == own.best)]
        for planner, own in verdicts.items()
        for rule, costs in own.costs.items()
    ]
    click.echo(f"\n{table([['planner', 'rule', 'mean cost', 'saves (95%)', ''], *rows])}")
    tell(f"stored in {folder}" if folder else "nothing was stored; give --out to keep the best")
