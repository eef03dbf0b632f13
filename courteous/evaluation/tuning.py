"""Learns a value for each planner to store, and keeps it only if it does best on sequences of its own."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Generic, NamedTuple, TypeVar

from pydantic import TypeAdapter

from courteous.domains.scenarios.layout import Layout
from courteous.estimators.assembly import Assembly
from courteous.estimators.config import POLICY_ITERATION
from courteous.estimators.policy_iteration import Learner, Learnt
from courteous.estimators.store import Tuned
from courteous.evaluation.summary import paired_saving
from courteous.evaluation.trials import Arm, Trials
from courteous.planners.anticipation.long_run import layout_key
from courteous.planners.settings import Planner
from courteous.system.files import write_atomically
from courteous.system.progress import Progress
from courteous.system.resuming import resumed
from courteous.system.workers import Workers

TUNED = (Planner.SELFISH, Planner.COURTEOUS)
UNTUNED = "untuned"

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Verdict(NamedTuple):
    """For one planner. Costs are those of each sequence."""

    rules: Mapping[str, Tuned]
    costs: Mapping[str, Sequence[float]]  # by rule
    myopic_costs: Sequence[float]

    @property
    def best(self) -> str:
        """The cheapest rule, unless the sequences cannot tell it from myopic planning. Of equals, the first."""
        cheapest = min(self.costs, key=lambda rule: sum(self.costs[rule]))
        saving, margin = self.saving(cheapest)
        is_clear = saving is not None and margin is not None and saving > margin
        return cheapest if is_clear else UNTUNED

    def saving(self, rule: str) -> tuple[float | None, float | None]:
        return paired_saving(self.costs[rule], self.myopic_costs)


@dataclass(frozen=True)
class Tuning:
    """Both planners get the same sequences, sampler, horizons and effort."""

    assembly: Assembly
    horizons: Sequence[float]
    sequences: int
    rounds: int
    tasks: int
    seed: int
    workers: Workers
    progress: Progress
    shelf: Path | None  # finished work is kept there, and not done again

    def run(self) -> dict[Planner, Verdict]:
        given = {f"horizon {horizon:g}": Tuned(horizon) for horizon in sorted(self.horizons) if horizon}
        learnt = self._learn() if self.rounds else {}
        rules = {planner: {UNTUNED: Tuned(), **given, **learnt.get(planner, {})} for planner in TUNED}

        assembly = self.assembly
        arms = [Arm(Planner.MYOPIC, assembly.policy(Planner.MYOPIC))]
        for planner, own in rules.items():
            arms += [Arm(name, assembly.policy(planner, tuned)) for name, tuned in own.items()]
        trials = Trials(assembly.choosers, arms, assembly.team, "validation", self.tasks, self.seed)
        numbers = sorted(range(self.sequences), key=trials.layout_name)
        by_arm = zip(*self._map("sequences", partial(_totals, trials), numbers, list[float]), strict=True)

        myopic = next(by_arm)
        return {planner: Verdict(own, {name: next(by_arm) for name in own}, myopic) for planner, own in rules.items()}

    def _learn(self) -> dict[Planner, dict[str, Tuned]]:
        """A value for each layout if they are few and serve for validation too. Else only a horizon carries over."""
        assembly = self.assembly
        training = assembly.scenario.layout_names("training")
        judged = assembly.scenario.layout_names("validation")
        are_own = len(judged) <= POLICY_ITERATION.own_layouts and set(judged) <= set(training)
        layouts = judged if are_own else training[: POLICY_ITERATION.own_layouts]

        learner = Learner(assembly.choosers, assembly.settings.sampling, self.rounds, self.tasks, self.seed)
        jobs = list(product(TUNED, layouts))
        values = dict(zip(jobs, self._map("values", learner, jobs, Learnt), strict=True))
        keys = {name: layout_key(Layout.named(assembly.scenario, name)) for name in layouts if are_own}
        rules = {}
        for planner in TUNED:
            if are_own:
                by_key = {key: values[planner, name].long_run for name, key in keys.items()}
                rules[planner] = {"learnt value": Tuned(long_run=by_key)}
            else:
                weight = fmean(values[planner, name].horizon for name in layouts)
                horizon = float(f"{weight:.2g}")
                rules[planner] = {f"learnt horizon {horizon:g}": Tuned(horizon)}
        return rules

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
        write_atomically(self._path(number), self._adapter.dump_json(result))

    def read(self, number: int) -> _Result:
        return self._adapter.validate_json(self._path(number).read_bytes())

    def _path(self, number: int) -> Path:
        return self._stem.with_name(f"{self._stem.name}-{number}.json")


def _totals(trials: Trials, sequence: int) -> list[float]:
    return [sum(step.cost for step in steps) for steps in trials(sequence)]
