"""Which goals errands must still leave alone, by the scenario's `keep`."""

from typing import Generic, NamedTuple, TypeVar

_Goal = TypeVar("_Goal")


class Kept(NamedTuple, Generic[_Goal]):
    goal: _Goal
    tasks: int  # that are still to come before it lapses


def one_task_later(kept: tuple[Kept[_Goal], ...], latest: Kept[_Goal] | None) -> tuple[Kept[_Goal], ...]:
    """`latest` is that task's own, if it reached its goal."""
    older = (Kept(goal, tasks - 1) for goal, tasks in kept if not latest or goal != latest.goal or tasks > latest.tasks)
    return tuple(each for each in (*older, latest) if each and each.tasks > 0)
