"""Plans and schedules tasks that are given at the same time.

Every robot with a task gets its `given` at the start, and nothing is reset in between, so the expansion is an
ordinary plan of the user's domain.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, permutations
from typing import NamedTuple

from courteous.domains.ground.grounding import InvalidPlanError
from courteous.domains.ground.states import Condition, Goal, Plan, State
from courteous.domains.layout import Layout, Task
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status, UnsolvedError
from courteous.planners.reductions.subjects import Subjects
from courteous.planners.schedules.cutter import Cutter
from courteous.planners.schedules.operators import Schedule, fuse
from courteous.planners.schedules.options import Option
from courteous.planners.settings import SolverSettings
from courteous.planners.solving.solver import Solver
from courteous.planners.termination import Termination

_ORDERS = 24


class Together(NamedTuple):
    layout: Layout
    tasks: Sequence[Task]
    start: State
    schedule: Schedule
    kept: Condition  # the literals of the goals that still hold at the end
    undone: tuple[int, ...]  # the tasks whose goals are reached, and then had to give way to others

    @property
    def plan(self) -> Plan:
        return tuple(action for option in self.schedule.expansion() for action in option.plan)

    def check(self) -> None:
        """Replay the expansion in the user's domain. Each goal must hold when its task closes."""
        grounding, state = self.layout.grounding, self.start
        expansion = self.schedule.expansion()
        closing = {option.task: number for number, option in enumerate(expansion)}
        for number, option in enumerate(expansion):
            state = grounding.replay(state, grounding.plan(state, (action.call for action in option.plan)))
            task = self.tasks[option.task]
            if closing[option.task] == number and not grounding.meets(grounding.goal(task.formula), state):
                raise InvalidPlanError(f"the schedule misses the goal {task.goal_text}")
        if len(closing) < len(self.tasks) or self.kept.unmet(state):
            raise InvalidPlanError("the schedule ends before its goals are met")


class Scheduler:
    def __init__(self, layout: Layout, settings: SolverSettings) -> None:
        self._layout, self._cutter = layout, Cutter(layout)
        self._settings, self._budget, subjects = settings, Budget(), Subjects(layout)

        def solver(robots: frozenset[str]) -> Solver:
            actions = [action for action in layout.grounding.actions if layout.actor(action) in (*robots, None)]
            return Solver(layout, actions, subjects, settings)

        self._solver = cache(solver)
        """Plans with the actions of these robots."""

    def schedule(self, tasks: Sequence[Task], termination: Termination) -> Together:
        """Of some orders in which to plan the tasks, the one that undoes the fewest goals and then ends first."""
        start = self._layout.start
        for robot in dict.fromkeys(task.robot for task in tasks):
            start = self._layout.begin(robot, start)
        for robot in {task.robot for task in tasks}:
            self._solver(frozenset([robot])).warm_up(start)
        found, failures, self._budget = list[Together](), [], Budget(self._settings.time_limit)
        for order in _orders(tasks):
            if found and not self._budget.seconds:
                break
            try:
                found.append(self._in_order(tasks, order, start, termination))
            except UnsolvedError as failure:
                failures.append(failure)
        if not found:
            raise failures[0]
        best = min(found, key=lambda each: (len(each.undone), each.schedule.makespan))
        best.check()
        return best

    def _in_order(
        self, tasks: Sequence[Task], order: Sequence[int], start: State, termination: Termination
    ) -> Together:
        grounding, state, options = self._layout.grounding, start, list[Option]()
        reached: dict[int, Condition] = {}
        for number in order:
            task = tasks[number]
            outcome = self._solve(task.robot, state, task.goal.also(_all(reached)))
            outcome = outcome if outcome.solved or not reached else self._solve(task.robot, state, task.goal)
            if not outcome.solved:
                # Another order, or other plans for the earlier tasks, might have left a way.
                is_open = outcome.status is Status.UNSOLVABLE and not self._is_hopeless(tasks, task, start)
                raise UnsolvedError(Status.GAVE_UP if is_open else outcome.status, f"{task.robot}={task.goal_text}")
            options += self._cutter.cut(number, task, state, outcome.plan, as_turn=False)
            state = grounding.replay(state, outcome.plan)
            reached = {n: literals for n, literals in reached.items() if not literals.unmet(state)}
            reached[number] = options[-1].initiation
        undone = tuple(n for n, task in enumerate(tasks) if not grounding.meets(grounding.goal(task.formula), state))
        return Together(self._layout, tasks, start, fuse(options, termination), _all(reached), undone)

    def _solve(self, robot: str, state: State, goal: Goal) -> Outcome:
        """Colleagues have work of their own, so they help only where the robot cannot manage alone."""
        outcome = self._solve_with([robot], state, goal)
        if outcome.solved or self._layout.scenario.file.actors == "own":
            return outcome
        return self._solve_with(self._layout.bodies, state, goal)

    def _solve_with(self, robots: Iterable[str], state: State, goal: Goal) -> Outcome:
        """No one task may take the time of all those after it."""
        return self._solver(frozenset(robots)).solve(state, goal, Effort.PROVE, self._budget.part(0.5))

    def _is_hopeless(self, tasks: Sequence[Task], task: Task, start: State) -> bool:
        """Whether the task is impossible even for all the robots that may act."""
        robots = self._layout.bodies if self._layout.scenario.file.actors == "all" else (each.robot for each in tasks)
        return self._solve_with(robots, start, task.goal).status is Status.UNSOLVABLE


def _all(reached: dict[int, Condition]) -> Condition:
    whole = Condition()
    for literals in reached.values():
        whole = whole.also(literals)
    return whole


def _orders(tasks: Sequence[Task]) -> Iterator[list[int]]:
    """Each robot keeps its own tasks in the order given. Robots take turns, in each of some orders."""
    robots = list(dict.fromkeys(task.robot for task in tasks))
    rounds = [sum(earlier.robot == task.robot for earlier in tasks[:n]) for n, task in enumerate(tasks)]
    for turns in islice(permutations(robots), _ORDERS):
        yield [n for *_, n in sorted((rounds[n], turns.index(task.robot), n) for n, task in enumerate(tasks))]
