"""Labels states with each robot's future cost, as data to train on."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, SkipValidation

from courteous.api.arguments import checked
from courteous.api.displays import Rows, Stored
from courteous.api.notes import warn
from courteous.api.planning_options import names
from courteous.api.scenarios import ScenarioLike
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators.datasets import Dataset, write_datasets
from courteous.estimators.walks import Walker
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.settings import SolverSettings
from courteous.system.progress import Progress, unwatched
from courteous.system.workers import Workers


class Labelled(Stored):
    def __init__(self, folder: Path, datasets: Mapping[str, Dataset]) -> None:
        super().__init__(folder)
        self._datasets = datasets

    @property
    def records(self) -> dict[str, list[dict[str, Any]]]:
        """For each robot, a record for each state, with the keys of the dataset's lines."""
        return {robot: [record._asdict() for record in each.records] for robot, each in self._datasets.items()}

    def tables(self) -> list[Rows]:
        rows = [["robot", "states", "on unproven plans", "on time-outs"]]
        for robot, (_, _, records, _) in self._datasets.items():
            unproven = sum(bool(record.unproven) for record in records)
            timeouts = sum(bool(record.timeouts) for record in records)
            rows.append([robot, str(len(records)), str(unproven), str(timeouts)])
        return [rows]


@checked
def label(
    scenario: SkipValidation[ScenarioLike],
    *,
    out: str | Path,
    robot: str | None = None,
    robots: str | list[str] = [],  # noqa: B006
    states: PositiveInt = 10_000,
    tasks: PositiveInt = 30,
    seed: NonNegativeInt = 0,
    solver: SolverSettings = SolverSettings(),
    time_limit: NonNegativeFloat | None = None,
    jobs: PositiveInt | None = None,
    cluster: str | None = None,
    progress: Progress = unwatched,
) -> Labelled:
    """Does what `courteous data` does."""
    site = Scenario.load(scenario)
    team = site.team(names(robots))
    labelled = site.team([robot]) if robot else team
    choosers = Choosers(site, solver if time_limit is None else replace(solver, time_limit=time_limit), team)
    folder = Path(out)
    with progress("states", states) as advance:
        write_datasets(folder, Walker(choosers, team, labelled, tasks, seed), states, Workers(jobs, cluster), advance)
    datasets = {name: Dataset.read(folder / name) for name in labelled}
    reached = len(datasets[labelled[0]].records)
    if reached < states:
        warn([f"task sequences reach no more than these {reached} states"])
    return Labelled(folder, datasets)
