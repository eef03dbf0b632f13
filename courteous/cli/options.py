"""Options that several commands share. Nothing here may be slow to import."""

import functools
import inspect
import math
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any

import click

from courteous.cli.display import tell_stage
from courteous.planners.settings import IDLE_WEIGHT, PlanningSettings, SamplingSettings, SolverSettings

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(path_type=Path, readable=False)  # the reader reports faults, with the exit code for bad input
COUNT = click.IntRange(1)


class Finite(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class Listed(click.ParamType):  # type: ignore[type-arg]
    """Values with commas between them."""

    name = "a,b,..."

    def __init__(self, item: Any = click.STRING) -> None:
        self._item = item

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[Any, ...]:
        parts = [part.strip() for part in value.split(",")] if isinstance(value, str) else value
        return tuple(dict.fromkeys(self._item.convert(part, param, ctx) for part in parts))


def choice(values: type[StrEnum]) -> "click.Choice[str]":
    return click.Choice([value.value for value in values], case_sensitive=False)


def together(*options: Decorator) -> Decorator:
    """Several arguments and options as one, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _bundle(name: str, make: Callable[..., object], *options: Decorator) -> Decorator:
    """Options that reach a command as the one argument `name`, which `make` builds from them by their names."""
    parameters = inspect.signature(make).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**arguments: Any) -> None:
            own = {key: arguments.pop(key) for key in parameters if key in arguments}
            command(**arguments, **{name: make(**own)})

        return together(*options)(bundled)

    return decorate


scenario = click.argument("scenario")
out = click.option("--out", type=FOLDER, required=True, help="The folder to write to.")
seed = click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="Fixes every random choice.")
tasks = click.option("--tasks", type=COUNT, default=30, help="The length of a task sequence.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
verbose = click.option(
    "-v",
    "--verbose",
    "trace",
    is_flag=True,
    callback=lambda _, __, is_on: tell_stage if is_on else None,
    help="Tell the stages of each decision, with their work and results.",
)
jobs = click.option("--jobs", type=COUNT, help="Worker processes.  [default: all cores]")
robots = click.option(
    "--robots",
    type=Listed(),
    default=(),
    help="The team: who gets tasks, and whose future cost counts.  [default: all]",
)
horizon = click.option(
    "--horizon",
    type=Finite(0),
    help="Look one task ahead with this weight; the paper's is 1.  [default: as tuned, or the long-run value]",
)
estimators = click.option("--estimators", type=FOLDER, help="What `courteous tune` or `train` wrote.")
lookahead = click.option("--lookahead", is_flag=True, help="Find future costs by solving, with nothing stored.")
upcoming = click.option(
    "--upcoming",
    type=FILE,
    help="The tasks that are known to come next: ROBOT=GOAL or GOAL on each line, or a CSV log.",
)
now = click.option(
    "--now",
    metavar="TIME",
    help="Expect the tasks that the scenario's log has at this time of day.  [default: any time]",
)
idle_weight = click.option(
    "--idle-weight", type=Finite(0, min_open=True), default=IDLE_WEIGHT, help="What idle work counts for, beside tasks."
)

solver = _bundle(
    "solver",
    SolverSettings,
    click.option(
        "--solver",
        "name",
        default=SolverSettings.name,
        help="auto (in process where possible), fast-downward, or an engine of unified-planning.",
    ),
    click.option(
        "--time-limit",
        type=Finite(0, 10**6, min_open=True),
        default=SolverSettings.time_limit,
        help="Seconds for a whole decision or schedule, for a label, or for the check of a task.",
    ),
    click.option(
        "--memory-limit", type=COUNT, default=SolverSettings.memory_limit, help="Megabytes for Fast Downward."
    ),
)
sampling = _bundle(
    "sampling",
    lambda kind, errands, candidates: SamplingSettings(errands if kind == "errands" else 0, candidates),
    click.option(
        "--sampling",
        "kind",
        type=click.Choice(["errands", "placements"]),
        default="errands",
        help="`placements` only varies where the things that the task touches end up.",
    ),
    click.option(
        "--errands", type=COUNT, default=SamplingSettings.errands, help="The most other things that a plan sees to."
    ),
    click.option("--candidates", type=COUNT, default=SamplingSettings.candidates, help="The most plans to try."),
)
planning = _bundle("planning", PlanningSettings, estimators, lookahead, robots, horizon, sampling, solver)
planning_without_horizon = _bundle("planning", PlanningSettings, estimators, lookahead, robots, sampling, solver)
workers = together(
    jobs, click.option("--cluster", metavar="ADDRESS", help="Run on the dask.distributed scheduler there.")
)
