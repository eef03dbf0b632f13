"""A problem made ground once, for every state and goal that will be asked about."""

import math
import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, reduce

from courteous.domains.ground.ground_groups import ground_groups
from courteous.domains.ground.states import (
    Action,
    Axiom,
    Condition,
    Goal,
    Plan,
    State,
    Strata,
    When,
    bits,
    conjoin,
    derive,
    union,
)
from courteous.domains.ground.translator import MAX_GROUND_SIZE, Literals, Translation
from courteous.domains.pddl.model import (
    Amount,
    Arithmetic,
    Atom,
    Binding,
    Change,
    Formula,
    Junction,
    Literal,
    Problem,
    bind,
    junctions,
    spell,
    unspell,
)
from courteous.system.errors import CourteousError, InputError

MAX_CASES = 512
MAX_ACTIONS_TIMES_ATOMS = 4 * 10**9  # each action holds a few bits per atom

Effect = tuple[tuple[Goal, int, int], ...]
"""A ground effect from outside the domain, as (condition, add, delete)."""

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class InvalidPlanError(CourteousError):
    """A plan that does not run, or that misses its goal."""


class Grounding:
    """`outside` lists the changes that may happen besides actions; `seeds` are further atoms that may hold."""

    def __init__(self, problem: Problem, outside: Sequence[Change] = (), seeds: Collection[Atom] = ()) -> None:
        self.problem = problem
        self.changeable = changeable_predicates(problem, outside)
        for variables, condition, literal in outside:
            self._check_size(Junction(True, (condition, literal), variables))
        added = {
            bind(literal.atom, binding)
            for variables, _, literal in outside
            if literal.positive
            for binding in problem.vocabulary.bindings(variables, {})
        }
        translation = self._translation = Translation(problem, self.changeable, {*added, *seeds})
        if len(translation.actions) * len(translation.atoms) > MAX_ACTIONS_TIMES_ATOMS:
            raise InputError(
                f"{problem.origin}: {len(translation.actions):,} ground actions times {len(translation.atoms):,} "
                f"atoms passes the limit of {MAX_ACTIONS_TIMES_ATOMS:,}"
            )
        # Atoms with few arguments come first, which keeps most sets of atoms small numbers.
        self.atoms: Sequence[Atom] = sorted(translation.atoms, key=len)
        self.index = {atom: position for position, atom in enumerate(self.atoms)}
        self.derived = self.atoms_of(translation.derived)
        self.start: State = self.state(atom for atom in problem.init if atom[0] in self.changeable)
        self.actions = self._actions(translation)
        self.strata = self._strata(translation)
        translation.actions.clear()

    @cached_property
    def mutex_groups(self) -> tuple[int, ...]:
        """Sets of atoms of which no action makes two true, if at most one was."""
        lifted = list(map(self.state, self._translation.mutex_groups()))
        found = [group for group in ground_groups(self.atoms, self.actions, lifted) if not group & self.derived]
        return tuple(dict.fromkeys(lifted + found))

    @cached_property
    def static(self) -> frozenset[Atom]:
        """The facts that nothing changes."""
        return frozenset(atom for atom in self.problem.init if atom[0] not in self.changeable)

    @cached_property
    def _by_call(self) -> dict[Atom, list[Action]]:
        by_call = defaultdict(list)
        for action in self.actions:
            by_call[action.call].append(action)
        return dict(by_call)

    def behaviour(self) -> set[object]:
        """What the actions need, do and cost, in terms that two spellings of one domain share."""

        def named(*sets: int) -> tuple[object, ...]:
            return tuple(frozenset(self.atoms_in(atoms & ~self.derived)) for atoms in sets)

        return {
            (a.call, round(a.cost, 9), named(*a.precondition), frozenset(named(*w, *rest) for w, *rest in a.effects))
            for a in self.actions
        }

    def state(self, atoms: Iterable[Atom]) -> State:
        """The set of these atoms, each of which must be in `index`."""
        return union(1 << self.index[atom] for atom in atoms)

    def atoms_in(self, atoms: int) -> list[Atom]:
        return [self.atoms[position] for position in bits(atoms)]

    def atoms_of(self, predicates: Collection[str]) -> int:
        return self.state(atom for atom in self.atoms if atom[0] in predicates)

    def spell(self, atoms: int) -> list[str]:
        return sorted(map(spell, self.atoms_in(atoms)))

    def spell_condition(self, condition: Condition) -> list[str]:
        return self.spell(condition.true) + [f"(not {atom})" for atom in self.spell(condition.false)]

    def meets(self, goal: Goal, state: State) -> bool:
        return goal.holds(derive(self.strata, state))

    def replay(self, state: State, plan: Iterable[Action]) -> State:
        """The state that `plan` leads to."""
        for action in plan:
            derived = derive(self.strata, state)
            if action.precondition.unmet(derived):
                raise InvalidPlanError(f"{action} is not applicable")
            state = action.apply(state, derived)
        return state

    def plan(self, state: State, calls: Iterable[Atom | str]) -> Plan:
        """The actions that these calls, such as `"(take cook mug1 sink)"`, are when run from `state`."""
        plan = []
        for each in calls:
            call = unspell(each) if isinstance(each, str) else each
            derived = derive(self.strata, state)
            action = next((a for a in self._by_call.get(call, ()) if not a.precondition.unmet(derived)), None)
            if action is None:
                raise InvalidPlanError(f"{spell(call)} is not applicable")
            plan.append(action)
            state = action.apply(state, derived)
        return tuple(plan)

    def goal(self, formula: Formula, binding: Binding | None = None) -> Goal:
        self._check_size(formula)
        axioms: list[Axiom] = []

        def named(cases: list[Condition]) -> list[Condition]:
            head = axioms[-1].head << 1 if axioms else 1 << len(self.atoms)
            axioms.extend(Axiom(head, case) for case in cases)
            return [Condition(head)]

        def cases_of(formula: Formula, binding: Binding) -> list[Condition]:
            if isinstance(formula, Literal):
                return self._literal(bind(formula.atom, binding), formula.positive)
            bindings = self.problem.vocabulary.bindings(formula.variables, binding)
            parts = (cases_of(part, inner) for inner in bindings for part in formula.parts)
            if not formula.universal:
                cases = list(dict.fromkeys(case for part in parts for case in part))
                return [Condition()] if Condition() in cases else cases
            cases = [Condition()]
            for part in parts:
                too_many = len(part) > 1 and len(cases) * len(part) > MAX_CASES
                cases = conjoin(cases, named(part) if too_many else part)
            return cases

        cases = tuple(cases_of(formula, binding or {}))
        return Goal(cases, tuple(axioms))

    def effect(self, changes: Iterable[Change]) -> Effect:
        """`changes` must be among those given as `outside`."""
        parts = []
        for variables, condition, literal in changes:
            for binding in self.problem.vocabulary.bindings(variables, {}):
                if (atom := bind(literal.atom, binding)) in self.index:
                    bit = 1 << self.index[atom]
                    parts.append((self.goal(condition, binding), *((bit, 0) if literal.positive else (0, bit))))
        return tuple(parts)

    def apply(self, effect: Effect, state: State) -> State:
        if not effect:
            return state
        derived, added, deleted = derive(self.strata, state), 0, 0
        for condition, add, delete in effect:
            if condition.holds(derived):
                added, deleted = added | add, deleted | delete
        return state & ~deleted | added

    def _check_size(self, formula: Formula) -> None:
        def size(formula: Formula) -> int:
            if isinstance(formula, Literal):
                return 1
            counts = (len(self.problem.vocabulary.members(variable.types)) for variable in formula.variables)
            return math.prod(counts) * max(1, sum(map(size, formula.parts)))

        if any(part.variables for part in junctions(formula)) and size(formula) > MAX_GROUND_SIZE:
            raise InputError(
                f"{self.problem.origin}: the quantifiers of a goal or effect expand past the limit of "
                f"{MAX_GROUND_SIZE:,} atoms"
            )

    def _literal(self, atom: Atom, positive: bool) -> list[Condition]:
        if atom in self.index:
            bit = 1 << self.index[atom]
            return [Condition(bit, 0) if positive else Condition(0, bit)]
        return [Condition()] if self.problem.satisfies(Literal(atom, positive), {}) else []

    def _condition(self, conjunction: Literals) -> Condition:
        true = self.state(atom for atom, positive in conjunction if positive)
        return Condition(true, self.state(atom for atom, positive in conjunction if not positive))

    def _actions(self, translation: Translation) -> tuple[Action, ...]:
        schemas = {schema.name: schema for schema in self.problem.schemas}
        actions = set()
        for call, conjunction, effects in translation.actions:
            precondition = self._condition(conjunction)
            if precondition.true & precondition.false:
                continue
            changes: defaultdict[Condition, list[int]] = defaultdict(lambda: [0, 0])
            for when, atom, is_added in effects:
                changes[self._condition(when) if when else Condition()][not is_added] |= 1 << self.index[atom]
            add, delete = changes.pop(Condition(), (0, 0))
            conditional = tuple(sorted(When(c, *change) for c, change in changes.items() if not c.true & c.false))
            schema = schemas[call[0]]
            binding = {variable.name: name for variable, name in zip(schema.parameters, call[1:], strict=True)}
            try:
                cost = _evaluate(schema.cost, binding, self.problem)
            except KeyError as missing:
                # A move from a place to itself changes nothing, so no plan misses it.
                if self.problem.bars_undefined or not (conditional or delete & ~add or add & ~precondition.true):
                    continue
                raise InputError(
                    f"{schema.where}: {spell(call)} may be usable, but {self.problem.origin} gives its cost "
                    f"{spell(missing.args[0])} no value in :init"
                ) from None
            except ZeroDivisionError:
                cost = math.inf
            if not 0 <= cost < 1e100:
                what = f"a negative cost, {cost:g}" if cost < 0 else "a cost that is undefined or too large"
                raise InputError(f"{schema.where}: {spell(call)} has {what}")
            actions.add(Action(call, precondition, add, delete & ~add, cost, conditional))
        return tuple(sorted(actions))

    def _strata(self, translation: Translation) -> Strata:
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
            if not (condition := self._condition(body)).true & condition.false:
                layers[level[head[0]]].add(Axiom(1 << self.index[head], condition))
        return tuple(tuple(sorted(layers[number])) for number in sorted(layers))


def changeable_predicates(problem: Problem, outside: Iterable[Change]) -> frozenset[str]:
    changes = [*outside, *(change for schema in problem.schemas for change in schema.changes)]
    return frozenset(change.literal.atom[0] for change in changes)


def _evaluate(amount: Amount, binding: Binding, problem: Problem) -> float:
    if isinstance(amount, Arithmetic):
        values = [_evaluate(operand, binding, problem) for operand in amount.operands]
        if len(values) < 2 and amount.operator in "+-":
            values.insert(0, 0.0)
        return float(reduce(_ARITHMETIC[amount.operator], values))
    return problem.numbers[bind(amount, binding)] if isinstance(amount, tuple) else amount
