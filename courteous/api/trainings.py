"""Trains one estimator for each robot."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from courteous.api.arguments import checked
from courteous.api.displays import Rows, Stored
from courteous.api.notes import warn
from courteous.domains.pddl.syntax import fold
from courteous.estimators import store
from courteous.estimators.cards import Card, Network, Training
from courteous.estimators.datasets import Dataset, robots_in
from courteous.system.errors import InputError, suggestion
from courteous.system.files import locked
from courteous.system.progress import Progress, unwatched
from courteous.system.workers import Workers

_USUAL = Training()


class Trained(Stored):
    def __init__(self, folder: Path, cards: Mapping[str, Card]) -> None:
        super().__init__(folder)
        self._cards = cards

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """For each robot, the `error`, `sibling_error` and `regret` on held-out states."""
        return {robot: card.scores._asdict() for robot, card in self._cards.items()}

    def tables(self) -> list[Rows]:
        rows = [["robot", "network", "epoch", "error", "sibling error", "regret"]]
        for robot, card in self._cards.items():
            network = card.training.network
            rows.append([robot, network, str(card.best_epoch), *(f"{score:.3g}" for score in card.scores)])
            if network is not Network.LINEAR:
                rows.append([robot, Network.LINEAR, "", *(f"{score:.3g}" for score in card.linear_scores)])
        return [rows]


@checked
def train(
    data: str | os.PathLike[str],
    *,
    out: str | Path,
    robot: str | None = None,
    network: Network = _USUAL.network,
    epochs: PositiveInt = _USUAL.epochs,
    device: str = "cpu",
    seed: NonNegativeInt = 0,
    jobs: PositiveInt | None = None,
    progress: Progress = unwatched,
) -> Trained:
    """Does what `courteous train` does. `data` is the folder that `label` wrote, or what it returned."""
    with store.needing_torch("training"):
        from courteous.estimators.training import train as fit

    folder = Path(out)
    datasets = _datasets(Path(data), robot)
    training = Training(network=network, epochs=epochs, seed=seed)
    warn(_inexact([each for each in datasets if _is_due(each, training, folder)]))
    with locked(folder):
        due = [each for each in datasets if _is_due(each, training, folder)]
        with progress("robots", len(due)) as advance:
            for trained in Workers(jobs).map(partial(fit, training=training, device=device), due, in_order=False):
                trained.write(store.estimator_path(folder, trained.card.fingerprint["robot"]))
                advance(1)
    paths = {each.robot: store.estimator_path(folder, each.robot) for each in datasets}
    return Trained(folder, {name: store.Trained.read(path).card for name, path in paths.items()})


def _datasets(folder: Path, robot: str | None) -> list[Dataset]:
    robots = robots_in(folder)
    if robot and fold(robot) not in robots:
        raise InputError(f"{folder} has no dataset for '{robot}'{suggestion(fold(robot), robots)}")
    return [Dataset.read(folder / name) for name in ([fold(robot)] if robot else robots)]


def _is_due(dataset: Dataset, training: Training, folder: Path) -> bool:
    path = store.estimator_path(folder, dataset.robot)
    if not path.exists():
        return True
    card = store.Trained.read(path).card
    if (card.dataset, card.training) != (dataset.identity, training):
        raise InputError(f"{path} comes from other data or settings; remove it or choose another folder")
    return False


def _inexact(datasets: list[Dataset]) -> Iterator[str]:
    for dataset in datasets:
        if count := sum(bool(record.unproven or record.timeouts) for record in dataset.records):
            yield f"{count} of the {len(dataset.records)} labels of {dataset.robot} are inexact"
