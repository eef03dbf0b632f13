"""Datasets: a folder for each robot, with its manifest and one file of labelled states for each walk."""

import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators.config import WALKS
from courteous.estimators.scenes import Scene
from courteous.estimators.walks import Sample, Walk, Walker
from courteous.system.documents import (
    check_claim,
    claimed,
    damaged,
    digest,
    json_lines,
    read_document,
    read_json_lines,
    stamped,
)
from courteous.system.errors import InputError
from courteous.system.files import write_atomically
from courteous.system.resuming import resumed
from courteous.system.workers import Workers

_SCENES = "scenes.json"  # written last, so it also marks a dataset as whole
_STATES_PER_STEP = WALKS.siblings - 1  # some siblings coincide

_Cost = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Record(NamedTuple):
    problem: str
    state: tuple[str, ...]
    value: _Cost
    sequence: int
    step: int
    cost: _Cost
    unproven: int
    timeouts: int


class Dataset(NamedTuple):
    fingerprint: Mapping[str, str]
    scenes: Mapping[str, Scene]
    records: Sequence[Record]
    failure_cost: float | None = None

    @property
    def robot(self) -> str:
        return self.fingerprint["robot"]

    @property
    def identity(self) -> str:
        return digest([self.fingerprint, {name: scene[:6] for name, scene in self.scenes.items()}, self.records])

    @classmethod
    def read(cls, folder: Path) -> "Dataset":
        """From one robot's folder."""
        manifest = read_document("dataset", folder / "dataset.json")
        if not (folder / _SCENES).exists():
            raise InputError(f"{folder} is unfinished; run the same `courteous data` command again to resume it")
        content = read_document("scenes", folder / _SCENES)
        records = [record for path in sorted(folder.glob("*.jsonl")) for record in read_json_lines(path)]
        if len(records) != content.get("states"):
            raise InputError(f"{folder} is damaged: it has {len(records)} states, not {content.get('states')}")
        try:
            parts = manifest.get("fingerprint"), content.get("scenes"), records, manifest.get("failure_cost")
            dataset = TypeAdapter(cls).validate_python(parts)
        except ValidationError as error:
            raise damaged(folder, error) from None
        for name, atom in sorted({(record.problem, atom) for record in dataset.records for atom in record.state}):
            if name not in dataset.scenes:
                raise InputError(f"{folder} is damaged: a state is in '{name}', which {_SCENES} does not describe")
            if not dataset.scenes[name].knows(atom):
                raise InputError(f"{folder} is damaged: a state has {atom[:80]}, which is no atom of {name}")
        return dataset


def robots_in(folder: Path) -> list[str]:
    robots = sorted(path.parent.name for path in folder.glob("*/dataset.json"))
    if not robots:
        raise InputError(f"{folder} holds no dataset; make one with `courteous data`")
    return robots


def _fingerprint(folder: Path, scenario: Scenario, robot: str) -> Mapping[str, str]:
    """A dataset that is under way keeps its own, in the form of the release that began it."""
    manifest = folder / robot / "dataset.json"
    stored = read_document("dataset", manifest).get("fingerprint") if manifest.exists() else None
    if isinstance(stored, dict) and not scenario.differences(stored, robot):
        return stored
    return scenario.fingerprint(robot)


def write_datasets(folder: Path, walker: Walker, states: int, workers: Workers, advance: Callable[[int], None]) -> None:
    """Label `states` distinct states for each of the walker's robots, or all that walks find if that is fewer.

    Walks are stored in a fixed order, and one that is on disk is not run again, so neither an interruption nor
    the number of workers changes the result.
    """
    walker = replace(walker, choosers=walker.choosers.resuming(folder / walker.robots[0] / "dataset.json"))
    scenario = walker.choosers.scenario
    settings = {
        "scenario": scenario.identity,
        "team": walker.team,
        "labelled": walker.robots,
        "states": states,
        "tasks": walker.tasks,
        "seed": walker.seed,
        "solver": walker.choosers.solver.record,
        "failure_cost": walker.choosers.failure_cost,
    }
    claims = [
        (folder / robot, "dataset", {"fingerprint": _fingerprint(folder, scenario, robot), **settings})
        for robot in walker.robots
    ]
    for claim in claims:
        check_claim(*claim)
    with ExitStack() as stack:
        for claim in claims:
            stack.enter_context(claimed(*claim))
        store = _Walks(folder, walker.robots, states)
        for walks in _rounds(scenario.layout_names("training"), walker.tasks, store):
            with closing(resumed(walks, store, partial(_walked, walker, workers))) as counts:
                for count in counts:
                    advance(count)
                    if not store.missing:
                        break
        _write_scenes(folder, walker, store.seen)


