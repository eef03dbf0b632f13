"""`courteous data`: labelled states to train on."""

from typing import Any

import click

from courteous.cli import options
from courteous.cli.display import progress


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
def data(scenario: str, **options: Any) -> None:
    """Label states with each robot's future cost.

    The states come from task sequences in the scenario's training layouts. The same command resumes an
    interrupted run.

    \b
    Example:
      courteous data restaurant --out dataset --states 300
    """
    from courteous.api import labels

    click.echo(labels.label(scenario, progress=progress, **options))
