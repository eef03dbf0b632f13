"""Finds what is probably wrong with a scenario, although it can be read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, State, union
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.budget import Budget, Effort
from courteous.planners.diagnosis.breaches import breaches
from courteous.planners.outcomes import Status
from courteous.planners.search.reasons import explained
from courteous.planners.search.solver import Solver, solvers_for
from courteous.planners.search.transforms.strips import NotStripsError
from courteous.planners.search.views import Analysis
from courteous.planners.settings import SolverSettings

_BATCH = 64  # tasks that are searched in one call. Progress is shown between calls
_MOST_IDLE_STATES = 100  # that `after` leads to. A counter would go on for ever


class Finding(NamedTuple):
    robot: str
    message: str
    is_impossible: bool = False


def check_layout(
    layout: Layout, settings: SolverSettings, advance: Callable[[], None] = lambda: None
) -> Iterator[Finding]:
    """Each finding comes as soon as it is made. `advance` is called for each task."""
    analysis = Analysis(layout)
    solvers = solvers_for(analysis, settings)
    yield from _idle_robots(layout)
    yield from _lasting_goals(analysis)
    yield from _never_any_work(layout)
    for robot in layout.robots:
        start = layout.dynamics.begin(robot, layout.start)
        solvers[robot].warm_up(start)
        tasks = layout.tasks[robot]
        for task, is_easy in zip(tasks, _are_easy(solvers[robot], start, tasks), strict=True):
            if not is_easy:
                yield from _unsolved(layout, solvers[robot], start, task, Budget(settings.time_limit))
            advance()
    for robot, key, example in breaches(layout, solvers):
        yield Finding(robot, f"{key} breaks an invariant of the domain: {example}")


def _idle_robots(layout: Layout) -> Iterator[Finding]:
    fleet = layout.fleet
    for robot in layout.robots:
        is_named = robot in layout.problem.vocabulary.objects
        # With no object of its own, or if no action takes a robot, it has those of nobody.
        is_passed_over = fleet.shares_work and is_named and (fleet.actors >= 0).any() and not fleet.is_by([robot]).any()
        if is_passed_over or not len(fleet.actions(robot)):
            yield Finding(robot, "has no actions")
        if not is_named and robot in layout.problem.vocabulary.types:
            members = layout.problem.vocabulary.members(frozenset([robot]))
            if members:
                yield Finding(robot, f"is a type, and no robot; list each of {', '.join(members[:5])} under `robots`")
        if not layout.tasks[robot] and layout.scenario.file.robots[robot].tasks:
            yield Finding(robot, "has no tasks: its `each` lists find no objects")
        elif not layout.tasks[robot] and layout.scenario.entries(robot):
            yield Finding(robot, "has no tasks: it can do none of the shared ones")


def _are_easy(solver: Solver, start: State, tasks: Sequence[Task]) -> Iterator[bool]:
    """For each task, whether a quick search finds a plan."""
    for first in range(0, len(tasks), _BATCH):
        goals = [task.goal for task in tasks[first : first + _BATCH]]
        yield from solver.have_quick_plans(start, goals) if solver.in_process else [False] * len(goals)


def _unsolved(layout: Layout, solver: Solver, start: State, task: Task, budget: Budget) -> Iterator[Finding]:
    outcome = solver.cost(start, task.goal, Effort.RANK, budget)
    if not outcome.solved:
        outcome = solver.cost(start, task.goal, Effort.PROVE, budget, outcome)
    outcome = explained(outcome, layout.grounding, solver.actions, start, layout.tasks.formula(task))
    if outcome.status is Status.UNSOLVABLE:
        how = " from the start state" if task.goal.cases else ""
        yield Finding(task.robot, f"impossible{how}: {task.goal_text}", is_impossible=True)
    elif not outcome.solved:
        yield Finding(task.robot, f"no plan was found ({outcome.reason or outcome.status}): {task.goal_text}")


def _never_any_work(layout: Layout) -> Iterator[Finding]:
    """If every task is met at the start and in all that follows from doing nothing, no plan ever has an action."""
    tasks = list(layout.tasks.all)
    states = [layout.start]
    for state in states:
        for task in tasks:
            start = layout.dynamics.begin(task.robot, state)
            if not layout.grounding.meets(task.goal, start) or len(states) > _MOST_IDLE_STATES:
                return
            after = layout.dynamics.finish(task, start)
            if after not in states:
                states.append(after)
    for task in tasks:
        yield Finding(task.robot, f"is true at the start, and no task ever undoes it: {task.goal_text}")


def _lasting_goals(analysis: Analysis) -> Iterator[Finding]:
    """Those that no action, no `given` or `after`, and no reset can undo."""
    layout = analysis.layout
    dynamics = layout.dynamics
    outside = [change for effect in dynamics.effects for change in effect]
    switchable = layout.grounding.actions.may_bring_about.also(Condition.of(dynamics.home, dynamics.reset))
    added = switchable.true | union(change.add for change in outside)
    deleted = switchable.false | union(change.delete for change in outside)
    for task in layout.tasks.all:
        goal = layout.grounding.goal(task.formula)
        with suppress(NotStripsError):
            cases = () if goal.axioms else analysis.strips.goal(goal).cases
            if any(not case.true & deleted and not case.false & added for case in cases):
                yield Finding(
                    task.robot, f"costs nothing for ever once it is met, as nothing undoes it: {task.goal_text}"
                )
