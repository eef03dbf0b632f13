"""Learns how much the future should weigh, and keeps whichever of three planners does best on sequences of its own."""

import json
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import TypeAdapter

from courteous.estimators.assembly import Assembly
from courteous.estimators.experience import Episode, Experience, Simulator
from courteous.estimators.iteration import FIRM, LOOSE, Iteration, discount
from courteous.estimators.store import Tuned
from courteous.evaluation.summary import paired_saving
from courteous.evaluation.trials import Arm, Trials
from courteous.planners.anticipation import Policy
from courteous.planners.anticipation.long_run import ANY_LAYOUT, LongRun
from courteous.planners.settings import Planner
from courteous.system.files import write_atomically
from courteous.system.resuming import resumed
from courteous.system.workers import Workers

TUNED = (Planner.SELFISH, Planner.COURTEOUS)
RULES = MYOPIC, HORIZON, LONG_RUN = "myopic", "tuned horizon", "long-run value"

_OWN_LAYOUTS = 4  # with more, they share one value
_EPISODES = 2  # of each value in each round
_FORMS = ((FIRM, 1.0), (LOOSE, 1.0), (FIRM, 1.5))
"""The ridges and factors that are tried. A ridge shrinks the value, and so do errands that pay only together."""
_COMPARISON_WORK = 400_000_000  # of each planner, unless the number of sequences is given
_SEQUENCES = (12, 100)  # the least and the most that this buys

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
Progress = Callable[[str, int], Any]
"""Takes a stage's name and size, and gives a context in which a function advances it."""


class Verdict(NamedTuple):
    by_horizon: Mapping[float, float]  # the mean cost of a task
    horizon: float
    costs: Mapping[str, Sequence[float]]  # by rule, of each fresh sequence
    long_run: Mapping[str, LongRun]

    @property
    def best(self) -> str:
        """Of equally good rules, the simplest."""
        return _least(self.costs)

    def saving(self, rule: str) -> tuple[float | None, float | None]:
        return paired_saving(self.costs[rule], self.costs[MYOPIC])

    @property
    def tuned(self) -> Tuned:
        """A layout that the long-run value does not cover gets the horizon, unless that did worse than myopic."""
        is_sound = sum(self.costs[HORIZON]) < sum(self.costs[MYOPIC])
        return Tuned(self.horizon if is_sound else 0.0, self.long_run if self.best == LONG_RUN else {})


