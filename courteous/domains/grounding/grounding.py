"""A problem made ground once, for every state and goal that will be asked about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from courteous.domains.grounding.assembler import Assembler
from courteous.domains.grounding.calls import Calls, Shift
from courteous.domains.grounding.goals import GoalMaker, check_size
from courteous.domains.grounding.ground_groups import ground_groups
from courteous.domains.grounding.quantities import FEW_VALUES, Quantities
from courteous.domains.grounding.registers import WIDTH, Test, applied, fetched, fits, span, stored
from courteous.domains.grounding.states import (
    Action,
    Axiom,
    Condition,
    Goal,
    Plan,
    State,
    Strata,
    bits,
    derive,
    derive_for,
    union,
)
from courteous.domains.grounding.translator import Translation
from courteous.domains.pddl.amounts import Amount, UndefinedError, reduced
from courteous.domains.pddl.atoms import Atom, Binding, bind, is_reading, measured, reading, spell, symbol, unspell
from courteous.domains.pddl.model import Change, Formula, Junction, Problem, Update
from courteous.system.building import building
from courteous.system.errors import CourteousError, InputError

MAX_ACTIONS_TIMES_ATOMS = 4 * 10**9  # each action holds a few bits per atom


class Stroke(NamedTuple):
    """One part of an effect from outside the domain."""

    condition: Goal
    add: int
    delete: int  # for a shift, both have all the atoms of its number
    shift: Shift | None = None


Effect = tuple[Stroke, ...]


class InvalidPlanError(CourteousError):
    """A plan that does not run, or that misses its goal."""


class Grounding:
    """`outside` lists the changes that may happen besides actions, and `seeds` further atoms that may hold.

    The symbols in `reset` may go back to their seeds. No finite variable has more than `most_values`.
    `like` is a grounding of the same domain, whose translation serves again as far as it can.
    """

    @building()
    def __init__(
        self,
        problem: Problem,
        outside: Sequence[Change] = (),
        seeds: Collection[Atom] = (),
        reset: Collection[str] = (),
        most_values: int = FEW_VALUES,
        like: "Grounding | None" = None,
    ) -> None:
        self.changeable = changeable_symbols(problem, outside)
        self.problem = problem = problem.with_readings(self.changeable)
        for variables, condition, literal in outside:
            check_size(Junction(True, (condition, literal), variables), problem)
        strokes = [(e.literal, each) for e in outside for each in problem.vocabulary.bindings(e.variables, {})]
        added = {bind(e.atom, each) for e, each in strokes if e.positive and not isinstance(e, Update)}
        facts = frozenset(atom for atom in (*problem.init, *added, *seeds) if not is_reading(atom))
        translation = like._translation if like else None
        if not (translation and translation.covers(problem.vocabulary, facts)):
            translation = Translation(problem, self.changeable, facts, translation)
        self._translation: Translation = translation
        if len(translation.actions) * len(translation.atoms) > MAX_ACTIONS_TIMES_ATOMS:
            raise InputError(
                f"{problem.origin}: {len(translation.actions):,} ground actions times {len(translation.atoms):,} "
                f"atoms passes the limit of {MAX_ACTIONS_TIMES_ATOMS:,}"
            )
        self._calls = Calls(problem, translation, self.changeable)
        calls, shifts = list(self._calls), [self._shift(e, each) for e, each in strokes if isinstance(e, Update)]
        meddled = {*reset, *(change.symbol for change in outside if change.literal.positive)}
        restored = (atom for atom in seeds if symbol(atom) in reset)
        self.quantities = quantities = Quantities(problem, calls, shifts, restored, meddled, most_values)

        # Atoms with few arguments come first, which keeps most sets of atoms small numbers.
        readings = (atom for term in quantities.terms for atom in quantities.readings(term))
        atoms = [*quantities.bit_atoms(), *sorted([*translation.atoms, *readings], key=len)]
        self.index = {atom: position for position, atom in enumerate(atoms)}
        self.registers = (1 << WIDTH * len(quantities.registers)) - 1
        tests, is_durative = dict[Test, int](), problem.is_durative
        assembler = Assembler(self.index, quantities, lambda test: tests.setdefault(test, 1 << len(atoms) + len(tests)))
        self.actions = tuple(sorted({action for call in calls for action in assembler.actions(call, is_durative)}))
        self.strata = self._strata(translation, assembler, tests)
        self.tests = union(tests.values())
        """The derived atoms that stand for comparisons of registers."""
        self.atoms: Sequence[Atom] = atoms + [(f"(test {number})",) for number in range(len(tests))]
        self.derived = self.atoms_of(translation.derived) | self.tests
        self.start: State = self.state(problem.facts_of(self.changeable))
        self.numbers = {term: self._atoms_of_number(term) for term in quantities.terms}
        """The atoms of each number that can change."""
        self.numeric = union(self.numbers.values())
        self._is_timed = is_durative

    @cached_property
    def mutex_groups(self) -> tuple[int, ...]:
        """Sets of atoms of which no action makes two true, if at most one was."""
        lifted = list(map(self.state, self._translation.mutex_groups))
        lifted += [atoms for atoms in self.numbers.values() if not atoms & self.registers and atoms.bit_count() > 1]
        found = [group for group in ground_groups(self.atoms, self.actions, lifted) if not group & self.derived]
        return tuple(dict.fromkeys(lifted + found))

    @cached_property
    def static(self) -> frozenset[Atom]:
        """The facts that nothing changes."""
        return frozenset(atom for atom in self.problem.init if symbol(atom) not in self.changeable)

    @cached_property
    def _by_call(self) -> dict[Atom, list[Action]]:
        by_call = defaultdict(list)
        for action in self.actions:
            by_call[action.call].append(action)
        return dict(by_call)

    def behaviour(self) -> set[object]:
        """What the actions need, do and cost, in terms that two spellings of one domain share."""

        tests = self.strata[0] if self.tests else ()

        def named(*sets: int) -> tuple[object, ...]:
            return tuple(frozenset(self.atoms_in(atoms & ~self.derived)) for atoms in sets)

        def numeric(a: Action) -> object:
            return a.price, tuple(write[:3] for write in a.updates), frozenset(t for h, t in tests if h & a.reads)

        return {
            (
                a.call,
                round(a.cost, 9),
                named(*a.precondition),
                frozenset(named(*w, *r) for w, *r in a.effects),
                numeric(a),
            )
            for a in self.actions
        }

    def knows(self, atom: Atom) -> bool:
        """Whether a state can have it."""
        if atom in self.index or not is_reading(atom):
            return atom in self.index
        term, value = measured(atom)
        return term in self.quantities.registers and fits(value)

    def state(self, atoms: Iterable[Atom]) -> State:
        """The set of these atoms, each of which it must know."""
        state = 0
        for atom in atoms:
            if atom in self.index:
                state |= 1 << self.index[atom]
            else:
                term, value = measured(atom)
                state = stored(state, self.quantities.registers[term], value)
        return state

    def atoms_in(self, atoms: int) -> list[Atom]:
        """Registers are left out, since a part of one means nothing."""
        return [self.atoms[position] for position in bits(atoms & ~self.registers)]

    def facts_in(self, state: State) -> list[Atom]:
        """With the registers' readings."""
        values = ((term, fetched(state, number)) for term, number in self.quantities.registers.items())
        return self.atoms_in(state) + [reading(term, value) for term, value in values if value is not None]

    def atoms_of(self, symbols: Collection[str]) -> int:
        return union(1 << position for atom, position in self.index.items() if symbol(atom) in symbols)

    def spell(self, state: State) -> list[str]:
        return sorted(map(spell, self.facts_in(state)))

    def value(self, state: State, term: Atom) -> Fraction | float | None:
        if term not in self.numbers:
            return self.problem.numbers.get(term)
        if (register := self.quantities.registers.get(term)) is not None:
            return fetched(state, register)
        return next((measured(atom)[1] for atom in self.atoms_in(state & self.numbers[term])), None)

    def amount(self, state: State, amount: Amount, binding: Binding) -> Fraction | None:
        """None if it is undefined."""
        with suppress(UndefinedError):
            return reduced(amount, binding, lambda term: self.value(state, term))  # type: ignore[return-value]
        return None

    def spell_condition(self, condition: Condition) -> list[str]:
        true, false = (self.spell(atoms & ~self.registers) for atoms in condition)
        return true + [f"(not {atom})" for atom in false]

    def meets(self, goal: Goal, state: State) -> bool:
        is_basic = not goal.axioms and not any(case.atoms & self.derived for case in goal.cases)
        return goal.holds(state if is_basic else derive(self.strata, state))

    def replay(self, state: State, plan: Iterable[Action]) -> State:
        """The state that `plan` leads to."""
        for action in plan:
            derived = derive_for(self.strata, state, action)
            if action.precondition.unmet(derived):
                raise InvalidPlanError(f"{action} is not applicable")
            state = action.apply(state, derived)
        return state

    def plan(self, state: State, calls: Iterable[Atom | str]) -> Plan:
        """The actions that these calls, such as `"(take cook mug1 sink)"`, are when run from `state`."""
        plan = []
        for each in calls:
            call = unspell(each) if isinstance(each, str) else each
            for action in self._by_call.get(call, ()):
                if not action.precondition.unmet(derived := derive_for(self.strata, state, action)):
                    break
            else:
                raise InvalidPlanError(f"{spell(call)} is not applicable")
            plan.append(self._timed(action.priced(state), state) if self._is_timed else action.priced(state))
            state = action.apply(state, derived)
        return tuple(plan)

    def goal(self, formula: Formula, binding: Binding | None = None) -> Goal:
        check_size(formula, self.problem)
        tests = self.strata[0] if self.tests else ()
        maker = GoalMaker(self.problem, self.index, self.quantities, self._calls.value, tests)
        return maker.goal(formula, binding or {})

    def effect(self, changes: Iterable[Change]) -> Effect:
        """`changes` must be among those given as `outside`."""
        parts = []
        for variables, condition, literal in changes:
            for binding in self.problem.vocabulary.bindings(variables, {}):
                if isinstance(literal, Update):
                    atoms = self.numbers[(shift := self._shift(literal, binding)).term]
                    parts.append(Stroke(self.goal(condition, binding), atoms, atoms, shift))
                elif (atom := bind(literal.atom, binding)) in self.index:
                    bit = 1 << self.index[atom]
                    parts.append(Stroke(self.goal(condition, binding), *((bit, 0) if literal.positive else (0, bit))))
        return tuple(parts)

    def apply(self, effect: Effect, state: State) -> State:
        if not effect:
            return state
        derived, added, deleted, after = derive(self.strata, state), 0, 0, state
        for condition, add, delete, shift in effect:
            if not condition.holds(derived):
                continue
            if shift is None:
                added, deleted = added | add, deleted | delete
                continue
            value = applied(shift.operator, self.amount(after, shift.term, {}), self.amount(state, shift.amount, {}))
            if value is None:
                raise InputError(f"{self.problem.origin}: a scenario's effect leaves {spell(shift.term)} undefined")
            after = after & ~delete | self.state([reading(shift.term, value)])
        return after & ~deleted | added

    def _shift(self, update: Update, binding: Binding) -> Shift:
        try:
            amount = reduced(update.amount, binding, self._calls.value)
        except UndefinedError as missing:
            what = f"needs {spell(missing.term)}, which has no value" if missing.term else "divides by 0"
            raise InputError(f"{self.problem.origin}: a scenario's effect {what}") from None
        return Shift(bind(update.target, binding), update.operator, amount, ())

    def _atoms_of_number(self, term: Atom) -> int:
        register = self.quantities.registers.get(term)
        return self.state(self.quantities.readings(term)) if register is None else span(register)

    def _timed(self, action: Action, state: State) -> Action:
        schema = self.problem.schema(action.call[0])
        duration = self.amount(state, schema.timing.duration, schema.binding(action.call)) if schema.timing else 0
        return action._replace(duration=Fraction(duration or 0))

    def _strata(self, translation: Translation, assembler: Assembler, tests: Mapping[Test, int]) -> Strata:
        """`tests` come first, with those that the axioms add."""
        level = dict.fromkeys(translation.derived, 0)
        uses = {(h[0], a[0], true) for h, body in translation.axioms for a, true in body if a[0] in level}
        for _ in range(len(level) ** 2 + 1):
            late = [(head, level[used] + (not true)) for head, used, true in uses]
            if not (raised := {head: needed for head, needed in sorted(late) if needed > level[head]}):
                break
            level |= raised
        else:
            culprit = max(self.problem.definitions, key=lambda definition: level[definition.predicate])
            raise InputError(f"{culprit.where}: '{culprit.predicate}' is derived from its own negation")
        layers = defaultdict(set)
        for head, body in translation.axioms:
            for case in assembler.cases(clause) if (clause := self._calls.clause(body)) is not None else ():
                layers[level[head[0]]].add(Axiom(1 << self.index[head], case))
        if tests:
            layers[-1] = {Axiom(head, test) for test, head in tests.items()}
        return tuple(tuple(sorted(layers[number])) for number in sorted(layers))


def changeable_symbols(problem: Problem, outside: Iterable[Change]) -> frozenset[str]:
    changes = [*outside, *(change for schema in problem.schemas for change in schema.changes)]
    return frozenset(change.symbol for change in changes)
