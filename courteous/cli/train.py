"""`courteous train`: one estimator for each robot."""

from pathlib import Path
from typing import Any

import click

from courteous.cli import options
from courteous.cli.display import progress
from courteous.estimators.cards import Network, Training


@click.command()
@click.argument("data_folder", metavar="DATA_DIR", type=options.FOLDER)
@options.out
@click.option("--robot", help="Train this robot only.  [default: all in DATA_DIR]")
@click.option("--network", type=options.choice(Network), default=Training().network.value, help="`gin` is the paper's.")
@click.option("--epochs", type=options.COUNT, default=Training().epochs, help="The most passes over the data.")
@click.option("--device", default="cpu", help="A torch device, such as cuda.")
@options.seed
@options.jobs
def train(data_folder: Path, **options: Any) -> None:
    """Train each robot's estimator on its labelled states.

    Prints, for held-out states and beside a linear baseline: the mean error, the error in the differences between
    the end states of one task, and the regret of choosing among those by the estimate.

    \b
    Example:
      courteous train dataset --out estimators
    """
    from courteous.api import trainings

    click.echo(trainings.train(data_folder, progress=progress, **options))