@dataclass(frozen=True)
class Tuning:
    """Both planners get the same sequences, sampler, horizons and effort."""

    assembly: Assembly
    horizons: Sequence[float]
    sequences: int | None
    rounds: int
    tasks: int
    seed: int
    workers: Workers
    progress: Progress
    shelf: Path | None  # finished work is kept there, and not done again

    def run(self) -> dict[Planner, Verdict]:
        first = range(self.sequences or _SEQUENCES[0])
        by_horizon = {planner: self._horizon_policies(planner) for planner in TUNED}
        tried = self._costs("horizons", by_horizon, first)
        horizons = {planner: _least(costs) for planner, costs in tried.items()}

        gathered, work = self._learn(horizons)
        count = self.sequences or self._affordable_sequences(work)
        forms = {
            planner: self._form_policies(planner, horizons[planner], own)
            for planner, own in gathered.items()
            if any(map(_has_pairs, own.values()))
        }

        myopic = self._policy(Planner.MYOPIC, 0.0)
        rules = {planner: {MYOPIC: myopic, HORIZON: by_horizon[planner][horizons[planner]]} for planner in TUNED}
        for planner, costs in self._costs("forms", forms, range(count)).items():
            rules[planner][LONG_RUN] = forms[planner][_least(costs)]

        first_unused = max(count, len(first))
        fresh = self._costs("comparison", rules, range(first_unused, first_unused + count))
        verdicts = {}
        for planner in TUNED:
            means = {horizon: fmean(costs) / self.tasks for horizon, costs in tried[planner].items()}
            long_run = rules[planner].get(LONG_RUN, rules[planner][HORIZON]).long_run
            verdicts[planner] = Verdict(means, horizons[planner], fresh[planner], long_run)
        return verdicts

    def _horizon_policies(self, planner: Planner) -> dict[float, Policy]:
        return {horizon: self._policy(planner, horizon) for horizon in sorted(self.horizons)}

    def _form_policies(
        self, planner: Planner, horizon: float, gathered: Mapping[str, Sequence[Experience]]
    ) -> dict[tuple[float, float], Policy]:
        return {form: self._policy(planner, horizon, self._fit(planner, gathered, *form)) for form in _FORMS}

    def _affordable_sequences(self, decision_work: float) -> int:
        least, most = _SEQUENCES
        return int(min(max(_COMPARISON_WORK / decision_work / self.tasks, least), most))

    def _learn(self, horizons: Mapping[Planner, float]) -> tuple[dict[Planner, dict[str, list[Experience]]], float]:
        """Each round plans by the value so far, fitted to all earlier rounds. Returns a decision's work too.

        The first plans at a horizon of at least 1, since a shorter one weighs too few ends to learn from.
        """
        simulator = Simulator(self.assembly.choosers, self.tasks, self.seed)
        groups = self._groups()
        gathered = {planner: {key: list[Experience]() for key in groups} for planner in TUNED}
        for done in range(self.rounds):
            policies = {
                planner: self._policy(planner, max(horizons[planner], 1.0), self._fit(planner, gathered[planner]))
                for planner in TUNED
            }
            turns = list(product(groups, TUNED, range(done * _EPISODES, (done + 1) * _EPISODES)))
            episodes = []
            for key, planner, number in turns:
                layouts = groups[key]
                episodes.append(Episode(policies[planner], layouts[number % len(layouts)], number))

            experiences = self._map(f"round {done + 1} of {self.rounds}", simulator, episodes, Experience)
            for (key, planner, _), experience in zip(turns, experiences, strict=True):
                gathered[planner][key].append(experience)
        works = [each.work for own in gathered.values() for group in own.values() for each in group]
        return gathered, fmean(works or [_COMPARISON_WORK])

    def _fit(
        self, planner: Planner, gathered: Mapping[str, Sequence[Experience]], ridge: float = FIRM, factor: float = 1.0
    ) -> dict[str, LongRun]:
        return {
            key: Iteration(own, self.assembly.team, planner).fit(discount(self.tasks), ridge).times(factor)
            for key, own in gathered.items()
            if _has_pairs(own)
        }

    def _groups(self) -> dict[str, list[str]]:
        """The layouts that each value is learnt in, by its key. Only one that is trained on gets a value of its own."""
        scenario = self.assembly.scenario
        training = scenario.layout_names("training")
        judged = scenario.layout_names("validation")
        if len(judged) > _OWN_LAYOUTS or not set(judged) <= set(training):
            return {ANY_LAYOUT: training}
        return {self.assembly.choosers[name].parts.key: [name] for name in judged}

    def _policy(self, planner: Planner, horizon: float, values: Mapping[str, LongRun] | None = None) -> Policy:
        return self.assembly.policy(planner)._replace(horizon=horizon, long_run=values or {})

    def _costs(
        self, stage: str, policies: Mapping[Planner, Mapping[_Item, Policy]], numbers: range
    ) -> dict[Planner, dict[_Item, Sequence[float]]]:
        """In each policy's place, the cost of each sequence."""
        arms = [Arm(planner, policy) for planner, own in policies.items() for policy in own.values()]
        trials = Trials(self.assembly.choosers, arms, self.assembly.team, "validation", self.tasks, self.seed)
        ordered = sorted(numbers, key=trials.layout_name) if arms else []
        columns = zip(*self._map(stage, partial(_totals, trials), ordered, list[float]), strict=True)
        return {planner: {key: next(columns) for key in own} for planner, own in policies.items()}

    def _map(
        self, stage: str, function: Callable[[_Item], _Result], items: Sequence[_Item], kind: type[_Result]
    ) -> list[_Result]:
        def work(due: Sequence[int]) -> Generator[tuple[int, _Result], None, None]:
            with (
                self.progress(stage, len(due)) as advance,
                closing(self.workers.map(function, [items[number] for number in due])) as results,
            ):
                for number, result in zip(due, results, strict=True):
                    advance(1)
                    yield number, result

        numbers = range(len(items))
        if self.shelf is None:
            return [result for _, result in work(numbers)]
        return list(resumed(numbers, _Stage(self.shelf / stage.replace(" ", "-"), kind), work))


class _Stage(Generic[_Result]):
    """The store of one stage of tuning, with a file for each finished item."""

    def __init__(self, stem: Path, kind: type[_Result]) -> None:
        self._stem = stem
        self._adapter = TypeAdapter(kind)

    def has(self, number: int) -> bool:
        return self._path(number).exists()

    def write(self, number: int, result: _Result) -> None:
        write_atomically(self._path(number), json.dumps(result))

    def read(self, number: int) -> _Result:
        return self._adapter.validate_json(self._path(number).read_bytes())

    def _path(self, number: int) -> Path:
        return self._stem.with_name(f"{self._stem.name}-{number}.json")


def _has_pairs(experiences: Sequence[Experience]) -> bool:
    return any(experience.pairs for experience in experiences)


def _least(costs: Mapping[_Item, Sequence[float]]) -> _Item:
    """Of equals, the first."""
    return min(costs, key=lambda key: sum(costs[key]))


def _totals(trials: Trials, sequence: int) -> list[float]:
    return [sum(step.cost for step in steps) for steps in trials(sequence)]
