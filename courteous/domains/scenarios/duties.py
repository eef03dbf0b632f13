"""`every_goal` at a live site, where it binds only the robots that a plan uses. The others may be in any state."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.invariants.mutexes import Mutexes
from courteous.domains.grounding.states import Goal, State, union
from courteous.domains.pddl.model import Formula, Junction, instances, objects_in
from courteous.domains.scenarios.tasks import Task


class _Duty(NamedTuple):
    """One part of `every_goal`."""

    formula: Formula
    goal: Goal
    robots: frozenset[str]  # that it names


class Duties:
    def __init__(self, every_goal: Formula, grounding: Grounding, robots: frozenset[str], mutexes: Mutexes) -> None:
        self._grounding = grounding
        self._mutexes = mutexes
        parts = instances(every_goal, grounding.problem.vocabulary)
        self._duties = [_Duty(part, grounding.goal(part), robots & objects_in(part)) for part in parts]

    def excusing(self, task: Task, state: State, used: Collection[str]) -> Task:
        """Without the duties that only other robots than these fail in this state."""
        due = tuple(duty.formula for duty in self._duties if not self._is_excused(duty, state, used))
        if len(due) == len(self._duties):
            return task
        goal = self._grounding.goal(Junction(True, (*due, task.formula)))
        return task._replace(goal=goal, duties=Junction(True, due))

    def met_in(self, state: State) -> list[Formula]:
        return [duty.formula for duty in self._duties if self._grounding.meets(duty.goal, state)]

    def as_if_done(self, robot: str, state: State) -> State:
        """With the duties of this robot's colleagues met, so that one that is stuck bars none of its coming tasks."""
        for duty in self._duties:
            if len(duty.goal.cases) == 1 and not duty.goal.axioms and self._is_excused(duty, state, [robot]):
                true, false = duty.goal.cases[0].within(~self._grounding.derived)
                displaced = union(group for group in self._own_groups if group & true)
                state = state & ~false & ~displaced | true
        return state

    @cached_property
    def _own_groups(self) -> list[int]:
        """The mutex groups of one predicate, such as a robot's positions."""
        groups = self._mutexes.all
        atoms = self._grounding.atoms
        own_groups = []
        for number, group in enumerate(groups.sets):
            members = groups.lists.at(number)
            if atoms[members[0]][0] == atoms[members[-1]][0]:  # atoms are numbered by predicate
                own_groups.append(group)
        return own_groups

    def _is_excused(self, duty: _Duty, state: State, used: Collection[str]) -> bool:
        return bool(duty.robots) and duty.robots.isdisjoint(used) and not self._grounding.meets(duty.goal, state)
