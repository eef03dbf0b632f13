"""A run's folder. Each sequence is stored as it ends, so that the same command resumes an interrupted run."""

import uuid
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from courteous.evaluation.steps import Step, read_steps, spell_steps
from courteous.evaluation.summary import TURNS, Summary, summarise
from courteous.evaluation.tables import as_csv
from courteous.evaluation.trials import Arm, Idle, Trials
from courteous.planners.anticipation import Policy
from courteous.planners.budget import Entry, Trace
from courteous.planners.settings import Planner, SamplingSettings
from courteous.system.documents import claimed, digest, read_document, stamped
from courteous.system.errors import InputError
from courteous.system.files import write_atomically
from courteous.system.resuming import resumed
from courteous.system.workers import Workers

PREPARED = "prepared"
"""The name of the planner with idle robots."""
_STEPS = "steps.jsonl"  # written last, so it also marks a run as whole
_TURNS = "turns.jsonl"
_PARTS = "sequences"


class Run(NamedTuple):
    settings: Mapping[str, Any]
    steps: Sequence[Step]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        settings = read_document("run", folder / "run.json")
        if not (folder / _STEPS).exists():
            raise InputError(f"{folder} is unfinished; run the same `courteous evaluate` command again to resume it")
        steps = read_steps(folder / _STEPS) + (read_steps(folder / _TURNS) if settings.get("concurrent") else [])
        try:
            wanted = len(settings["planners"]) * settings["sequences"] * settings["tasks"]
        except (KeyError, TypeError):
            raise InputError(f"{folder / 'run.json'} is damaged") from None
        found = sum(step.kind == "task" for step in steps)
        if found != wanted:
            raise InputError(f"{folder} is damaged: it has {found} tasks, not {wanted}")
        return cls(settings, steps)

    @property
    def misfits(self) -> list[str]:
        return list(dict.fromkeys(step.misfit for step in self.steps if step.misfit))

    @property
    def summary(self) -> Summary:
        return summarise(self.steps)


def arms_for(
    policies: Mapping[str, Policy],
    idle: Idle,
    concurrent: bool,
    delay_weight: float,
    known: int = 0,
    is_day: bool = False,
) -> list[Arm]:
    """Each policy, and what it is to be compared with."""
    arms = [
        Arm(name, policy, Idle(weight=idle.weight), concurrent or is_day, delay_weight, known)
        for name, policy in policies.items()
    ]
    if idle.robots:
        courteous = policies.get(Planner.COURTEOUS)
        if courteous is None or concurrent or is_day:
            raise InputError("idle robots need the courteous planner, and a run in turns")
        arms.append(Arm(PREPARED, courteous, idle, known=known))
    return arms + [Arm(arm.name + TURNS, arm.policy, known=known) for arm in arms if concurrent and not is_day]


def write_run(
    folder: Path,
    trials: Trials,
    sequences: int,
    estimators: object,
    workers: Workers,
    advance: Callable[[int], None],
    trace: Trace | None = None,
) -> Run:
    """`estimators` identifies them in the manifest. `advance` counts tasks."""

    def listen(news: Sequence[Any] | None) -> None:
        if news is None:
            advance(1)
        elif trace:
            trace(Entry(*news))

    choosers = trials.choosers.resuming(folder / "run.json")
    choosers = replace(choosers, is_live=any(arm.concurrent for arm in trials.arms))
    trials = replace(trials, choosers=choosers)
    settings = {
        "scenario": choosers.scenario.identity,
        "domain": choosers.scenario.problem(trials.layout_name(0)).domain,
        "team": trials.team,
        "planners": {arm.name: _describe(arm) for arm in trials.arms},
        "concurrent": any(arm.name.endswith(TURNS) for arm in trials.arms),
        "estimators": estimators,
        "sequences": sequences,
        "tasks": trials.tasks,
        "seed": trials.seed,
        "solver": choosers.solver.record,
        "failure_cost": choosers.failure_cost,
    }
    settings |= {"log": trials.log.identity} if trials.log else {}
    settings |= {"fail": dict(trials.failures)} if trials.failures else {}
    work = _Work(trials, is_by_arm=bool(trials.log))
    numbers = range(sequences * work.parts_per_sequence)

    def run_parts(due: Sequence[int]) -> Generator[tuple[int, list[Step]], None, None]:
        advance((len(numbers) - len(due)) * len(trials.arms) * trials.tasks // work.parts_per_sequence)
        by_layout = sorted(due, key=lambda part: (trials.layout_name(part // work.parts_per_sequence), work.rank(part)))
        with closing(workers.map(work, by_layout, in_order=False, listen=listen)) as results:
            yield from results

    parts = _Parts(folder / _PARTS)
    with claimed(folder, "run", settings, _PARTS):
        if not (folder / _STEPS).exists():
            _gather(folder, list(chain.from_iterable(resumed(numbers, parts, run_parts))))
        parts.clear(numbers)
    return Run.read(folder)


@dataclass(frozen=True)
class _Work:
    """Called with a part's number, it runs that part: a sequence or, since a day is long, one planner's day."""

    trials: Trials
    is_by_arm: bool

    @property
    def parts_per_sequence(self) -> int:
        return len(self.trials.arms) if self.is_by_arm else 1

    def rank(self, part: int) -> int:
        """The later planners take longest, so they start first."""
        return -(part % self.parts_per_sequence)

    def __call__(self, part: int) -> tuple[int, list[Step]]:
        sequence, place = divmod(part, self.parts_per_sequence)
        arms = self.trials.arms[place : place + 1] if self.is_by_arm else self.trials.arms
        return part, [step for arm in arms for step in self.trials.steps(sequence, arm)]


class _Parts:
    """The store of a run that is under way, with a file for each finished part."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, number: int) -> bool:
        return self._path(number).exists()

    def write(self, number: int, steps: Sequence[Step]) -> None:
        write_atomically(self._path(number), spell_steps(steps))

    def read(self, number: int) -> list[Step]:
        return read_steps(self._path(number))

    def clear(self, numbers: range) -> None:
        for number in numbers:
            self._path(number).unlink(missing_ok=True)
        with suppress(OSError):  # unless the user keeps something else there
            self._folder.rmdir()

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:06}.jsonl"


def _gather(folder: Path, steps: Sequence[Step]) -> None:
    summary = summarise(steps)
    write_atomically(folder / "summary.json", stamped("summary", summary.model_dump()))
    write_atomically(folder / "summary.csv", as_csv(summary))
    if turns := [step for step in steps if step.planner.endswith(TURNS)]:
        write_atomically(folder / _TURNS, spell_steps(turns))
    write_atomically(folder / _STEPS, spell_steps(step for step in steps if not step.planner.endswith(TURNS)))


def _describe(arm: Arm) -> dict[str, object]:
    sampling = arm.policy.sampling
    values = arm.policy.long_run
    described: dict[str, object] = {"horizon": arm.policy.horizon}
    described |= vars(sampling) if isinstance(sampling, SamplingSettings) else {}
    described |= (
        {"long_run": digest({key: each.model_dump(exclude_defaults=True) for key, each in values.items()})}
        if values
        else {}
    )
    if arm.policy.rule or arm.policy.estimator or callable(sampling):
        described["own code"] = uuid.uuid4().hex  # which may have been edited, so its runs never resume
    described |= {"delay_weight": arm.delay_weight} if arm.concurrent else {}
    described |= {"idle_weight": arm.idle.weight} if arm.concurrent else {}
    described |= {"known": arm.known} if arm.known and not arm.concurrent else {}
    return described | ({"idle": arm.idle._asdict()} if arm.idle.robots else {})
