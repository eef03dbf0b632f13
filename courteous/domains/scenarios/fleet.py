"""The robots of a layout, and whose each action is."""

from collections.abc import Collection, Sequence
from functools import cached_property

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Action
from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.model import Literal, Problem, conjuncts
from courteous.domains.scenarios.actors import first_among, object_marks
from courteous.domains.scenarios.scenario import Scenario
from courteous.system.arrays import Bools, Ints
from courteous.system.errors import suggestion


class Fleet:
    def __init__(self, scenario: Scenario, grounding: Grounding) -> None:
        listed = tuple(scenario.file.robots)
        self._grounding = grounding
        self.shares_work = scenario.file.actors == "all"
        """Whether any robot may act in a task."""
        self.members = frozenset(listed) | _kin(grounding.problem, listed, grounding.changeable)
        """All robots, also those that the scenario does not list."""

    def actor(self, action: Action) -> str | None:
        return self.actor_in(action.call)

    def actor_in(self, call: Atom) -> str | None:
        """The first robot among its arguments."""
        return next((name for name in call[1:] if name in self.members), None)

    def actions(self, robot: str) -> ActionTable:
        """Those that a task of this robot may use."""
        return self._grounding.actions if self.shares_work else self.actions_of([robot])

    def actions_of(self, robots: Collection[str]) -> ActionTable:
        """Those of these robots, and those of nobody."""
        return self._grounding.actions.where(self.is_by(robots) | (self.actors < 0))

    def is_by(self, robots: Collection[str]) -> Bools:
        """For each action, whether one of these is its actor."""
        return object_marks(self._grounding.actions, robots)[self.actors]

    @cached_property
    def actors(self) -> Ints:
        """For each action, its actor's number among the objects, or -1."""
        return first_among(self._grounding.actions, self.members)


def check_robots(scenario: Scenario, problem: Problem) -> None:
    """A domain for one robot often has no object for it, so robots need not be objects if none is."""
    objects = problem.vocabulary.objects
    has_objects = any(robot in objects for robot in scenario.file.robots)
    for robot in scenario.file.robots:
        if robot not in objects and (has_objects or suggestion(robot, objects, likeness=0.8)):
            raise scenario.fault(
                ["robots", robot], f"{problem.origin} has no object '{robot}'{suggestion(robot, objects)}"
            )


def _kin(problem: Problem, robots: Sequence[str], changeable: Collection[str]) -> frozenset[str]:
    """The objects that can stand where an action first takes one of these robots, by type and by fixed properties."""
    kin: set[str] = set()
    for schema in problem.schemas:
        needed = [each.atom for each in conjuncts(schema.precondition) if isinstance(each, Literal) and each.positive]
        for variable, types in schema.parameters:
            properties = [atom[0] for atom in needed if atom[1:] == (variable,) and atom[0] not in changeable]
            members = problem.vocabulary.members(types)
            fitting = {name for name in members if all((each, name) in problem.init for each in properties)}
            if (properties or "object" not in types) and fitting.intersection(robots):
                kin |= fitting
                break
    return frozenset(kin)
