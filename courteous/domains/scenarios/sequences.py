"""Seeded sequences of tasks."""

from collections.abc import Sequence
from random import Random

import numpy as np

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Split
from courteous.domains.scenarios.tasks import Task
from courteous.system.errors import InputError


def draw_tasks(layout: Layout, team: Sequence[str], length: int, split: Split, seed: int, number: int) -> list[Task]:
    """The team's robots take turns in shuffled order, each as often as its share of the demand.

    Each split has a random stream of its own, so no seed gives a test sequence that was trained on.
    """
    shares = layout.tasks.mix().shares(team)
    for robot in team:
        if not layout.tasks[robot] and (layout.scenario.file.robots[robot].tasks or not shares.any()):
            raise InputError(f"{robot} has no tasks in {layout.problem.origin}: its `each` lists find no objects")
    rng = Random(f"{split} {seed} {number}")
    if np.ptp(shares) == 0:
        rounds, rest = divmod(length, len(team))
        turns = [*team] * rounds + rng.sample(team, rest)
    else:
        points = (np.arange(length) + rng.random()) / length
        turns = [team[place] for place in np.searchsorted(np.cumsum(shares)[:-1], points, side="right").tolist()]
    rng.shuffle(turns)
    return [rng.choices(tasks, [task.weight for task in tasks])[0] for tasks in map(layout.tasks.__getitem__, turns)]
