"""Learns what a state is worth over the tasks to come."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, SkipValidation

from courteous.api.arguments import checked
from courteous.api.displays import Rows, Stored
from courteous.api.planning_options import planning_settings
from courteous.api.scenarios import ScenarioLike
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators.assembly import Assembly
from courteous.estimators.store import tuning_in
from courteous.evaluation.tables import percentage
from courteous.evaluation.tuning import Tuning, Verdict
from courteous.planners.settings import Planner
from courteous.system.errors import UsageError
from courteous.system.numerals import amount
from courteous.system.progress import Progress, unwatched
from courteous.system.workers import Workers


class Tuned(Stored):
    def __init__(self, folder: Path | None, verdicts: Mapping[Planner, Verdict], tasks: int) -> None:
        super().__init__(folder)
        self._verdicts = verdicts
        self._tasks = tasks

    @property
    def kept(self) -> dict[str, str]:
        """For each planner, the name of the rule that did best."""
        return {planner.value: verdict.best for planner, verdict in self._verdicts.items()}

    @property
    def savings(self) -> dict[str, dict[str, tuple[float | None, float | None]]]:
        """For each planner and rule, the saving against myopic planning and half its 95% interval."""
        verdicts = self._verdicts.items()
        return {planner.value: {rule: each.saving(rule) for rule in each.costs} for planner, each in verdicts}

    def tables(self) -> list[Rows]:
        myopic = next(iter(self._verdicts.values())).myopic_costs
        rows = [["planner", "rule", "mean cost", "saves (95%)", ""]]
        rows.append(["myopic", "", amount(fmean(myopic) / self._tasks), "", ""])
        for planner, verdict in self._verdicts.items():
            for rule, costs in verdict.costs.items():
                mark = "kept" if rule == verdict.best else ""
                rows.append(
                    [planner, rule, amount(fmean(costs) / self._tasks), percentage(*verdict.saving(rule)), mark]
                )
        return [rows]


@checked
def tune(
    scenario: SkipValidation[ScenarioLike],
    *,
    out: str | Path | None = None,
    horizons: tuple[NonNegativeFloat, ...] = (),
    rounds: NonNegativeInt = 5,
    sequences: PositiveInt = 10,
    tasks: PositiveInt = 30,
    seed: NonNegativeInt = 0,
    jobs: PositiveInt | None = None,
    cluster: str | None = None,
    progress: Progress = unwatched,
    **planning: Any,
) -> Tuned:
    """Does what `courteous tune` does. It stores the result in `out`, or else beside the estimators, if any."""
    settings = planning_settings(planning)
    if settings.horizon is not None:
        raise UsageError("tuning chooses the horizon; give those to try as --horizons")
    assembly = Assembly.of(Scenario.load(scenario), settings)
    folder = Path(out) if out else None if settings.lookahead else settings.estimators
    record = assembly.record | {
        "horizons": horizons,
        "rounds": rounds,
        "sequences": sequences,
        "tasks": tasks,
        "seed": seed,
    }
    with tuning_in(folder, assembly.scenario, assembly.team, assembly.estimators, record) as (shelf, store):
        tuning = Tuning(assembly, horizons, sequences, rounds, tasks, seed, Workers(jobs, cluster), progress, shelf)
        verdicts = tuning.run()
        store({planner: verdict.rules[verdict.best] for planner, verdict in verdicts.items()})
    return Tuned(folder, verdicts, tasks)
