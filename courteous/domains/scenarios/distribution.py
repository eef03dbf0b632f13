"""The task distribution: what each robot may be asked to do in one layout, and how often."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from courteous.domains.grounding.effects import ground_effect
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Goal
from courteous.domains.pddl.formulas import read_goal
from courteous.domains.pddl.model import TRUE, Formula, Junction
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.capabilities import Capabilities
from courteous.domains.scenarios.demand import Logged, LoggedDemand, Mix, mix_of, split
from courteous.domains.scenarios.fleet import Fleet
from courteous.domains.scenarios.formulas import ScenarioFormulas
from courteous.domains.scenarios.task_lists import WrittenTask
from courteous.domains.scenarios.tasks import Task, meaning
from courteous.system.errors import InputError
from courteous.system.loading import checkpoint

_MAX_TASKS_TIMES_ATOMS = 10**10  # each task's goal holds a bit for each atom, so this is about 1 GB


class _Ground(NamedTuple):
    listed: Mapping[str, tuple[Task, ...]]
    mix: Mix  # over the whole day
    logged: LoggedDemand | None


class TaskDistribution(Mapping[str, tuple[Task, ...]]):
    """Maps each robot to its listed tasks."""

    def __init__(
        self, formulas: ScenarioFormulas, grounding: Grounding, fleet: Fleet, like: "TaskDistribution | None" = None
    ) -> None:
        """`like` has the same ground tasks."""
        self._grounding = grounding
        self._keep = formulas.keep
        self.every_goal = formulas.every_goal
        self._ground: _Ground = like._ground if like else _Grounder(formulas, grounding, fleet).ground()
        self._listed = self._ground.listed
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

    def period(self, time: float | None) -> int | None:
        """The period of the day that a time is in. None stands for the whole day."""
        logged = self._ground.logged
        return logged.frequencies.period(time) if logged and time is not None else None

    def mix(self, period: int | None = None) -> Mix:
        logged = self._ground.logged
        return logged.mix(period) if logged and period is not None else self._ground.mix

    def idle(self, robot: str) -> Task:
        """The task that asks for nothing."""
        return Task(robot, "", None, 1.0, self._idle_goal, (), TRUE)

    def for_goal(self, robot: str, goal: Formula | Source) -> Task:
        """A task from any goal. It has the `after` of the robot's listed task with that goal, if there is one."""
        task = self._unlisted(goal)
        return self._as_listed(robot, task) or task._replace(robot=robot)

    def for_anyone(self, goal: Formula | Source) -> dict[str, Task]:
        """The same for each robot that may take a goal: those that list it or, if none does, all."""
        task = self._unlisted(goal)
        listed = {robot: own for robot in self if (own := self._as_listed(robot, task))}
        return listed or {robot: task._replace(robot=robot) for robot in self}

    def formula(self, task: Task) -> Formula:
        """All that its plan must achieve."""
        return Junction(True, (task.formula, task.duties or self.every_goal))

    @cached_property
    def _idle_goal(self) -> Goal:
        return self._goal(TRUE)

    def _goal(self, formula: Formula) -> Goal:
        return self._grounding.goal(Junction(True, (self.every_goal, formula)))

    def _unlisted(self, goal: Formula | Source) -> Task:
        text = goal.text if isinstance(goal, Source) else ""
        formula = read_goal(goal, self._grounding.problem.vocabulary) if isinstance(goal, Source) else goal
        return Task("", text, None, 1.0, self._goal(formula), (), formula, self._keep)

    def _as_listed(self, robot: str, task: Task) -> Task | None:
        if robot not in self._by_goal:
            self._by_goal[robot] = {meaning(each.goal): each for each in reversed(self._listed[robot])}
        listed = self._by_goal[robot].get(meaning(task.goal))
        return listed and listed._replace(goal_text=task.goal_text or listed.goal_text, formula=task.formula)


class _Grounder:
    def __init__(self, formulas: ScenarioFormulas, grounding: Grounding, fleet: Fleet) -> None:
        self._formulas = formulas
        self._grounding = grounding
        self._fleet = fleet
        self._robots = list(formulas.tasks)
        # Like robots have like tasks, and a log repeats itself.
        self._goals: dict[str, tuple[Formula, Goal]] = {}
        self._effect_of = cache(lambda changes: ground_effect(grounding, changes))

    def ground(self) -> _Ground:
        formulas = self._formulas
        robot_weights = formulas.robot_weights
        self._check_size()
        listed = {robot: [self._task(robot, each) for each in own] for robot, own in formulas.tasks.items()}
        if formulas.shared:
            listed = self._with_shared(listed)
        mix = mix_of(listed, None if formulas.shared else robot_weights)
        if not formulas.logged:
            return _Ground({robot: tuple(tasks) for robot, tasks in listed.items()}, mix, None)

        log = [Logged(self._task(robot or "", written), time) for written, robot, time in formulas.logged]
        objects = self._grounding.problem.vocabulary.objects
        logged = LoggedDemand(listed, mix, log, robot_weights, self._able, objects)
        with_logged = logged.listed
        return _Ground(with_logged, mix_of(with_logged), logged)

    def _with_shared(self, own: Mapping[str, Sequence[Task]]) -> dict[str, list[Task]]:
        robot_weights = self._formulas.robot_weights
        listed = {
            robot: [task._replace(weight=task.weight * robot_weights[robot]) for task in tasks]
            for robot, tasks in own.items()
        }
        for written, robots in self._formulas.shared:
            task = self._task("", written)
            for part in split(task, self._able(task, robots), robot_weights):
                listed[part.robot].append(part)
        return listed

    def _able(self, task: Task, robots: Sequence[str] = ()) -> Sequence[str]:
        """Of these robots, or of all. `every_goal` is left out, since it speaks of the colleagues too."""
        return self._capabilities.able(self._grounding.goal(task.formula), robots or self._robots)

    @cached_property
    def _capabilities(self) -> Capabilities:
        return Capabilities(self._grounding, {robot: self._fleet.actions(robot) for robot in self._robots})

    def _task(self, robot: str, written: WrittenTask) -> Task:
        checkpoint(f"grounding the tasks of {robot or 'the site'}")
        text = written.goal.text
        if text not in self._goals:
            formula = read_goal(written.goal, self._grounding.problem.vocabulary)
            self._goals[text] = formula, self._grounding.goal(Junction(True, (self._formulas.every_goal, formula)))
        formula, goal = self._goals[text]
        after = self._effect_of(written.after)
        return Task(robot, text, written.after_text, written.weight, goal, after, formula, written.keep)

    def _check_size(self) -> None:
        formulas = self._formulas
        grounding = self._grounding
        count = sum(map(len, formulas.tasks.values())) + len(formulas.shared)
        count += len({logged.task.goal.text for logged in formulas.logged})
        if count * len(grounding.atoms) > _MAX_TASKS_TIMES_ATOMS:
            raise InputError(
                f"{grounding.problem.origin}: {count:,} tasks times {len(grounding.atoms):,} atoms passes the limit "
                f"of {_MAX_TASKS_TIMES_ATOMS:,}"
            )
