"""The PDDL in a scenario's keys, read and checked against one problem."""

from collections.abc import Mapping

from courteous.domains.grounding.grounding import changeable_symbols
from courteous.domains.grounding.structure import changed_functions
from courteous.domains.pddl.atoms import Atom, symbol
from courteous.domains.pddl.formulas import FormulaReader, read_effect, read_filter, read_goal
from courteous.domains.pddl.model import TRUE, Change, Formula, Problem, Variable
from courteous.domains.pddl.syntax import fold, parse
from courteous.domains.scenarios.fleet import check_robots
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.task_lists import TaskLists
from courteous.system.errors import suggestion

THING = "?thing"
PLACE = "?place"


class ScenarioFormulas:
    def __init__(self, scenario: Scenario, problem: Problem) -> None:
        check_robots(scenario, problem)
        self._scenario = scenario
        self._vocabulary = problem.vocabulary
        file = scenario.file

        self.keep = file.keep
        self.given = {robot: self._read_given(robot) for robot in file.robots}
        lists = TaskLists(scenario, problem)
        self.tasks = {robot: lists.of(robot) for robot in file.robots}
        self.shared = lists.shared()
        self.logged = lists.logged()
        self.robot_weights = {robot: entry.weight for robot, entry in file.robots.items()}
        self.every_goal = self._read_every_goal()

        effects = [*self.given.values(), *(task.after for tasks in self.tasks.values() for task in tasks)]
        effects += [shared.task.after for shared in self.shared]
        self.outside = list(dict.fromkeys(change for changes in effects for change in changes))
        """All changes that may happen besides actions."""
        self.changeable = changeable_symbols(problem, self.outside)
        lists.check_filters(self.changeable)
        self._problem = problem.with_readings(self.changeable)

        self.reset = frozenset(self._symbol(fold(name)) for name in file.reset)
        self.durations = self._read_durations(problem)
        self.errands_on = self._read_errands_on()
        self.placement = self._read_placement()

    def serves(self, problem: Problem) -> bool:
        """Whether a problem of the same domain has the same objects, fixed facts, and all numbers that these name."""
        problem = problem.with_readings(self.changeable)
        if problem.vocabulary != self._vocabulary:
            return False
        if any(symbol(atom) not in self.changeable for atom in problem.init ^ self._problem.init):
            return False
        return changed_functions(problem, self._problem).isdisjoint(self._scenario.words)

    def _read_given(self, robot: str) -> tuple[Change, ...]:
        text = self._scenario.file.robots[robot].given
        return read_effect(self._scenario.quote(text, "robots", robot, "given"), self._vocabulary) if text else ()

    def _read_every_goal(self) -> Formula:
        text = self._scenario.file.every_goal
        return read_goal(self._scenario.quote(text, "every_goal"), self._vocabulary) if text else TRUE

    def _read_errands_on(self) -> Formula | None:
        text = self._scenario.file.errands_on
        return read_filter(self._scenario.quote(text, "errands_on"), self._vocabulary, [THING]) if text else None

    def _read_durations(self, problem: Problem) -> Mapping[str, float]:
        durations = {fold(name): value for name, value in self._scenario.file.durations.items()}
        known = [schema.name for schema in problem.schemas]
        if durations and problem.is_durative:
            raise self._scenario.fault(["durations"], "the domain's actions have durations of their own")
        for name in durations:
            if name not in known:
                message = f"the domain has no action '{name}'{suggestion(name, known)}"
                raise self._scenario.fault(["durations", name], message)
        return durations

    def _read_placement(self) -> Atom | None:
        text = self._scenario.file.placement
        if text is None:
            return None
        if "(" not in text:
            text = f"({self._predicate(fold(text).strip(), 'placement')} {THING} {PLACE})"
        scope = {name: Variable(name, frozenset(["object"])) for name in (THING, PLACE)}
        reader = FormulaReader(self._vocabulary)
        pattern = reader.basic_atom(parse(self._scenario.quote(text, "placement")), scope)
        reader.finish()
        if not set(scope) <= set(pattern):
            raise self._scenario.fault(["placement"], f"the placement {text} must have both {THING} and {PLACE}")
        return pattern

    def _symbol(self, name: str) -> str:
        is_function = name in self._vocabulary.functions and name not in self._vocabulary.predicates
        return f"={name}" if is_function else self._predicate(name, "reset")

    def _predicate(self, name: str, key: str) -> str:
        predicates = self._vocabulary.predicates
        if name not in predicates:
            raise self._scenario.fault([key], f"the domain has no predicate '{name}'{suggestion(name, predicates)}")
        if name in self._vocabulary.derived:
            raise self._scenario.fault([key], f"'{name}' is a derived predicate, and {key} needs a basic one")
        return name
