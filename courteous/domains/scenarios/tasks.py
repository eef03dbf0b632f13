"""The task distribution: what each robot may be asked to do in one layout, and how often."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from courteous.domains.grounding.effects import Effect, ground_effect
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Goal
from courteous.domains.pddl.formulas import read_goal
from courteous.domains.pddl.model import TRUE, Formula, Junction
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.formulas import ScenarioFormulas
from courteous.system.errors import InputError
from courteous.system.loading import checkpoint

_MAX_TASKS_TIMES_ATOMS = 10**10  # each task's goal holds a bit for each atom, so this is about 1 GB


class Task(NamedTuple):
    robot: str
    goal_text: str  # as the scenario spells it, with the variables of `each` filled in
    after_text: str | None
    weight: float
    goal: Goal  # with `every_goal`
    after: Effect
    formula: Formula  # without `every_goal`
    keep: int = 0  # for so many tasks after it, no errand may undo `formula`
    duties: Formula | None = None  # what `goal` has of `every_goal`, if not all


class TaskDistribution(Mapping[str, tuple[Task, ...]]):
    """Maps each robot to its listed tasks."""

    def __init__(
        self, formulas: ScenarioFormulas, grounding: Grounding, like: "TaskDistribution | None" = None
    ) -> None:
        """`like` has the same ground tasks."""
        self._grounding = grounding
        self._keep = formulas.keep
        self.every_goal = formulas.every_goal
        self._listed: Mapping[str, tuple[Task, ...]] = like._listed if like else self._ground(formulas)
        self._by_goal: dict[str, dict[object, Task]] = like._by_goal if like else {}

    def __getitem__(self, robot: str) -> tuple[Task, ...]:
        return self._listed[robot]

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    @property
    def all(self) -> Iterator[Task]:
        return (task for tasks in self._listed.values() for task in tasks)

    def idle(self, robot: str) -> Task:
        """The task that asks for nothing."""
        return Task(robot, "", None, 1.0, self._idle_goal, (), TRUE)

    def for_goal(self, robot: str, goal: Formula | Source) -> Task:
        """A task from any goal. It has the `after` of the robot's listed task with that goal, if there is one."""
        text = goal.text if isinstance(goal, Source) else ""
        formula = read_goal(goal, self._grounding.problem.vocabulary) if isinstance(goal, Source) else goal
        ground = self._goal(formula)
        if robot not in self._by_goal:
            self._by_goal[robot] = {_meaning(task.goal): task for task in reversed(self._listed[robot])}
        if listed := self._by_goal[robot].get(_meaning(ground)):
            return listed._replace(goal_text=text or listed.goal_text, formula=formula)
        return Task(robot, text, None, 1.0, ground, (), formula, self._keep)

    def formula(self, task: Task) -> Formula:
        """All that its plan must achieve."""
        return Junction(True, (task.formula, task.duties or self.every_goal))

    @cached_property
    def _idle_goal(self) -> Goal:
        return self._goal(TRUE)

    def _goal(self, formula: Formula) -> Goal:
        return self._grounding.goal(Junction(True, (self.every_goal, formula)))

    def _ground(self, formulas: ScenarioFormulas) -> dict[str, tuple[Task, ...]]:
        grounding = self._grounding
        count = sum(map(len, formulas.tasks.values()))
        if count * len(grounding.atoms) > _MAX_TASKS_TIMES_ATOMS:
            raise InputError(
                f"{grounding.problem.origin}: {count:,} tasks times {len(grounding.atoms):,} atoms passes the limit "
                f"of {_MAX_TASKS_TIMES_ATOMS:,}"
            )

        # Like robots have like tasks.
        goals: dict[str, tuple[Formula, Goal]] = {}
        effect_of = cache(lambda changes: ground_effect(grounding, changes))
        listed = {}
        for robot, written in formulas.tasks.items():
            tasks = []
            for source, after_text, weight, after, keep in written:
                checkpoint(f"grounding the tasks of {robot}")
                if source.text not in goals:
                    formula = read_goal(source, grounding.problem.vocabulary)
                    goals[source.text] = formula, self._goal(formula)
                formula, goal = goals[source.text]
                tasks.append(Task(robot, source.text, after_text, weight, goal, effect_of(after), formula, keep))
            listed[robot] = tuple(tasks)
        return listed


def _meaning(goal: Goal) -> object:
    """The same for two goals that differ only in the order of their cases.

    Python hashes an int modulo 2^61 - 1, under which atoms 61 apart collide, so the sizes go in too.
    """
    return frozenset((case, case.true.bit_length(), case.false.bit_length()) for case in goal.cases), goal.axioms
