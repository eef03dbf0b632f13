"""A site's demand: who gets which task how often, from the robots' own lists, the shared list and the log.

A robot's own weights are compared only with each other, unless the scenario has shared tasks. Then all weights are
compared across the site. A task that several robots may take is split among them by their own weights.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.pddl.syntax import fold
from courteous.domains.scenarios.frequencies import Frequencies
from courteous.domains.scenarios.tasks import Task, meaning
from courteous.system.arrays import Floats, ints


class Logged(NamedTuple):
    task: Task  # with its robot, or with an empty name for any
    time: float | None


class Mix(NamedTuple):
    """The demand at some time of day."""

    weights: Mapping[str, Floats]  # of each robot's listed tasks
    busyness: Mapping[str, float]  # how often each robot gets a task, beside the others

    def shares(self, team: Sequence[str]) -> Floats:
        """For each robot, the chance that the team's next task is its own."""
        busyness = np.array([self.busyness[robot] for robot in team], np.float64)
        return busyness / (busyness.sum() or 1.0)


Takers = Callable[[Task], Sequence[str]]
"""The robots that can do a task which names none."""


def goal_words(text: str) -> list[str]:
    return re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", fold(text)))


def goal_form(text: str, objects: Mapping[str, object]) -> tuple[str, ...]:
    """Its words, with a blank for each object."""
    return tuple("" if word in objects else word for word in goal_words(text))


def split(task: Task, robots: Sequence[str], robot_weights: Mapping[str, float]) -> list[Task]:
    """The task of each of these robots, with its part of the weight."""
    total = sum(robot_weights[robot] for robot in robots)
    return [task._replace(robot=robot, weight=task.weight * robot_weights[robot] / total) for robot in robots]


def mix_of(listed: Mapping[str, Sequence[Task]], busyness: Mapping[str, float] | None = None) -> Mix:
    """With no `busyness`, the tasks' weights are compared across the site."""
    weights = {robot: np.array([task.weight for task in tasks], np.float64) for robot, tasks in listed.items()}
    if busyness is None:
        return Mix(weights, {robot: float(own.sum()) for robot, own in weights.items()})
    return Mix(weights, {robot: busyness[robot] if listed[robot] else 0.0 for robot in listed})


class LoggedDemand:
    """A kind of task is a goal for one robot. The log's tasks that name no robot are kinds of their own."""

    def __init__(
        self,
        listed: Mapping[str, Sequence[Task]],
        by_weights: Mix,
        log: Sequence[Logged],
        robot_weights: Mapping[str, float],
        takers: Takers,
        objects: Mapping[str, object],
    ) -> None:
        self._listed = {robot: list(tasks) for robot, tasks in listed.items()}
        self._robot_weights = robot_weights
        self._places: defaultdict[object, dict[str, int]] = defaultdict(dict)  # in the lists, by goal and robot
        self._kinds: list[list[tuple[str, int, float]]] = []  # each kind's robots, places and parts
        texts = []
        prior: list[float] = []
        kind_at: dict[tuple[object, str], int] = {}
        for (robot, tasks), share in zip(listed.items(), by_weights.shares(list(listed)), strict=True):
            prior += (share * by_weights.weights[robot] / by_weights.weights[robot].sum()).tolist()
            for place, task in enumerate(tasks):
                self._places[meaning(task.goal)].setdefault(robot, place)
                kind_at.setdefault((meaning(task.goal), robot), len(self._kinds))
                self._kinds.append([(robot, place, 1.0)])
                texts.append(task.goal_text)

        listing = {goal: list(places) for goal, places in self._places.items()}
        logged = []
        for task, _ in log:
            goal = meaning(task.goal)
            if (goal, task.robot) not in kind_at:
                kind_at[goal, task.robot] = len(self._kinds)
                self._add_kind(task, [task.robot] if task.robot else listing.get(goal) or takers(task))
                texts.append(task.goal_text)
                prior.append(0.0)
            logged.append(kind_at[goal, task.robot])

        numbers: dict[tuple[str, ...], int] = {}
        forms = ints(numbers.setdefault(goal_form(text, objects), len(numbers)) for text in texts)
        times = np.array([each.time for each in log], np.float64)
        self.frequencies = Frequencies(np.array(prior), forms, ints(logged), times)

    @property
    def listed(self) -> dict[str, tuple[Task, ...]]:
        """With the tasks that only the log has, and with the weights of the whole day."""
        weights = self._mix(self.frequencies.overall).weights
        return {
            robot: tuple(
                task._replace(weight=weight) for task, weight in zip(tasks, weights[robot].tolist(), strict=True)
            )
            for robot, tasks in self._listed.items()
        }

    def mix(self, period: int) -> Mix:
        return self._mix(self.frequencies.within(period))

    def _add_kind(self, task: Task, robots: Sequence[str]) -> None:
        """A robot that does not list it gets it as a colleague does, and so with the same `after`."""
        places = self._places[meaning(task.goal)]
        like = next((self._listed[robot][place] for robot, place in places.items()), task)
        parts = []
        for own in split(like._replace(weight=1.0), robots, self._robot_weights):
            if own.robot not in places:
                places[own.robot] = len(self._listed[own.robot])
                self._listed[own.robot].append(own)
            parts.append((own.robot, places[own.robot], own.weight))
        self._kinds.append(parts)

    def _mix(self, chances: Floats) -> Mix:
        weights = {robot: np.zeros(len(tasks)) for robot, tasks in self._listed.items()}
        for chance, parts in zip(chances.tolist(), self._kinds, strict=True):
            for robot, place, part in parts:
                weights[robot][place] += chance * part
        return Mix(weights, {robot: float(own.sum()) for robot, own in weights.items()})
