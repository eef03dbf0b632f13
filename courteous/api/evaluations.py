"""Compares planners on the same task sequences, or on a day from a log."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, SkipValidation

from courteous.api.arguments import checked
from courteous.api.displays import Displayed, Rows
from courteous.api.notes import warn
from courteous.api.own_planners import PlannerLike, policy_of
from courteous.api.planning_options import names, planning_settings
from courteous.api.scenarios import ScenarioLike
from courteous.domains.pddl.syntax import Source, fold
from courteous.domains.scenarios.logs import read_log
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators.assembly import Assembly
from courteous.evaluation.runs import PREPARED, Run, arms_for, write_run
from courteous.evaluation.summary import TURNS, by_planner
from courteous.evaluation.tables import headline, planner_rows, saving_rows
from courteous.evaluation.trials import Idle, Trials
from courteous.planners.budget import Trace
from courteous.planners.settings import DELAY_WEIGHT, DISPATCHED_IDLE_WEIGHT, IDLE_WEIGHT, Planner
from courteous.system.errors import InputError, UsageError
from courteous.system.progress import Progress, unwatched
from courteous.system.workers import Workers

_SEQUENCES = 20
_TASKS = 30


class Evaluation(Displayed):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._summary = run.summary

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json: `planners` and `savings`."""
        return self._summary.model_dump()

    @property
    def steps(self) -> list[dict[str, Any]]:
        """A record for each task, with the keys of steps.jsonl."""
        return [step.model_dump(mode="json") for step in self._run.steps]

    def tables(self) -> list[Rows]:
        return [planner_rows(self._summary), *([saving_rows(self._summary)] if self._summary.savings else [])]

    def remarks(self) -> Iterator[str]:
        if self._summary.has_failures or (self._summary.is_day and self._summary.savings):
            yield f"{headline(self._summary)}."

    def charts(self) -> Iterator[bytes]:
        from courteous.evaluation.charts import Chart

        runs = by_planner(self._run.steps)
        if self._summary.is_day:
            yield Chart().responses({name: sequences[0] for name, sequences in runs.items()})
        else:
            yield Chart().costs_along(runs)
            yield Chart().costs_per_robot(self._summary)


@checked
def evaluate(
    scenario: SkipValidation[ScenarioLike],
    *,
    out: str | Path | None = None,
    planners: Mapping[str, PlannerLike] | str | list[str] = list(Planner),  # noqa: B006
    sequences: PositiveInt | None = None,
    tasks: PositiveInt | None = None,
    seed: NonNegativeInt = 0,
    concurrent: bool = False,
    log: str | Path | None = None,
    fail: Mapping[str, Annotated[float, Field(ge=0, le=1)]] = {},
    known: NonNegativeInt = 0,
    delay_weight: NonNegativeFloat = DELAY_WEIGHT,
    idle: str | list[str] = [],  # noqa: B006
    budget: NonNegativeFloat | None = None,
    idle_weight: PositiveFloat | None = None,
    jobs: PositiveInt | None = None,
    cluster: str | None = None,
    progress: Progress = unwatched,
    trace: Trace | None = None,
    **planning: Any,
) -> Evaluation:
    """Does what `courteous evaluate` does. With no `out`, it stores nothing.

    `planners` may map names to planners of one's own. Each is compared with those before it.
    """
    if bool(idle) != (budget is not None):
        raise UsageError("--idle and --budget go together")
    if fail and not (log or concurrent):
        raise UsageError("--fail needs --log or --concurrent")
    if log and (known or tasks):
        raise UsageError("with --log, the file says which tasks come and when, so --tasks and --known do not apply")
    site = Scenario.load(scenario)
    day = read_log(Source.read(Path(log))) if log else None
    length = len(day.tasks) if day else tasks or _TASKS
    sequences = sequences or (1 if day else _SEQUENCES)
    idle_weight = idle_weight or (DISPATCHED_IDLE_WEIGHT if day or concurrent else IDLE_WEIGHT)
    idlers = Idle(tuple(map(site.robot, names(idle))), budget or 0.0, idle_weight)

    named = _named(planners)
    settings = planning_settings(planning)
    if list(named.values()) == [Planner.MYOPIC]:
        settings = replace(settings, lookahead=True)
    assembly = Assembly.of(site, settings, idlers.robots)
    policies = {name: policy_of(planner, assembly) for name, planner in named.items()}
    arms = arms_for(policies, idlers, concurrent, delay_weight, known, is_day=bool(day))
    chances = {fold(action).strip(): chance for action, chance in fail.items()}
    trials = Trials(
        assembly.choosers, arms, assembly.team, "test", length, seed, bool(trace), day, chances, assembly.takers
    )

    identity = assembly.estimators and assembly.estimators.identity
    with (
        nullcontext(out) if out else TemporaryDirectory() as folder,
        progress("tasks", sequences * len(arms) * length) as advance,
    ):
        run = write_run(Path(folder), trials, sequences, identity, Workers(jobs, cluster), advance, trace)
    warn(run.misfits)
    return Evaluation(run)


def _named(planners: Mapping[str, PlannerLike] | str | Iterable[str]) -> Mapping[str, PlannerLike]:
    """Ours come in their usual order, unless they are given names."""
    if not planners:
        raise InputError("there are no planners to compare")
    if not isinstance(planners, Mapping):
        chosen = set(map(Planner.named, names(planners)))
        return {planner.value: planner for planner in Planner if planner in chosen}
    for name in planners:
        if not re.fullmatch(r"\w[\w .+-]*", name) or name == PREPARED or name.endswith(TURNS):
            rule = f"it takes letters, digits, spaces and . + - _, is not '{PREPARED}', and does not end in '{TURNS}'"
            raise InputError(f"'{name}' cannot be the name of a planner: {rule}")
    return planners
