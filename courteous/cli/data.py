"""`courteous data`: labelled states to train on."""

from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import progress, tell
from courteous.planners.settings import SolverSettings
from courteous.system.workers import Workers


@click.command()
@options.scenario
@options.out
@click.option("--robot", help="Label for this robot only.  [default: the whole team]")
@options.robots
@click.option("--states", type=options.COUNT, default=10_000, help="Distinct states for each robot.")
@options.tasks
@options.seed
@options.workers
@options.solver
def data(
    scenario_name: str,
    out: Path,
    robot: str | None,
    robots: tuple[str, ...],
    states: int,
    tasks: int,
    seed: int,
    workers: Workers,
    solver: SolverSettings,
) -> None:
    """Label states with each robot's future cost.

    The states come from task sequences in the scenario's training layouts. The same command resumes an
    interrupted run.

    \b
    Example:
      courteous data restaurant --out dataset --states 300
    """
    from courteous.domains.scenarios.scenario import Scenario
    from courteous.estimators.datasets import Dataset, write_datasets
    from courteous.estimators.walks import Walker
    from courteous.planners.anticipation.choosers import Choosers

    scenario = Scenario.load(scenario_name)
    team = scenario.team(robots)
    labelled = scenario.team([robot]) if robot else team
    with progress("states", states) as advance:
        write_datasets(
            out, Walker(Choosers(scenario, solver, team), team, labelled, tasks, seed), states, workers, advance
        )
    for name in labelled:
        records = Dataset.read(out / name).records
        unproven = sum(bool(each.unproven) for each in records)
        timeouts = sum(bool(each.timeouts) for each in records)
        click.echo(f"{out / name}: {len(records)} states; {unproven} rest on unproven plans, {timeouts} on time-outs")
    if len(records) < states:
        tell(f"task sequences reach no more than these {len(records)} states")
