"""Finds a `given`, `after` or `reset` that leaves a state which the domain's own actions never could."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.effects import apply_effect
from courteous.domains.grounding.states import State, derive
from courteous.domains.scenarios.layout import Layout
from courteous.planners.search.solver import Solver

_TASKS = 40  # of each robot
_STRAY_ACTIONS = 8  # before each plan, since errands end a task in more ways than its cheapest plan does


class Breach(NamedTuple):
    robot: str
    key: str
    example: str


def breaches(layout: Layout, solvers: Mapping[str, Solver]) -> Iterator[Breach]:
    """Each robot and key at fault. It tries the keys on the ends of seeded plans."""
    if not layout.dynamics.reset and not any(layout.dynamics.effects):
        return
    rng = Random("invariants")
    for robot, tasks in layout.tasks.items():
        solver = solvers[robot]
        state = layout.start
        told = set()
        for task in (rng.sample(tasks, min(_TASKS, len(tasks))) * _TASKS)[:_TASKS]:
            start = layout.dynamics.begin(robot, state)
            changes = {"`given`": (state, start)}
            start = _strayed(layout, solver.actions, start, rng)
            outcome = solver.first_plan(start, task.goal)
            state = layout.start
            if outcome.solved:
                end = layout.grounding.replay(start, outcome.plan)
                after = apply_effect(layout.grounding, task.after, end)
                state = layout.dynamics.finish(task, end)
                changes |= {"`after`": (end, after), "`reset`": (after, state)}

            for key, change in changes.items():
                if fault := layout.mutexes.breach(*change):
                    state = layout.start
                    if key not in told:
                        told.add(key)
                        yield Breach(robot, key, fault)


def _strayed(layout: Layout, actions: ActionTable, state: State, rng: Random) -> State:
    """After some random actions. A name is drawn first, or nearly all would be moves."""
    for _ in range(_STRAY_ACTIONS):
        derived = derive(layout.grounding.strata, state)
        rows = np.flatnonzero(actions.meeting(derived))
        if not len(rows):
            break
        names = actions.source.calls.rows[actions.call[rows], 0]
        row = rng.choice(rows[names == rng.choice(np.unique(names).tolist())].tolist())
        after = actions[row].successor(state, derived)
        state = state if after is None else after
    return state
