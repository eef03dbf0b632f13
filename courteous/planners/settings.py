"""What a user may choose about planning. These are plain values, so they can be stored and sent."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from courteous.planners.outcomes import Engine
from courteous.planners.search.external.fast_downward import FastDownward, is_installed
from courteous.system.errors import InputError

IDLE_WEIGHT = 0.1
"""What an idle robot's work counts for, beside the same work during a task."""

DISPATCHED_IDLE_WEIGHT = 0.25
"""The same for a dispatcher's idle robots. They have no budget, and their errands may get in the way of a task."""

DELAY_WEIGHT = 1.0
"""When robots work at the same time: what a unit of time for which a plan holds robots idle counts for, in cost."""


class Planner(StrEnum):
    """Whose future cost counts: nobody's, the acting robot's, or the whole team's."""

    MYOPIC = "myopic"
    SELFISH = "selfish"
    COURTEOUS = "courteous"

    @classmethod
    def named(cls, name: str) -> "Planner":
        if name not in list(cls):
            raise InputError(f"there is no planner '{name}'; choose one of {', '.join(cls)}")
        return cls(name)

    def counts(self, robot: str, team: tuple[str, ...]) -> tuple[str, ...]:
        return {Planner.MYOPIC: (), Planner.SELFISH: (robot,) * (robot in team), Planner.COURTEOUS: team}[self]


@dataclass(frozen=True)
class SolverSettings:
    name: str = "auto"  # in process where possible; or "fast-downward"; or an engine of unified-planning
    time_limit: float = 30.0  # seconds for a whole decision
    memory_limit: int = FastDownward.memory_limit

    def __post_init__(self) -> None:
        if not self.time_limit >= 0:
            raise InputError(f"the time limit must be a number of seconds, not {self.time_limit}")

    @property
    def record(self) -> dict[str, object]:
        """For the manifest of a stored result."""
        return asdict(self)

    def engine(self) -> Engine | None:
        """The outside planner. Without Fast Downward, `auto` has none, and the searches in process do it all."""
        if self.name == "auto" and not is_installed():
            return None
        if self.name in ("auto", "fast-downward"):
            return FastDownward(self.memory_limit)
        from courteous.planners.search.external.unified import UnifiedPlanningEngine

        return UnifiedPlanningEngine(self.name)


@dataclass(frozen=True)
class SamplingSettings:
    errands: int = 8  # the most things, untouched by the task, that one plan may see to
    candidates: int = 60  # the most plans to solve for one decision
    edits: int = 600  # the most end states to score in one round


@dataclass(frozen=True)
class PlanningSettings:
    robots: tuple[str, ...] = ()  # the team; by default, all that have tasks
    estimators: Path | None = None
    lookahead: bool = False
    horizon: float | None = None
    sampling: SamplingSettings = SamplingSettings()
    solver: SolverSettings = SolverSettings()
