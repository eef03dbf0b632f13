"""One layout of a scenario, made ground: its robots' tasks, and what happens around each task."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from courteous.domains.grounding.grounding import Effect, Grounding, changeable_symbols
from courteous.domains.grounding.mutexes import Mutexes
from courteous.domains.grounding.states import Action, Goal, State, bits, union
from courteous.domains.grounding.writer import spell_formula
from courteous.domains.pddl.atoms import Atom, symbol
from courteous.domains.pddl.formulas import FormulaReader, read_effect, read_filter, read_goal
from courteous.domains.pddl.model import TRUE, Formula, Junction, Literal, Problem, Variable, conjuncts, instances
from courteous.domains.pddl.syntax import Source, fold, parse
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.schema import RobotEntry, ScenarioFile
from courteous.domains.scenarios.task_lists import TaskLists
from courteous.system.errors import suggestion

ANYONE = "( )"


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


class Layout:
    """`start` is the problem's own start state, and `reset` goes back to `home`, by default the same."""

    def __init__(
        self, scenario: Scenario, problem: Problem, home: Problem | None = None, like: "Layout | None" = None
    ) -> None:
        """Grounding is quicker if the problem differs from that of `like` only in its numbers and objects."""
        self.scenario, self.problem = scenario, problem
        self.robots = tuple(scenario.file.robots)
        self._check_robots()
        file, vocabulary = scenario.file, problem.vocabulary
        given = {
            robot: read_effect(self.scenario.quote(entry.given, "robots", robot, "given"), vocabulary)
            if entry.given
            else ()
            for robot, entry in file.robots.items()
        }
        lists = TaskLists(scenario, problem)
        written = {robot: lists.of(robot) for robot in self.robots}
        self.every_goal = (
            read_goal(self.scenario.quote(file.every_goal, "every_goal"), vocabulary) if file.every_goal else TRUE
        )
        effects = [*given.values(), *(task.after for tasks in written.values() for task in tasks)]
        outside = list(dict.fromkeys(change for changes in effects for change in changes))
        self.changeable = changeable_symbols(problem, outside)
        lists.check_filters(self.changeable)
        home_atoms = (home or problem).facts_of(self.changeable)
        reset = self.reset_symbols = frozenset(self._symbol(fold(name)) for name in file.reset)

        self.bodies = frozenset(self.robots) | _kin(problem, self.robots, self.changeable)
        """All robots, also those that the scenario does not list."""

        self.grounding: Grounding = Grounding(
            problem, outside, home_atoms, reset, like=like.grounding if like else None
        )
        grounding = self.grounding
        self.problem, self.start, self.reset = grounding.problem, grounding.start, grounding.atoms_of(reset)
        self.home = grounding.state(atom for atom in home_atoms if symbol(atom) in reset)
        self.given = {robot: grounding.effect(changes) for robot, changes in given.items()}
        self.tasks: Mapping[str, tuple[Task, ...]] = {
            robot: tuple(
                Task(
                    robot,
                    *task[:3],
                    self._goal(formula),
                    grounding.effect(after),
                    formula,
                    file.keep if keep is None else keep,
                )
                for task in tasks
                for *_, formula, after, keep in [task]
            )
            for robot, tasks in written.items()
        }
        self._durations = self._read_durations()
        self._errands_on = file.errands_on and read_filter(
            scenario.quote(file.errands_on, "errands_on"), vocabulary, ["?thing"]
        )
        self.is_live = False
        """Whether robots may be left in any state. `every_goal` then binds only those that a plan uses."""
        self.placements = self._placements()
        """Each placement atom, by its index, as (thing, place)."""

    @classmethod
    def named(cls, scenario: Scenario, name: str) -> "Layout":
        return cls(scenario, scenario.problem(name))

    @classmethod
    def bare(cls, problem: Problem) -> "Layout":
        """For a problem with no scenario. Its one robot, `ANYONE`, has every action."""
        file = ScenarioFile(domain="", problem=[""], actors="all", robots={ANYONE: RobotEntry()})
        return cls(Scenario(Source(problem.origin, ""), file, Source("", ""), {}), problem)

    @classmethod
    def around(cls, scenario: Scenario, problem: Problem) -> "Layout":
        """For a problem that shows a world in mid-life: its home is the scenario's layout that it matches."""
        layout = cls(scenario, problem)

        def fixed(candidate: Problem) -> object:
            facts = {atom for atom in candidate.init if symbol(atom) not in layout.changeable}
            return candidate.vocabulary.objects, facts, candidate.with_readings(layout.changeable).numbers

        def docks(candidate: Problem) -> set[Atom]:
            return set(candidate.facts_of(reset))

        reset, home = layout.reset_symbols, None
        for match in scenario.lookalikes(layout.problem) if reset else ():
            if fixed(match) == fixed(problem):
                if docks(match) == docks(problem):
                    return layout
                home = home or match
        return cls(scenario, problem, home) if home else layout

    @cached_property
    def mutexes(self) -> Mutexes:
        return Mutexes(self.grounding)

    @cached_property
    def places(self) -> Mapping[str, int]:
        """Each thing's placement atoms."""
        places: dict[str, int] = {}
        for atom, (thing, _) in self.placements.items():
            places[thing] = places.get(thing, 0) | 1 << atom
        return places

    def facts(self, state: State) -> frozenset[Atom]:
        """All basic atoms that hold, static ones too."""
        return self.grounding.static.union(self.grounding.facts_in(state))

    def can_hold(self, facts: frozenset[Atom]) -> bool:
        """Whether some state of this grounding has just these facts."""
        grounding = self.grounding
        is_known = facts == self.facts(grounding.state(filter(grounding.knows, facts)))
        return is_known and grounding.quantities.are_within_bounds(facts)

    def shows(self, problem: Problem) -> bool:
        """Whether a problem is this layout in another state, with its robots at home."""
        own, problem = self.problem, problem.with_readings(self.changeable)
        same = (
            own.schemas == problem.schemas and own.vocabulary == problem.vocabulary and own.numbers == problem.numbers
        )
        is_held = same and own.definitions == problem.definitions and self.can_hold(problem.init)
        return is_held and not (self.grounding.state(problem.init - self.grounding.static) ^ self.home) & self.reset

    def idle(self, robot: str) -> Task:
        """The task that asks for nothing."""
        return Task(robot, "", None, 1.0, self._goal(TRUE), (), TRUE)

    def task(self, robot: str, goal: Formula | Source) -> Task:
        """A task from any goal. It has the `after` of the robot's listed task with that goal, if there is one."""
        text = ""
        if isinstance(goal, Source):
            text, goal = goal.text, read_goal(goal, self.problem.vocabulary)
        ground = self._goal(goal)
        listed = next((task for task in self.tasks[robot] if set(task.goal.cases) == set(ground.cases)), None)
        if listed and listed.goal.axioms == ground.axioms:
            return listed._replace(goal_text=text or listed.goal_text, formula=goal)
        return Task(robot, text, None, 1.0, ground, (), goal, self.scenario.file.keep)

    def formula(self, task: Task) -> Formula:
        """All that its plan must achieve."""
        return Junction(True, (task.formula, task.duties or self.every_goal))

    def excusing(self, task: Task, state: State, used: Collection[str]) -> Task:
        """Without the parts of `every_goal` that only other robots than these fail in this state."""
        due = [part for part, goal, names in self._duties if not self._is_excused(goal, names, state, used)]
        if len(due) == len(self._duties):
            return task
        return task._replace(
            goal=self.grounding.goal(Junction(True, (*due, task.formula))), duties=Junction(True, tuple(due))
        )

    def outset(self, robot: str, state: State) -> State:
        """Where lookahead starts a robot's coming tasks. Live, a colleague that is stuck does not bar them."""
        for _, goal, names in self._duties if self.is_live else ():
            if len(goal.cases) == 1 and not goal.axioms and self._is_excused(goal, names, state, [robot]):
                true, false = goal.cases[0].within(~self.grounding.derived)
                state = state & ~false & ~union(group for group in self._own_groups if group & true) | true
        return self.begin(robot, state)

    def off_limits(self, state: State) -> frozenset[str]:
        """The objects that `errands_on` keeps errands away from."""
        return frozenset(name for name, goal in self._errand_goals.items() if not self.grounding.meets(goal, state))

    def resets_of(self, robots: Collection[str]) -> int:
        """The atoms of the reset that name one of these robots, or no robot."""
        others = self.bodies.difference(robots)
        named = ((atom, self.grounding.atoms[atom][1:]) for atom in bits(self.reset))
        return union(1 << atom for atom, names in named if others.isdisjoint(names) or set(robots) & set(names))

    def actor(self, action: Action) -> str | None:
        """The action's first robot argument."""
        return next((name for name in action.call[1:] if name in self.bodies), None)

    def actions(self, robot: str) -> tuple[Action, ...]:
        """The actions that a task of this robot may use."""
        if self.scenario.file.actors == "all":
            return self.grounding.actions
        return tuple(action for action in self.grounding.actions if self.actor(action) in (robot, None))

    def duration(self, action: Action) -> float:
        """Within a plan: its own if it has one, and else its cost unless the scenario says otherwise."""
        return self._durations.get(action.call[0], action.cost) if action.duration is None else float(action.duration)

    def begin(self, robot: str, state: State) -> State:
        """The state from which a task's plan starts."""
        return self.grounding.apply(self.given[robot], state)

    def finish(self, task: Task, end: State, among: int = -1) -> State:
        """The state that the next task finds, when a plan for this one ends in `end`. `among` narrows the reset."""
        reset = self.reset & among
        return self.grounding.apply(task.after, end) & ~reset | self.home & reset

    @cached_property
    def _duties(self) -> list[tuple[Formula, Goal, frozenset[str]]]:
        """The parts of `every_goal`, each with the robots that it names."""
        return [
            (part, self.grounding.goal(part), self.bodies.intersection(re.findall(r"[^\s()]+", spell_formula(part))))
            for part in instances(self.every_goal, self.problem.vocabulary)
        ]

    @cached_property
    def _own_groups(self) -> list[int]:
        """The mutex groups of one predicate or number, such as a robot's positions."""
        atoms_in = self.grounding.atoms_in
        return [group for group in self.grounding.mutex_groups if len(set(map(symbol, atoms_in(group)))) == 1]

    @cached_property
    def _errand_goals(self) -> dict[str, Goal]:
        formula, names = self._errands_on, self.problem.vocabulary.objects
        return {name: self.grounding.goal(formula, {"?thing": name}) for name in names} if formula else {}

    def _is_excused(self, duty: Goal, names: frozenset[str], state: State, used: Collection[str]) -> bool:
        return bool(names) and names.isdisjoint(used) and not self.grounding.meets(duty, state)

    def _goal(self, formula: Formula) -> Goal:
        return self.grounding.goal(Junction(True, (self.every_goal, formula)))

    def _symbol(self, name: str) -> str:
        vocabulary = self.problem.vocabulary
        is_function = name in vocabulary.functions and name not in vocabulary.predicates
        return f"={name}" if is_function else self._predicate(name, "reset")

    def _predicate(self, name: str, key: str) -> str:
        vocabulary = self.problem.vocabulary
        if name not in vocabulary.predicates:
            raise self.scenario.fault(
                [key], f"the domain has no predicate '{name}'{suggestion(name, vocabulary.predicates)}"
            )
        if name in vocabulary.derived:
            raise self.scenario.fault([key], f"'{name}' is a derived predicate, and {key} needs a basic one")
        return name

    def _check_robots(self) -> None:
        """A domain for one robot often has no object for it, so robots need not be objects if none is."""
        objects = self.problem.vocabulary.objects
        for robot in self.robots:
            is_meant = suggestion(robot, objects, likeness=0.8) or any(other in objects for other in self.robots)
            if robot not in objects and is_meant:
                hint = suggestion(robot, objects)
                raise self.scenario.fault(["robots", robot], f"{self.problem.origin} has no object '{robot}'{hint}")

    def _read_durations(self) -> dict[str, float]:
        durations = {fold(name): value for name, value in self.scenario.file.durations.items()}
        known = [schema.name for schema in self.problem.schemas]
        if durations and self.problem.is_durative:
            raise self.scenario.fault(["durations"], "the domain's actions have durations of their own")
        for name in durations:
            if name not in known:
                raise self.scenario.fault(
                    ["durations", name], f"the domain has no action '{name}'{suggestion(name, known)}"
                )
        return durations

    def _placements(self) -> dict[int, tuple[str, str]]:
        if (text := self.scenario.file.placement) is None:
            return {}
        if "(" not in text:
            text = f"({self._predicate(fold(text).strip(), 'placement')} ?thing ?place)"
        scope = {name: Variable(name, frozenset(["object"])) for name in ("?thing", "?place")}
        reader = FormulaReader(self.problem.vocabulary)
        pattern = reader.basic_atom(parse(self.scenario.quote(text, "placement")), scope)
        reader.finish()
        if not set(scope) <= set(pattern):
            raise self.scenario.fault(["placement"], f"the placement {text} must have both ?thing and ?place")

        def matches(atom: Atom) -> bool:
            return all(term in (name, *scope) for term, name in zip(pattern, atom, strict=False))

        thing, place = map(pattern.index, scope)
        return {
            index: (atom[thing], atom[place])
            for index, atom in enumerate(self.grounding.atoms)
            if atom[0] == pattern[0] and matches(atom) and atom[thing] not in self.bodies
        }


def _kin(problem: Problem, robots: Sequence[str], changeable: Collection[str]) -> frozenset[str]:
    """The objects that can stand where an action first takes one of these robots, by type and by fixed properties."""
    kin: set[str] = set()
    for schema in problem.schemas:
        fixed = [each.atom for each in conjuncts(schema.precondition) if isinstance(each, Literal) and each.positive]
        for name, types in schema.parameters:
            needs = [atom[0] for atom in fixed if atom[1:] == (name,) and atom[0] not in changeable]
            fitting = {o for o in problem.vocabulary.members(types) if all((each, o) in problem.init for each in needs)}
            if (needs or "object" not in types) and fitting.intersection(robots):
                kin |= fitting
                break
    return frozenset(kin)
