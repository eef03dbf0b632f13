"""A problem made ground once, for every state and goal that will be asked about.

Grounding has four steps, each in a module of its own: `normal_form`, `reachability`, `instantiation` and `pricing`.
Only the last depends on costs, so it alone is run again when a distance changes.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np

from courteous.domains.grounding.goals import GoalMaker, check_size
from courteous.domains.grounding.invariants.synthesis import find_groups
from courteous.domains.grounding.numeric import WIDTH, span, value_of, with_value
from courteous.domains.grounding.pricing import Pricing
from courteous.domains.grounding.states import (
    Action,
    Condition,
    Goal,
    Plan,
    State,
    atoms_at,
    bits,
    derive,
    truth_table,
    union,
)
from courteous.domains.grounding.structure import GroundStructure
from courteous.domains.pddl.amounts import evaluated
from courteous.domains.pddl.atoms import Atom, Binding, bind, is_reading, measured, reading, spell, symbol, unspell
from courteous.domains.pddl.events import refuse_timed_literals
from courteous.domains.pddl.model import Change, Formula, Junction, Problem, Update
from courteous.system.arrays import Lists
from courteous.system.errors import CourteousError
from courteous.system.loading import checkpoint


class InvalidPlanError(CourteousError):
    """A plan that does not run, or that misses its goal."""


class Grounding:
    def __init__(
        self,
        problem: Problem,
        outside: Sequence[Change] = (),
        seeds: Collection[Atom] = (),
        like: "Grounding | None" = None,
    ) -> None:
        """`outside` lists the changes that may happen besides actions, and `seeds` further atoms that may hold.

        `like` is a grounding of the same domain, whose structure serves again if it can.
        """
        refuse_timed_literals(problem)
        self.changeable = changeable_symbols(problem, outside)
        self.problem = problem = problem.with_readings(self.changeable)
        facts, valued = _given_or_set(problem, outside, seeds)
        if like and like._structure.serves(problem, facts, valued):
            self._structure: GroundStructure = like._structure
        else:
            self._structure = GroundStructure(problem, self.changeable, facts, valued)

        structure = self._structure
        self.atom_table = structure.atoms
        self.atoms: Sequence[Atom] = structure.atoms.atoms
        self.index = structure.atoms.index
        self.derived = structure.derived
        self.fluents = structure.fluents
        """The number of each numeric fluent: a ground function that can change, and has a value or can get one."""
        self.numbers = {term: span(number) for term, number in self.fluents.items()}
        """The bits of each numeric fluent."""
        self.numeric = (1 << WIDTH * len(self.fluents)) - 1

        pricing = Pricing(problem, structure.reachability, structure.skeleton, structure.atoms, self.fluents)
        self.actions = pricing.table
        self.strata = structure.strata(pricing.axioms)
        self.notes = pricing.notes
        """Which actions cannot be used for want of a value, for the user to see."""
        self.start: State = self.state(problem.facts_of(self.changeable))
        self._is_durative = problem.is_durative

    def differs_only_in_numbers(self, other: "Grounding") -> bool:
        """Whether both have the same atoms and actions, with the same indices."""
        if self._structure is not other._structure or self.strata != other.strata:
            return False
        return np.array_equal(self.actions.call, other.actions.call)

    def find_mutex_groups(self) -> Lists:
        checkpoint("finding the domain's invariants")
        reachability = self._structure.reachability
        invariants = reachability.form.invariants(reachability.distinct_parameters())
        return find_groups(invariants, self.atom_table, self.actions, truth_table(self.derived, len(self.atoms)))

    @cached_property
    def static(self) -> frozenset[Atom]:
        """The facts that nothing changes."""
        return frozenset(atom for atom in self.problem.init if symbol(atom) not in self.changeable)

    def behaviour(self) -> set[object]:
        """What the actions need, do and cost, in terms that two spellings of one domain share."""

        def named(*sets: int) -> tuple[object, ...]:
            return tuple(frozenset(self.atoms_in(atoms & ~self.derived)) for atoms in sets)

        def described(action: Action) -> object:
            effects = frozenset(named(*when, add, delete) for when, add, delete in action.effects)
            numeric = action.price, frozenset(action.tests), tuple(update[:3] for update in action.updates)
            return action.call, round(action.cost, 9), named(*action.precondition), effects, numeric

        return set(map(described, self.actions))

    def knows(self, atom: Atom) -> bool:
        """Whether a state can have it."""
        return measured(atom)[0] in self.fluents if is_reading(atom) else atom in self.index

    def state(self, atoms: Iterable[Atom]) -> State:
        """The set of these atoms and readings, each of which it must know."""
        numbers = 0
        positions = []
        for atom in atoms:
            if atom in self.index:
                positions.append(self.index[atom])
            else:
                term, value = measured(atom)
                numbers = with_value(numbers, self.fluents[term], value)
        return numbers | atoms_at(positions)

    def atoms_in(self, atoms: int) -> list[Atom]:
        """Numeric fluents are left out, since a part of one means nothing."""
        return [self.atoms[position] for position in bits(atoms ^ atoms & self.numeric)]

    def facts_in(self, state: State) -> list[Atom]:
        """With the readings of the numeric fluents."""
        numbers = state & self.numeric
        values = ((term, value_of(numbers, number)) for term, number in self.fluents.items())
        return self.atoms_in(state) + [reading(term, value) for term, value in values if not math.isnan(value)]

    def atoms_of(self, symbols: Collection[str]) -> int:
        numbers = union(own for term, own in self.numbers.items() if f"={term[0]}" in symbols)
        return self.atom_table.of_predicates(symbols) | numbers

    def spell(self, state: State) -> list[str]:
        return sorted(map(spell, self.facts_in(state)))

    def spell_condition(self, condition: Condition) -> list[str]:
        true = self.spell(condition.true & ~self.numeric)
        false = self.spell(condition.false & ~self.numeric)
        return true + [f"(not {atom})" for atom in false]

    def value(self, state: State, term: Atom) -> float | None:
        if term not in self.fluents:
            return self.problem.numbers.get(term)
        value = value_of(state, self.fluents[term])
        return None if math.isnan(value) else value

    def goal(self, formula: Formula, binding: Binding | None = None) -> Goal:
        check_size(formula, self.problem)
        return GoalMaker(self.problem, self.index, self.fluents).goal(formula, binding or {})

    def meets(self, goal: Goal, state: State) -> bool:
        is_basic = not self.derived or not (goal.axioms or any(case.atoms & self.derived for case in goal.cases))
        return goal.holds(state if is_basic else derive(self.strata, state))

    def replay(self, state: State, plan: Iterable[Action]) -> State:
        """The state that `plan` leads to."""
        for action in plan:
            after = action.successor(state, derive(self.strata, state))
            if after is None:
                raise InvalidPlanError(f"{action} is not applicable")
            state = after
        return state

    def plan(self, state: State, calls: Iterable[Atom | str]) -> Plan:
        """The actions that these calls, such as `"(take cook mug1 sink)"`, are when run from `state`."""
        return self.run(state, calls)[0]

    def run(self, state: State, calls: Iterable[Atom | str]) -> tuple[Plan, State]:
        """The same, with the state that they lead to."""
        plan = []
        for call in calls:
            action, after = self._step(state, unspell(call) if isinstance(call, str) else call)
            action = action.priced(state)
            plan.append(self._timed(action, state) if self._is_durative else action)
            state = after
        return tuple(plan), state

    def _step(self, state: State, call: Atom) -> tuple[Action, State]:
        derived = derive(self.strata, state)
        for action in self.actions.named(call):
            after = action.successor(state, derived)
            if after is not None:
                return action, after
        raise InvalidPlanError(f"{spell(call)} is not applicable")

    def _timed(self, action: Action, state: State) -> Action:
        schema = self.problem.schema(action.call[0])
        if not schema.timing:
            return action._replace(duration=0.0)
        if schema.timing.duration == schema.cost:
            return action._replace(duration=action.cost)
        binding = schema.binding(action.call)
        return action._replace(
            duration=evaluated(schema.timing.duration, binding, lambda term: self.value(state, term))
        )


def changeable_symbols(problem: Problem, outside: Iterable[Change]) -> frozenset[str]:
    changes = [*outside, *(change for schema in problem.schemas for change in schema.changes)]
    return frozenset(change.symbol for change in changes)


def _given_or_set(
    problem: Problem, outside: Sequence[Change], seeds: Collection[Atom]
) -> tuple[frozenset[Atom], frozenset[Atom]]:
    """The atoms that may hold, and the numeric fluents that may have a value, without an action's doing."""
    given = [*problem.init, *seeds]
    facts = {atom for atom in given if not is_reading(atom)}
    valued = {measured(atom)[0] for atom in given if is_reading(atom)}
    for variables, condition, literal in outside:
        check_size(Junction(True, (condition, literal), variables), problem)
        bindings = problem.vocabulary.bindings(variables, {})
        if isinstance(literal, Update):
            valued.update(bind(literal.target, binding) for binding in bindings)
        elif literal.positive:
            facts.update(bind(literal.atom, binding) for binding in bindings)
    return frozenset(facts), frozenset(valued)
