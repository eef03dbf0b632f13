"""A line of `steps.jsonl`: one task, or one turn of an idle robot. Every table and report is made from these."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from courteous.planners.outcomes import Status
from courteous.system.documents import damaged, json_lines, read_json_lines


class Errand(BaseModel):
    """As `accounts.Item` has it."""

    model_config = ConfigDict(frozen=True)

    change: str
    cost: float
    saves: dict[str, float]
    averts_failure: bool = False


class Step(BaseModel):
    model_config = ConfigDict(frozen=True)

    planner: str
    problem: str
    sequence: int
    step: int
    kind: Literal["task", "prepare"]
    robot: str
    goal: str | None
    after: str | None
    status: Status
    plan: list[str]
    cost: int | float
    optimal: bool
    seconds: float
    extra: int | float  # what the plan costs beyond the myopic one
    added: list[str]  # how the next task finds the world changed
    removed: list[str]
    inexact: int  # unproven plans and time-outs within the future costs that lookahead gave
    misfit: str | None = None  # why the estimators were set aside for lookahead
    undid: bool | None = None  # whether an errand undid the task before it; version 1 does not say
    errands: list[Errand] = []  # their costs add up to `extra`; versions 1 and 2 do not list them
    start: float | None = None  # in a run in turns, an idle robot's takes place between tasks, and has no times
    end: float | None = None
    waiting: float | None = None
    working: dict[str, float] | None = None  # in a concurrent run, how long each robot acts
    task: int | None = None  # in a concurrent run, its place in the sequence or in the day
    starts: list[float] | None = None  # and when each action of the plan started
    failed_actions: int = 0
    arrival: float | None = None  # these four are for a day from a log, whose first task arrives at 0
    response: float | None = None  # from its arrival until its goal held for good
    deadline: float | None = None
    priority: int = 0

    @property
    def is_late(self) -> bool:
        """Whether it missed its deadline."""
        if self.deadline is None or self.arrival is None:
            return False
        return self.response is None or self.arrival + self.response > self.deadline


def spell_steps(steps: Iterable[Step]) -> str:
    return json_lines(step.model_dump(mode="json", exclude_defaults=True) for step in steps)


def read_steps(path: Path) -> list[Step]:
    try:
        return [Step.model_validate(record) for record in read_json_lines(path)]
    except ValidationError as error:
        raise damaged(path, error) from None
