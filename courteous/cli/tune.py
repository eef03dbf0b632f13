"""`courteous tune`: what a state is worth over the tasks to come."""

from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import progress, tell
from courteous.planners.settings import PlanningSettings
from courteous.system.tables import table
from courteous.system.workers import Workers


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
def tune(
    scenario_name: str,
    out: Path | None,
    planning: PlanningSettings,
    horizons: tuple[float, ...],
    rounds: int,
    sequences: int,
    tasks: int,
    seed: int,
    workers: Workers,
) -> None:
    """Learn what a state is worth over the tasks to come.

    Each decision fits such a value for itself, so this is optional. It makes the same fit with far more work, and
    compares the result with untuned and myopic planning. If the result does best, it is stored, and used wherever the
    folder is given as --estimators. The same command resumes an interrupted run.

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
        store({planner: verdict.rules[verdict.best] for planner, verdict in verdicts.items()})

    myopic = next(iter(verdicts.values())).myopic_costs
    rows = [["planner", "rule", "mean cost", "saves (95%)", ""], ["myopic", "", amount(fmean(myopic) / tasks), "", ""]]
    for planner, verdict in verdicts.items():
        for rule, costs in verdict.costs.items():
            mark = "kept" if rule == verdict.best else ""
            rows.append([planner, rule, amount(fmean(costs) / tasks), percentage(*verdict.saving(rule)), mark])
    click.echo(table(rows))
    tell(f"stored in {folder}" if folder else "nothing was stored; give --out to keep the best")
