"""A folder of estimators: `ROBOT.safetensors` for each robot, and what `tune` learnt. Either may be there alone.

Reading one runs no code and needs no torch.
"""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeFloat, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators import fit
from courteous.estimators.cards import Card
from courteous.estimators.inference import NetworkEstimator
from courteous.planners.anticipation import Chooser
from courteous.planners.anticipation.long_run import LongRun
from courteous.planners.anticipation.lookahead import Estimator
from courteous.planners.settings import Planner
from courteous.system.documents import damaged, digest, read_document, stamped, unstamped
from courteous.system.errors import CourteousError, InputError
from courteous.system.files import locked, write_atomically

_HORIZONS = "horizons.json"
_LONG_RUN = "long-run.json"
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
            f"{error.name or 'torch'} is missing, and is needed for {purpose}. Install the extra `train`, as with\n"
            "  pip install torch --index-url https://download.pytorch.org/whl/cpu  # the build without CUDA\n"
            "  pip install 'courteous[train]'"
        ) from None


def estimator_path(folder: Path, robot: str) -> Path:
    return folder / f"{robot}.safetensors"


class Tuned(NamedTuple):
    horizon: float = 0.0  # 0 for none, so that decisions fit their own value
    long_run: Mapping[str, LongRun] = {}  # by layout key


class _Learnt(BaseModel):
    """For one team."""

    fingerprints: dict[str, dict[str, str]]
    values: dict[Planner, dict[str, LongRun]]


@dataclass(frozen=True)
class Estimators:
    """What a folder holds for one team, as a value that can be sent to workers."""

    trained: Mapping[str, Trained]  # for all of the team, or for none
    tuned: Mapping[Planner, Tuned]

    @classmethod
    def read(cls, folder: Path, scenario: Scenario, team: Sequence[str]) -> "Estimators":
        """Refuses any that was made for something else."""
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder of estimators")
        learnt = _read_teams(folder / _LONG_RUN, _Learnt).get(_team_key(team))
        paths = {robot: estimator_path(folder, robot) for robot in team}
        missing = [robot for robot, path in paths.items() if not path.is_file()]
        if missing and not (learnt and len(missing) == len(team)):
            raise InputError(
                f"{folder} has no estimator for {missing[0]}, and was not tuned for this team without them; "
                "train one, tune, leave it out, or use lookahead"
            )
        trained = {} if missing else {robot: Trained.read(path) for robot, path in paths.items()}
        for robot, each in trained.items():
            _check(each.card.fingerprint, scenario, robot, f"{paths[robot]} was made for another %s; train a new one")
        tuned_for = learnt.fingerprints if learnt else {}
        for robot in () if trained else team:
            _check(tuned_for.get(robot, {}), scenario, robot, f"{folder} was tuned for another %s; tune again")
        # No check of fit can judge a long-run value, so it serves only the very demand that it was tuned for.
        is_current = all(_is_tuned_for(tuned_for.get(robot, {}), scenario, robot) for robot in team)
        values = learnt.values if learnt and is_current else {}
        horizons = _read_teams(folder / _HORIZONS, dict[Planner, NonNegativeFloat]).get(_team_key(team), {})
        return cls(trained, {planner: Tuned(each, values.get(planner, {})) for planner, each in horizons.items()})

    @property
    def identity(self) -> dict[str, str]:
        return {robot: each.card.identity for robot, each in self.trained.items()}

    def misfit(self, chooser: Chooser) -> str | None:
        return fit.misfit(chooser, {robot: each.card for robot, each in self.trained.items()})

    def __call__(self, layout: Layout, robot: str) -> Estimator:
        with needing_torch("this kind of network, unless you use lookahead"):
            return NetworkEstimator(*self.trained[robot], layout)


@contextmanager
def tuning_in(
    folder: Path | None,
    scenario: Scenario,
    team: Sequence[str],
    estimators: Estimators | None,
    settings: Mapping[str, object],
) -> Iterator[tuple[Path | None, Callable[[Mapping[Planner, Tuned]], None]]]:
    """Gives a folder for work in progress, and the function that stores the result with the networks it rests on."""
    if folder is None:
        yield None, lambda _: None
        return
    networks = estimators.trained if estimators else {}
    shelf = folder / f"tuning-{digest(settings)}"
    for robot in team:
        path = estimator_path(folder, robot)
        if path.exists() and (robot not in networks or Trained.read(path).card != networks[robot].card):
            raise InputError(f"{path} is not among the estimators that are being tuned; choose another folder")
    kinds = {folder / _HORIZONS: dict[Planner, NonNegativeFloat], folder / _LONG_RUN: _Learnt}
    for path, kind in kinds.items():
        _read_teams(path, kind)

    def store(tuned: Mapping[Planner, Tuned]) -> None:
        for robot, network in networks.items():
            if not estimator_path(folder, robot).exists():
                network.write(estimator_path(folder, robot))
        fingerprints = {
            robot: scenario.fingerprint(robot) | {"frequencies": scenario.frequencies(robot)} for robot in team
        }
        learnt = _Learnt(fingerprints=fingerprints, values={p: dict(each.long_run) for p, each in tuned.items()})
        horizons = {planner: each.horizon for planner, each in tuned.items()}
        for (path, kind), entry in zip(kinds.items(), (horizons, learnt), strict=True):
            teams = dict(sorted((_read_teams(path, kind) | {_team_key(team): entry}).items()))
            write_atomically(path, stamped(path.stem, {"teams": to_jsonable_python(teams)}))
        shutil.rmtree(shelf, ignore_errors=True)

    with locked(folder, shelf.name):
        yield shelf, store


def _is_tuned_for(stored: Mapping[str, str], scenario: Scenario, robot: str) -> bool:
    frequencies = stored.get("frequencies", stored.get("tasks"))
    return not scenario.differences(stored, robot) and frequencies == scenario.frequencies(robot)


def _check(stored: Mapping[str, str], scenario: Scenario, robot: str, message: str) -> None:
    if keys := scenario.differences(stored, robot):
        what = f"robot, {stored.get('robot')}" if "robot" in keys else _DIFFERENCES.get(keys[0], f"`{keys[0]}`")
        raise InputError(f"{what.join(message.rsplit('%s', 1))}, or use lookahead")


def _team_key(team: Sequence[str]) -> str:
    return ",".join(sorted(team))


def _read_teams(path: Path, kind: Any) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        return TypeAdapter(dict[str, kind]).validate_python(read_document(path.stem, path).get("teams"))
    except ValidationError as error:
        raise damaged(path, error) from None
