"""The tasks that a caller knows to come next, in the forms in which it may give them."""

from pydantic import BaseModel, ConfigDict

from courteous.api.arguments import checked
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.jobs import Job, read_job
from courteous.domains.scenarios.layout import Layout


class _Named(BaseModel):
    model_config = ConfigDict(extra="forbid")

    goal: str
    robot: str | None = None


Upcoming = str | tuple[str | None, str] | _Named
"""`ROBOT=GOAL` or a goal alone, a pair of a robot and a goal, or a mapping with the keys `goal` and `robot`."""


@checked
def read_upcoming(upcoming: list[Upcoming], layout: Layout) -> list[Job]:
    return [read_job(Source("upcoming", _as_text(task), number), layout) for number, task in enumerate(upcoming, 1)]


def _as_text(task: Upcoming) -> str:
    if isinstance(task, str):
        return task
    robot, goal = task if isinstance(task, tuple) else (task.robot, task.goal)
    return f"{robot}={goal}" if robot else goal
