"""One layout of a scenario, made ground: the ground task, the robots, their tasks and the dynamics."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.invariants.mutexes import Mutexes
from courteous.domains.grounding.states import Action, Goal, State, atoms_at
from courteous.domains.pddl.atoms import Atom, symbol
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.distribution import TaskDistribution
from courteous.domains.scenarios.duties import Duties
from courteous.domains.scenarios.dynamics import Dynamics
from courteous.domains.scenarios.fleet import Fleet
from courteous.domains.scenarios.formulas import PLACE, THING, ScenarioFormulas
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.schema import RobotEntry, ScenarioFile
from courteous.system.arrays import Lists
from courteous.system.loading import loading

ANYONE = "( )"


class Layout:
    @loading()
    def __init__(
        self,
        scenario: Scenario,
        problem: Problem,
        home: Problem | None = None,
        like: "Layout | None" = None,
        is_live: bool = False,
        grounding: Grounding | None = None,
    ) -> None:
        """The reset goes back to the start state of `home`, by default that of `problem`.

        `like` is an earlier form of the same site, of which all that is still right is shared.
        `is_live` says that robots may be left in any state. `grounding` is the problem's, if it is at hand.
        """
        self.scenario = scenario
        self.robots = tuple(scenario.file.robots)
        self.is_live = is_live
        if like and like._formulas.serves(problem):
            self._formulas: ScenarioFormulas = like._formulas
        else:
            self._formulas = ScenarioFormulas(scenario, problem)
        self.changeable = self._formulas.changeable

        home_facts = (home or problem).facts_of(self.changeable)
        earlier = like.grounding if like else None
        self.grounding: Grounding = grounding or Grounding(problem, self._formulas.outside, home_facts, earlier)
        self.problem = self.grounding.problem
        self.start = self.grounding.start

        twin = like if like and self.differs_only_in_numbers(like) else None
        self.fleet = Fleet(scenario, self.grounding)
        like_tasks = twin.tasks if twin else None
        self.tasks: TaskDistribution = TaskDistribution(self._formulas, self.grounding, self.fleet, like_tasks)
        self.dynamics = Dynamics(self._formulas, self.grounding, self.fleet, self.tasks, home_facts)
        self.mutexes: Mutexes = twin.mutexes if twin else Mutexes(self.grounding)
        self.places: Mapping[str, int] = twin.places if twin else self._places()
        """Each thing's placement atoms."""

    @classmethod
    def named(cls, scenario: Scenario, name: str) -> "Layout":
        return cls(scenario, scenario.problem(name))

    @classmethod
    def bare(cls, grounding: Grounding, robots: Sequence[str] = ()) -> "Layout":
        """For a problem with no scenario. Any robot may act in any task, and with none, `ANYONE` has every action."""
        entries = dict.fromkeys(robots or [ANYONE], RobotEntry())
        file = ScenarioFile(domain="", problem=[""], actors="all", robots=entries)
        scenario = Scenario(Source(grounding.problem.origin, ""), file, Source("", ""), {})
        return cls(scenario, grounding.problem, grounding=grounding)

    @classmethod
    def around(cls, scenario: Scenario, problem: Problem) -> "Layout":
        """For a problem that shows a world in mid-life: its home is the scenario's layout that it matches."""
        layout = cls(scenario, problem, is_live=True)

        def fixed(candidate: Problem) -> object:
            facts = {atom for atom in candidate.init if symbol(atom) not in layout.changeable}
            return candidate.vocabulary.objects, facts, candidate.with_readings(layout.changeable).numbers

        def docks(candidate: Problem) -> set[Atom]:
            return set(candidate.facts_of(layout.dynamics.reset_symbols))

        home = None
        for match in scenario.lookalikes(layout.problem) if layout.dynamics.reset_symbols else ():
            if fixed(match) == fixed(problem):
                if docks(match) == docks(problem):
                    return layout
                home = home or match
        return cls(scenario, problem, home, like=layout, is_live=True) if home else layout

    def differs_only_in_numbers(self, other: "Layout") -> bool:
        """Whether both have the same atoms, actions and tasks, so that only costs and states tell them apart."""
        return self._formulas is other._formulas and self.grounding.differs_only_in_numbers(other.grounding)

    @cached_property
    def duties(self) -> Duties:
        return Duties(self.tasks.every_goal, self.grounding, self.fleet.members, self.mutexes)

    def facts(self, state: State) -> frozenset[Atom]:
        """All basic atoms that hold, static ones too."""
        return self.grounding.static.union(self.grounding.facts_in(state))

    def can_hold(self, facts: frozenset[Atom]) -> bool:
        """Whether some state of this grounding has just these facts."""
        static = self.grounding.static
        return static <= facts and all(map(self.grounding.knows, facts - static))

    def state_in(self, problem: Problem) -> State | None:
        """The start state of a problem that is this layout in another state; None for any other problem."""
        own = self.problem
        problem = problem.with_readings(self.changeable)
        if (own.schemas, own.definitions) != (problem.schemas, problem.definitions):
            return None
        if own.vocabulary != problem.vocabulary or own.numbers != problem.numbers or not self.can_hold(problem.init):
            return None
        return self.grounding.state(problem.init - self.grounding.static)

    def outset(self, robot: str, state: State) -> State:
        """Where lookahead starts a robot's coming tasks."""
        return self.dynamics.begin(robot, self.duties.as_if_done(robot, state) if self.is_live else state)

    def off_limits(self, state: State) -> frozenset[str]:
        """The objects that `errands_on` keeps errands away from."""
        return frozenset(name for name, goal in self._errand_goals.items() if not self.grounding.meets(goal, state))

    def duration(self, action: Action) -> float:
        """Within a plan: its own if it has one, and else its cost unless the scenario says otherwise."""
        if action.duration is not None:
            return action.duration
        return self._formulas.durations.get(action.call[0], action.cost)

    @cached_property
    def _errand_goals(self) -> dict[str, Goal]:
        formula = self._formulas.errands_on
        if formula is None:
            return {}
        return {name: self.grounding.goal(formula, {THING: name}) for name in self.problem.vocabulary.objects}

    def _places(self) -> dict[str, int]:
        table = self.grounding.atom_table
        pattern = self._formulas.placement
        if pattern is None or pattern[0] not in table.ranges:
            return {}
        atoms = np.array(table.ranges[pattern[0]], np.int64)
        for place, term in enumerate(pattern[1:]):
            if term not in (THING, PLACE):
                atoms = atoms[table.arguments[atoms, place] == table.objects.numbers[term]]
        things = table.arguments[atoms, pattern.index(THING) - 1]
        by_thing = Lists.grouped(len(table.objects.names), things, atoms)
        return {
            name: atoms_at(by_thing.at(number))
            for number, name in enumerate(table.objects.names)
            if by_thing.starts[number] < by_thing.starts[number + 1] and name not in self.fleet.members
        }
