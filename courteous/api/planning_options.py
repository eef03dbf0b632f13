"""The keywords about planning that the API's functions share. They are the options of the commands."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from courteous.planners.settings import PlanningSettings, SamplingSettings, SolverSettings
from courteous.system.errors import InputError, suggestion


class PlanningOptions(TypedDict, total=False):
    robots: Iterable[str]
    estimators: str | os.PathLike[str] | None
    lookahead: bool
    horizon: float | None
    sampling: SamplingSettings
    solver: SolverSettings
    time_limit: float | None  # takes the place of the one in `solver`


def planning_settings(options: Mapping[str, Any]) -> PlanningSettings:
    """From `PlanningOptions`, as a program gave them."""
    known = PlanningOptions.__annotations__
    for name in options:
        if name not in known:
            raise InputError(f"there is no keyword '{name}'{suggestion(name, known)}")
    solver = options.get("solver", SolverSettings())
    sampling = options.get("sampling", SamplingSettings())
    if not isinstance(solver, SolverSettings) or not isinstance(sampling, SamplingSettings):
        raise InputError("`solver` must be a SolverSettings, and `sampling` a SamplingSettings")
    time_limit = options.get("time_limit")
    estimators = options.get("estimators")
    return PlanningSettings(
        robots=names(options.get("robots", ())),
        estimators=Path(estimators) if estimators else None,
        lookahead=options.get("lookahead", False),
        horizon=options.get("horizon"),
        sampling=sampling,
        solver=solver if time_limit is None else replace(solver, time_limit=time_limit),
    )


def names(given: object) -> tuple[str, ...]:
    """From one or several, as text. One text is one name, and not its letters."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return () if given is None else (str(given),)
