"""A folder of estimators: `ROBOT.safetensors` for each robot, and the horizons that were tuned for them.

Reading one runs no code and needs no torch.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, TypeAdapter, ValidationError

from courteous.domains.layout import Layout
from courteous.domains.scenario import Scenario
from courteous.estimators import fit
from courteous.estimators.cards import Card
from courteous.planners.choice import Chooser
from courteous.planners.choice.future import Estimator
from courteous.planners.settings import Planner
from courteous.system.documents import damaged, digest, read_document, stamped, unstamped
from courteous.system.errors import CourteousError, InputError
from courteous.system.files import locked, write_atomically

_HORIZONS = "horizons.json"
_DIFFERENCES = {"domain": "domain", "tasks": "task list"}


class Trained(NamedTuple):
    card: Card
    weights: Mapping[str, NDArray[np.generic]]

    @classmethod
    def read(cls, path: Path) -> "Trained":
        try:
            with safetensors.safe_open(path, "numpy") as file:
                content = unstamped("estimator", (file.metadata() or {}).get("card", "{}"), path)
            return cls(Card.model_validate(content), safetensors.numpy.load_file(path))
        except (safetensors.SafetensorError, ValidationError) as error:
            raise InputError(f"{path} is damaged: {str(error).splitlines()[0]}") from None

    def write(self, path: Path) -> None:
        card = stamped("estimator", self.card.model_dump(mode="json"))
        write_atomically(path, safetensors.numpy.save(dict(self.weights), {"card": card}))


@contextmanager
def needing_torch(purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise CourteousError(
            f"{error.name or 'torch'} is missing, and is needed for {purpose} (see the README)"
        ) from None


def estimator_path(folder: Path, robot: str) -> Path:
    return folder / f"{robot}.safetensors"


@dataclass(frozen=True)
class Estimators:
    """Trained estimators as a value that can be sent to workers."""

    trained: Mapping[str, Trained]
    horizons: Mapping[str, Mapping[Planner, float]]  # by team

    @classmethod
    def read(cls, folder: Path, scenario: Scenario, robots: Iterable[str]) -> "Estimators":
        """Refuses any that was made for something else."""
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder of estimators")
        trained = {}
        for robot in robots:
            if not (path := estimator_path(folder, robot)).is_file():
                raise InputError(f"{folder} has no estimator for {robot}; train one, leave it out, or use lookahead")
            trained[robot] = Trained.read(path)
            stored = trained[robot].card.fingerprint
            if keys := [key for key, value in scenario.fingerprint(robot).items() if stored.get(key) != value]:
                what = f"robot, {stored.get('robot')}" if "robot" in keys else _DIFFERENCES.get(keys[0], f"`{keys[0]}`")
                raise InputError(f"{path} was made for another {what}; train a new one, or use lookahead")
        return cls(trained, _read_horizons(folder))

    def tuned(self, team: Sequence[str]) -> Mapping[Planner, float]:
        return self.horizons.get(_team_key(team), {})

    @property
    def identity(self) -> dict[str, str]:
        return {
            robot: digest(each.card.model_dump(mode="json", exclude_none=True)) for robot, each in self.trained.items()
        }

    def misfit(self, chooser: Chooser) -> str | None:
        return fit.misfit(chooser, {robot: each.card for robot, each in self.trained.items()})

    def __call__(self, layout: Layout, robot: str) -> Estimator:
        with needing_torch("estimators; use lookahead, or install it"):
            from courteous.estimators.inference import NetworkEstimator

        return NetworkEstimator(*self.trained[robot], layout)


def write_horizons(folder: Path, team: Sequence[str], horizons: Mapping[Planner, float]) -> None:
    with locked(folder):
        teams = _read_horizons(folder)
        teams.setdefault(_team_key(team), {}).update(horizons)
        write_atomically(folder / _HORIZONS, stamped("horizons", {"teams": dict(sorted(teams.items()))}))


def _team_key(team: Sequence[str]) -> str:
    return ",".join(sorted(team))


def _read_horizons(folder: Path) -> dict[str, dict[Planner, float]]:
    if not (path := folder / _HORIZONS).exists():
        return {}
    try:
        adapter = TypeAdapter(dict[str, dict[Planner, NonNegativeFloat]])
        return adapter.validate_python(read_document("horizons", path).get("teams"))
    except ValidationError as error:
        raise damaged(path, error) from None
