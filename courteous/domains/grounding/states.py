"""States, conditions, ground actions and goals, one at a time.

A set of atoms is an int whose bit `i` stands for atom `i` of a grounding. In arrays, a literal is a fact: twice the
atom's index, plus one if the atom is true.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.numeric import (
    Expression,
    NumericCondition,
    bits_read,
    evaluate,
    span,
    value_of,
    with_value,
)
from courteous.domains.pddl.arithmetic import calculate
from courteous.domains.pddl.atoms import Atom, spell
from courteous.system.arrays import Bools, Ints, marked

State = int
"""The changeable atoms that are true, above the numeric fluents. Derived atoms are never stored."""

EVERY_ATOM = -1

_FEW_BITS = 12  # for more, numpy is quicker than an operation on the whole int for each


def bits(atoms: int) -> Iterator[int]:
    """The indices in a set of atoms, in rising order."""
    if atoms.bit_count() > _FEW_BITS:
        yield from indices(atoms).tolist()
        return
    found = []
    while atoms:
        found.append(atoms.bit_length() - 1)
        atoms ^= 1 << found[-1]
    yield from reversed(found)


def indices(atoms: int) -> Ints:
    """The same as an array."""
    return np.flatnonzero(truth_table(atoms, atoms.bit_length()))


def truth_table(atoms: int, size: int) -> Bools:
    """For each of the first `size` atoms, whether the set has it."""
    content = (atoms & (1 << size) - 1).to_bytes(size // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(content, np.uint8), count=size, bitorder="little").view(np.bool_)


def fact_table(true: int, false: int, size: int) -> Bools:
    """For each fact of the first `size` atoms, whether the set for its sign has the atom."""
    return np.stack([truth_table(false, size), truth_table(true, size)], axis=1).ravel()


def atoms_where(table: Bools) -> int:
    """The inverse of `truth_table`."""
    return int.from_bytes(np.packbits(table, bitorder="little").tobytes(), "little")


def atoms_at(positions: Sequence[int] | Ints) -> int:
    """The inverse of `bits`."""
    if len(positions) <= _FEW_BITS:
        return union([1 << int(position) for position in positions])
    array = np.asarray(positions)
    first = int(array.min())
    return atoms_where(marked(int(array.max()) - first + 1, array - first)) << first


def union(sets: Iterable[int]) -> int:
    result = 0
    for atoms in sets:
        result |= atoms
    return result


class Condition(NamedTuple):
    """A conjunction of literals."""

    true: int = 0
    false: int = 0

    @classmethod
    def of(cls, state: State, atoms: int) -> "Condition":
        """That `atoms` have the values that they have in `state`."""
        return cls(atoms & state, atoms & ~state)

    @classmethod
    def of_facts(cls, facts: Iterable[int]) -> "Condition":
        true = 0
        false = 0
        for fact in facts:
            if fact & 1:
                true |= 1 << (fact >> 1)
            else:
                false |= 1 << (fact >> 1)
        return cls(true, false)

    @property
    def atoms(self) -> int:
        return self.true | self.false

    @property
    def facts(self) -> list[int]:
        return [2 * atom for atom in bits(self.false)] + [2 * atom + 1 for atom in bits(self.true)]

    def holds(self, state: State) -> bool:
        return self.true & state == self.true and not self.false & state

    def unmet(self, state: State) -> int:
        """The atoms that have the wrong value in `state`."""
        return self.true & state ^ self.true | self.false & state

    def also(self, other: "Condition") -> "Condition":
        return Condition(self.true | other.true, self.false | other.false)

    def within(self, atoms: int) -> "Condition":
        return Condition(self.true & atoms, self.false & atoms)


def conjoin(left: Iterable[Condition], right: Sequence[Condition]) -> list[Condition]:
    """The conjunction of two disjunctions, without repeats or contradictions."""
    cases = dict.fromkeys(one.also(other) for one in left for other in right)
    return [case for case in cases if not case.true & case.false]


class When(NamedTuple):
    """A conditional effect."""

    condition: Condition
    add: int
    delete: int


class NumericEffect(NamedTuple):
    """Those of one action take hold in their order. Each amount is as it was before the action."""

    fluent: int
    operator: int
    amount: Expression
    condition: Condition = Condition()

    def result(self, before: State, so_far: State) -> float:
        return calculate(self.operator, value_of(so_far, self.fluent), evaluate(self.amount, before))


class Action(NamedTuple):
    """A ground action. One with a disjunctive precondition is several of these, under one `call`."""

    call: Atom
    precondition: Condition
    add: int
    delete: int
    cost: float
    conditional: tuple[When, ...] = ()
    tests: tuple[NumericCondition, ...] = ()  # the numeric part of the precondition
    updates: tuple[NumericEffect, ...] = ()
    price: Expression = ()  # its cost, if that depends on the state. `cost` is then 0, except within a plan
    duration: float | None = None  # within a plan, if it is durative

    def __str__(self) -> str:
        return spell(self.call)

    @property
    def effects(self) -> tuple[When, ...]:
        """All of them, the unconditional one first."""
        return (When(Condition(), self.add, self.delete), *self.conditional)

    @property
    def reads(self) -> int:
        atoms = self.precondition.atoms | bits_read(self.price)
        for effect in self.conditional:
            atoms |= effect.condition.atoms
        for test in self.tests:
            atoms |= test.atoms
        for update in self.updates:
            atoms |= span(update.fluent) | bits_read(update.amount) | update.condition.atoms
        return atoms

    @property
    def writes(self) -> int:
        atoms = self.add | self.delete
        for effect in self.conditional:
            atoms |= effect.add | effect.delete
        for update in self.updates:
            atoms |= span(update.fluent)
        return atoms

    def priced(self, state: State) -> "Action":
        """With the cost that it has in this state."""
        return self._replace(cost=evaluate(self.price, state)) if self.price else self

    def applied(self, state: State, derived: int) -> State:
        """With its changes to atoms. `derived` is `state` with its derived atoms. Adding wins over deleting."""
        add = self.add
        delete = self.delete
        for effect in self.conditional:
            if effect.condition.holds(derived):
                add |= effect.add
                delete |= effect.delete
        return state ^ state & delete | add

    def successor(self, state: State, derived: int) -> State | None:
        """The next state; None if its precondition fails, or if it would leave a number undefined."""
        if not self.precondition.holds(derived):
            return None
        for test in self.tests:
            if not test.holds(state):
                return None
        after = self.applied(state, derived)
        for update in self.updates:
            if update.condition.holds(derived):
                value = update.result(state, after)
                if math.isnan(value):
                    return None
                after = with_value(after, update.fluent, value)
        return after


Plan = tuple[Action, ...]


def plan_cost(plan: Iterable[Action]) -> float:
    """Rounded to the 15 digits that a float holds exactly, so that 0.1 and 0.2 cost 0.3."""
    total = math.fsum(action.cost for action in plan)
    return total if total.is_integer() else float(f"{total:.15g}")


def plain_number(value: float) -> int | float:
    """`value` as users write it: 8, not 8.0."""
    return int(value) if float(value).is_integer() else value


class Axiom(NamedTuple):
    head: int  # a set of one derived atom
    body: Condition | NumericCondition


Strata = tuple[tuple[Axiom, ...], ...]
"""Axioms in layers: one may negate only the heads of earlier layers."""


def derive(strata: Strata, state: State) -> int:
    """`state` with the derived atoms that follow from it."""
    for layer in strata:
        before = None
        while state != before:
            before = state
            for head, body in layer:
                if body.holds(state):
                    state |= head
    return state


class Goal(NamedTuple):
    """A disjunction of cases.

    It names with axioms of its own each comparison, and each disjunction that would make too many cases. Their heads
    follow the grounding's atoms, are never negated, and are defined before they are used.
    """

    cases: tuple[Condition, ...]
    axioms: tuple[Axiom, ...] = ()

    def also(self, condition: Condition) -> "Goal":
        return Goal(tuple(conjoin(self.cases, [condition])), self.axioms)

    def only(self, case: Condition) -> "Goal":
        return Goal((case,), self.axioms)

    def derive(self, state: int) -> int:
        """`state`, which includes the domain's derived atoms, with this goal's own."""
        for head, body in self.axioms:
            if body.holds(state):
                state |= head
        return state

    def holds(self, state: int) -> bool:
        """`state` includes the domain's derived atoms."""
        if self.axioms:
            state = self.derive(state)
        if len(self.cases) == 1:  # as nearly all conditions of effects are, and those are tested for every end
            return self.cases[0].holds(state)
        return any(case.holds(state) for case in self.cases)
