"""`courteous train`: one estimator for each robot."""

from functools import partial
from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import progress, tell
from courteous.domains.pddl.syntax import fold
from courteous.estimators.cards import Network, Training
from courteous.system.errors import InputError, suggestion
from courteous.system.tables import table
from courteous.system.workers import Workers


@click.command()
@click.argument("data_folder", metavar="DATA_DIR", type=options.FOLDER)
@options.out
@click.option("--robot", help="Train this robot only.  [default: all in DATA_DIR]")
@click.option("--network", type=options.choice(Network), default=Training().network.value, help="`gin` is the paper's.")
@click.option("--epochs", type=options.COUNT, default=Training().epochs, help="The most passes over the data.")
@click.option("--device", default="cpu", help="A torch device, such as cuda.")
@options.seed
@options.jobs
def train(
    data_folder: Path, out: Path, robot: str | None, network: str, epochs: int, device: str, seed: int, jobs: int | None
) -> None:
    """Train each robot's estimator on its labelled states.

    Prints, for held-out states and beside a linear baseline: the mean error, the error in the differences between
    the end states of one task, and the regret of choosing among those by the estimate.

    \b
    Example:
      courteous train dataset --out estimators
    """
    from courteous.estimators.datasets import Dataset, robots_in
    from courteous.estimators.store import Trained, estimator_path, needing_torch
    from courteous.system.files import locked

    with needing_torch("training; install it"):
        from courteous.estimators.training import train as fit

    robots = robots_in(data_folder)
    if robot and fold(robot) not in robots:
        raise InputError(f"{data_folder} has no dataset for '{robot}'{suggestion(fold(robot), robots)}")
    datasets = [Dataset.read(data_folder / name) for name in ([fold(robot)] if robot else robots)]
    training = Training(network=Network(network), epochs=epochs, seed=seed)

    def is_due(dataset: Dataset) -> bool:
        path = estimator_path(out, dataset.robot)
        if not path.exists():
            return True
        card = Trained.read(path).card
        if (card.dataset, card.training) != (dataset.identity, training):
            raise InputError(f"{path} comes from other data or settings; remove it or choose another folder")
        return False

    for dataset in filter(is_due, datasets):
        if inexact := sum(bool(record.unproven or record.timeouts) for record in dataset.records):
            tell(f"{inexact} of the {len(dataset.records)} labels of {dataset.robot} are inexact")
    with locked(out):
        due = list(filter(is_due, datasets))
        with progress("robots", len(due)) as advance:
            for trained in Workers(jobs).map(partial(fit, training=training, device=device), due, in_order=False):
                trained.write(estimator_path(out, trained.card.fingerprint["robot"]))
                advance(1)

    rows = [["robot", "network", "epoch", "error", "sibling error", "regret"]]
    for dataset in datasets:
        card = Trained.read(estimator_path(out, dataset.robot)).card
        rows.append([dataset.robot, network, str(card.best_epoch), *(f"{score:.3g}" for score in card.scores)])
        if network != Network.LINEAR:
            rows.append([dataset.robot, Network.LINEAR, "", *(f"{score:.3g}" for score in card.linear_scores)])
    click.echo(table(rows))
