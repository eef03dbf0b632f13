"""Finds what is probably wrong with a scenario, although it can be read."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from courteous.domains.grounding.states import union
from courteous.domains.scenarios.layout import Layout, Task
from courteous.planners.budget import Budget, Effort
from courteous.planners.diagnosis.invariants import breaches
from courteous.planners.outcomes import Status
from courteous.planners.search.reasons import explained
from courteous.planners.search.solver import solvers_for
from courteous.planners.search.transforms.strips import NotPlainError, Unfolder
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.settings import SolverSettings


class Finding(NamedTuple):
    robot: str
    message: str
    is_impossible: bool = False


def check_layout(
    layout: Layout, settings: SolverSettings, advance: Callable[[], None] = lambda: None
) -> Iterator[Finding]:
    """`advance` is called for each task."""
    solvers, grounding = solvers_for(layout, Subjects(layout), settings), layout.grounding
    for robot in layout.robots:
        is_named = robot in layout.problem.vocabulary.objects
        actors = {layout.actor(action) for action in layout.actions(robot)}
        if not actors or (is_named and robot not in actors and actors != {None}):
            yield Finding(robot, "has no actions")
        if not (tasks := layout.tasks[robot]) and layout.scenario.file.robots[robot].tasks:
            yield Finding(robot, "has no tasks: its `each` lists find no objects")
        solvers[robot].warm_up(start := layout.begin(robot, layout.start))
        for task in tasks:
            outcome = solvers[robot].cost(start, task.goal, Effort.RANK, budget := Budget(settings.time_limit))
            if not outcome.solved:
                outcome = solvers[robot].cost(start, task.goal, Effort.PROVE, budget, outcome)
            advance()
            outcome = explained(outcome, grounding, solvers[robot].actions, start, layout.formula(task))
            if outcome.status is Status.UNSOLVABLE:
                how = "" if not task.goal.cases else " from the start state"
                yield Finding(robot, f"impossible{how}: {task.goal_text}", is_impossible=True)
            elif not outcome.solved:
                yield Finding(robot, f"no plan was found ({outcome.reason or outcome.status}): {task.goal_text}")
    for robot, key, fault in breaches(layout, solvers):
        yield Finding(robot, f"{key} breaks an invariant of the domain: {fault}")
    lasting = _Lasting(layout)
    for task in (task for tasks in layout.tasks.values() for task in tasks):
        if grounding.goal(task.formula).cases and lasting.stays_met(task):
            yield Finding(task.robot, f"costs nothing for ever once it is met, as nothing undoes it: {task.goal_text}")


class _Lasting:
    """Which atoms something can switch: any action, any `given` or `after`, or the reset."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        outside = [*layout.given.values(), *(task.after for tasks in layout.tasks.values() for task in tasks)]
        changes = [(action.may_add, action.may_delete) for action in layout.grounding.actions]
        changes += [(stroke.add, stroke.delete) for effect in outside for stroke in effect]
        self._added = union(add for add, _ in changes) | layout.reset & layout.home
        self._deleted = union(delete for _, delete in changes) | layout.reset & ~layout.home

    def stays_met(self, task: Task) -> bool:
        grounding = self._layout.grounding
        with suppress(NotPlainError):
            cases = Unfolder(grounding.strata).goal(grounding.goal(task.formula)).cases
            return any(not case.true & self._deleted and not case.false & self._added for case in cases)
        return False
