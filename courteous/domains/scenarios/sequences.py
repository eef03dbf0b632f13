"""Seeded sequences of tasks."""

from collections.abc import Sequence
from random import Random

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Split
from courteous.domains.scenarios.tasks import Task
from courteous.system.errors import InputError


def draw_tasks(layout: Layout, team: Sequence[str], length: int, split: Split, seed: int, number: int) -> list[Task]:
    """The team's robots take equal turns in shuffled order.

    Each split has a random stream of its own, so no seed gives a test sequence that was trained on.
    """
    for robot in team:
        if not layout.tasks[robot]:
            raise InputError(f"{robot} has no tasks in {layout.problem.origin}: its `each` lists find no objects")
    rng = Random(f"{split} {seed} {number}")
    rounds, rest = divmod(length, len(team))
    turns = [*team] * rounds + rng.sample(team, rest)
    rng.shuffle(turns)
    return [rng.choices(tasks, [task.weight for task in tasks])[0] for tasks in map(layout.tasks.__getitem__, turns)]