def _walked(
    walker: Walker, workers: Workers, walks: Sequence[Walk]
) -> Generator[tuple[Walk, Sequence[Sample]], None, None]:
    """In order, since which states are new depends on the walks before."""
    with closing(workers.map(walker, _batches(walks))) as batches:
        yield from zip(walks, chain.from_iterable(batches), strict=True)


class _Walks:
    """The store of a dataset. A walk's files get the states that no walk which was read before it has."""

    def __init__(self, folder: Path, robots: Sequence[str], wanted: int) -> None:
        self._folders = [folder / robot for robot in robots]
        self._wanted = wanted
        self.seen: set[tuple[str, str]] = set()

    @property
    def missing(self) -> int:
        return self._wanted - len(self.seen)

    def has(self, walk: Walk) -> bool:
        return all(path.exists() for path in self._paths(walk))

    def write(self, walk: Walk, samples: Sequence[Sample]) -> None:
        new: dict[tuple[str, str], Sample] = {}
        for sample in samples:
            key = walk.layout, digest(sample.state)
            if len(new) < self.missing and key not in self.seen:
                new.setdefault(key, sample)
        for column, path in enumerate(self._paths(walk)):
            write_atomically(path, json_lines(_record(walk, sample, column) for sample in new.values()))

    def read(self, walk: Walk) -> int:
        """Takes its states as seen, and returns their number."""
        records = read_json_lines(self._paths(walk)[0])
        self.seen.update((walk.layout, digest(record["state"])) for record in records)
        return len(records)

    def _paths(self, walk: Walk) -> list[Path]:
        return [folder / f"{walk.number:06}.jsonl" for folder in self._folders]


def _record(walk: Walk, sample: Sample, column: int) -> dict[str, Any]:
    value, unproven, timeouts, _ = sample.labels[column]
    return Record(walk.layout, sample.state, value, walk.number, sample.step, sample.cost, unproven, timeouts)._asdict()


def _rounds(layouts: Sequence[str], tasks: int, store: _Walks) -> Iterator[list[Walk]]:
    """Each round aims at what is still missing, evenly over the layouts. They end when new states do."""
    first = 0
    barren = 0
    while store.missing and barren < WALKS.barren_walks:
        missing = store.missing
        walks_per_layout = math.ceil(missing / (len(layouts) * tasks * _STATES_PER_STEP))
        steps = max(5, math.ceil(missing / (len(layouts) * walks_per_layout * _STATES_PER_STEP)))
        enough = math.ceil(missing / (min(steps, tasks) * _STATES_PER_STEP))
        count = min(len(layouts) * min(walks_per_layout, WALKS.barren_walks), enough)

        walks = (Walk(number, layouts[number % len(layouts)], steps) for number in range(first, first + count))
        yield sorted(walks, key=lambda walk: walk.number % len(layouts))
        first += count
        barren = barren + count if store.missing == missing else 0


def _batches(walks: Sequence[Walk]) -> list[list[Walk]]:
    runs = (list(run) for _, run in groupby(walks, key=lambda walk: walk.layout))
    return [
        run[start : start + WALKS.walks_per_batch]
        for run in runs
        for start in range(0, len(run), WALKS.walks_per_batch)
    ]


def _write_scenes(folder: Path, walker: Walker, seen: set[tuple[str, str]]) -> None:
    scenes: dict[str, dict[str, object]] = {robot: {} for robot in walker.robots}
    for name in sorted({layout for layout, _ in seen}):
        layout = Layout.named(walker.choosers.scenario, name)
        for robot in walker.robots:
            scenes[robot][name] = Scene.of(layout, robot)._asdict()
    for robot, own in scenes.items():
        write_atomically(folder / robot / _SCENES, stamped("scenes", {"states": len(seen), "scenes": own}))
