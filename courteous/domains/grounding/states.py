"""States and ground actions. A set of atoms is an int whose bit `i` stands for atom `i` of a grounding."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from courteous.domains.grounding.registers import Program, Test, applied, computed, fetched, span, spans, stored
from courteous.domains.pddl.atoms import Atom, spell

State = int
"""The changeable atoms that are true, above any registers. Derived atoms are never stored."""


def bits(atoms: int) -> Iterator[int]:
    """The indices in a set of atoms, in rising order."""
    while atoms:
        lowest = atoms & -atoms
        yield lowest.bit_length() - 1
        atoms ^= lowest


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

    @property
    def atoms(self) -> int:
        return self.true | self.false

    def unmet(self, state: State) -> int:
        """The atoms that have the wrong value in `state`."""
        return self.true & ~state | self.false & state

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


class Write(NamedTuple):
    """A change to a register, if any of the cases holds."""

    register: int
    operator: str
    amount: Program
    cases: tuple[Condition, ...] = (Condition(),)


class Action(NamedTuple):
    """A ground action. One with a disjunctive precondition is several of these, under one `call`."""

    call: Atom
    precondition: Condition
    add: int
    delete: int
    cost: float
    conditional: tuple[When, ...] = ()
    updates: tuple[Write, ...] = ()
    price: Program = ()  # its cost, if that depends on registers. `cost` is then 0, except within a plan
    duration: Fraction | None = None  # within a plan, if it is durative

    def __str__(self) -> str:
        return spell(self.call)

    @property
    def effects(self) -> tuple[When, ...]:
        """All of them, the unconditional one first."""
        return (When(Condition(), self.add, self.delete), *self.conditional)

    @property
    def may_add(self) -> int:
        return self.add | union(effect.add for effect in self.conditional) if self.conditional else self.add

    @property
    def may_delete(self) -> int:
        return self.delete | union(effect.delete for effect in self.conditional) if self.conditional else self.delete

    @property
    def reads(self) -> int:
        atoms = self.precondition.atoms
        for effect in self.conditional:
            atoms |= effect.condition.atoms
        for write in self.updates:
            atoms |= span(write.register) | spans(write.amount) | union(case.atoms for case in write.cases)
        return atoms | spans(self.price) if self.price else atoms

    @property
    def writes(self) -> int:
        atoms = self.may_add | self.may_delete if self.conditional else self.add | self.delete
        return atoms | union(span(write.register) for write in self.updates) if self.updates else atoms

    def priced(self, state: State) -> "Action":
        """With the cost that it has in this state."""
        return self._replace(cost=float(computed(self.price, state) or 0)) if self.price else self

    def apply(self, state: State, derived: int = 0) -> State:
        """The next state, given the derived atoms that hold in this one. Adding wins over deleting."""
        add, delete = self.add, self.delete
        for effect in self.conditional:
            if not effect.condition.unmet(state | derived):
                add, delete = add | effect.add, delete | effect.delete
        after = state & ~delete | add
        for register, operator, amount, cases in self.updates:
            if any(not case.unmet(state | derived) for case in cases):
                after = stored(after, register, applied(operator, fetched(after, register), computed(amount, state)))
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
    body: Condition | Test


Strata = tuple[tuple[Axiom, ...], ...]
"""Axioms in layers: one may negate only the heads of earlier layers."""


def derive_for(strata: Strata, state: State, action: Action) -> int:
    """Like `derive`, but where tests are all there is to derive, it spares those that the action does not read."""
    if len(strata) != 1 or not isinstance(strata[0][0].body, Test):
        return derive(strata, state)
    read = action.reads
    return state | union(head for head, test in strata[0] if head & read and not test.unmet(state))


def derive(strata: Strata, state: State) -> int:
    """`state` with the derived atoms that follow from it."""
    for layer in strata:
        before = None
        while state != before:
            before = state
            for head, body in layer:
                if not body.unmet(state):
                    state |= head
    return state


class Goal(NamedTuple):
    """A disjunction of cases. A formula too large for that names its parts with axioms of its own."""

    cases: tuple[Condition, ...]
    axioms: tuple[Axiom, ...] = ()

    def also(self, condition: Condition) -> "Goal":
        return Goal(tuple(conjoin(self.cases, [condition])), self.axioms)

    def holds(self, state: int) -> bool:
        """`state` includes the domain's derived atoms."""
        if self.axioms:
            state = derive((self.axioms,), state)
        return any(not case.unmet(state) for case in self.cases)
