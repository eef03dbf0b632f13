"""Ground actions as arrays, with a row for each. An `Action` is made only for a row that is asked for.

A table's size grows with the number of literals in its actions, and not with the number of atoms. One robot's
actions, or a simplified form of them, are another table whose rows point to the same source.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.expressions import Expressions
from courteous.domains.grounding.numeric import WIDTH, NumericCondition, span
from courteous.domains.grounding.relations import Objects
from courteous.domains.grounding.states import (
    Action,
    Condition,
    NumericEffect,
    When,
    atoms_at,
    truth_table,
    union,
)
from courteous.domains.pddl.atoms import Atom
from courteous.system.arrays import Bools, Floats, Ints, Lists, distinct
from courteous.system.memo import Memo

_REMEMBERED = 4096  # actions. Plans use the same few again and again, and each is as wide as a state


class Calls(NamedTuple):
    """The name and arguments of each action, in sorted order."""

    names: Sequence[str]
    objects: Objects
    rows: Ints  # the number of its name, those of its arguments, and then -1

    def at(self, number: int) -> Atom:
        name, *arguments = self.rows[number].tolist()
        return (self.names[name], *(self.objects.names[each] for each in arguments if each >= 0))

    def find(self, call: Atom) -> range:
        if call[0] not in self.names or not all(name in self.objects.numbers for name in call[1:]):
            return range(0)
        wanted = [self.names.index(call[0]), *(self.objects.numbers[name] for name in call[1:])]
        wanted += [-1] * (self.rows.shape[1] - len(wanted))
        first = last = bisect_left(self.rows, wanted, key=np.ndarray.tolist)
        while last < len(self.rows) and self.rows[last].tolist() == wanted:
            last += 1
        return range(first, last)


class ConditionalEffects(NamedTuple):
    condition: Lists  # of facts
    fact: Ints


class NumericConditions(NamedTuple):
    expression: Ints
    signs: Ints


class NumericEffects(NamedTuple):
    fluent: Ints
    operator: Ints
    amount: Ints  # an expression
    condition: Lists  # of facts


class Source(NamedTuple):
    """What all tables of one grounding share. Its costs and constants are all that an observed number changes."""

    atom_count: int
    calls: Calls
    costs: Floats  # by call; 0 where it depends on the state
    conditional: ConditionalEffects
    tests: NumericConditions
    updates: NumericEffects
    expressions: Expressions

    def test(self, number: int) -> NumericCondition:
        return NumericCondition(self.expressions.at(self.tests.expression[number]), int(self.tests.signs[number]))

    def update(self, number: int) -> NumericEffect:
        fluent, operator, amount, condition = self.updates
        return NumericEffect(
            int(fluent[number]),
            int(operator[number]),
            self.expressions.at(amount[number]),
            Condition.of_facts(condition.at(number)),
        )


@dataclass(frozen=True, eq=False)
class ActionTable:
    source: Source
    call: Ints  # in rising order
    precondition: Lists  # of facts
    effect: Lists  # of facts. No atom is both added and deleted
    conditional: Lists  # these three have numbers in the source's tables of the same names
    tests: Lists
    updates: Lists
    price: Ints  # the expression for a cost that depends on the state, or -1
    _actions: Memo[Action] = field(init=False)
    rows_of: Memo[range] = field(init=False)  # by call
    named: Memo[tuple[Action, ...]] = field(init=False)  # the actions with a call's name and arguments

    def __post_init__(self) -> None:
        object.__setattr__(self, "_actions", Memo(self._make_action, _REMEMBERED))
        object.__setattr__(self, "rows_of", Memo(self._find_rows, _REMEMBERED))
        object.__setattr__(self, "named", Memo(self._find_named, _REMEMBERED))

    def __len__(self) -> int:
        return len(self.call)

    def __getitem__(self, row: int) -> Action:
        return self._actions(row)

    def __iter__(self) -> Iterator[Action]:
        return map(self._make_action, range(len(self)))

    def take(self, rows: Ints) -> "ActionTable":
        """`rows` must not fall."""
        lists = (self.precondition, self.effect, self.conditional, self.tests, self.updates)
        precondition, effect, conditional, tests, updates = (each.take(rows) for each in lists)
        return ActionTable(
            self.source, self.call[rows], precondition, effect, conditional, tests, updates, self.price[rows]
        )

    def where(self, is_kept: Bools) -> "ActionTable":
        return self if is_kept.all() else self.take(np.flatnonzero(is_kept))

    def repriced(self, source: Source) -> "ActionTable":
        """The same rows, with the costs and constants of a source that differs in nothing else."""
        return replace(self, source=source)

    @property
    def costs(self) -> Floats:
        return self.source.costs[self.call]

    @property
    def arguments(self) -> Ints:
        """For each action, the numbers of its objects, and then -1."""
        return self.source.calls.rows[self.call, 1:]

    @property
    def is_numeric(self) -> Bools:
        """For each action, whether it reads or changes a numeric fluent."""
        return (self.tests.lengths > 0) | (self.updates.lengths > 0) | (self.price >= 0)

    @cached_property
    def possible_effects(self) -> Lists:
        """For each action, the facts that it may bring about."""
        conditional = self.conditional._replace(items=self.source.conditional.fact[self.conditional.items])
        return self.effect.beside(conditional)

    @cached_property
    def fluents_written(self) -> Lists:
        return self.updates._replace(items=self.source.updates.fluent[self.updates.items])

    @cached_property
    def fluents_read(self) -> Lists:
        """By tests, prices and the amounts of updates."""
        source = self.source
        has_price = self.price >= 0
        prices = Lists.grouped(len(self), np.flatnonzero(has_price), self.price[has_price])
        tested = self.tests._replace(items=source.tests.expression[self.tests.items])
        amounts = self.updates._replace(items=source.updates.amount[self.updates.items])
        return tested.beside(amounts).beside(prices).through(source.expressions.fluents)

    @cached_property
    def atoms_written(self) -> Lists:
        """A numeric fluent counts as the atom for its first bit, here and in `atoms_read`."""
        return _atoms(self.possible_effects).beside(_first_bits(self.fluents_written))

    @cached_property
    def atoms_read(self) -> Lists:
        source = self.source
        facts = self.precondition.beside(self.conditional.through(source.conditional.condition))
        facts = facts.beside(self.updates.through(source.updates.condition))
        return _atoms(facts).beside(_first_bits(self.fluents_read.beside(self.fluents_written)))

    @cached_property
    def writes(self) -> int:
        """The set of all that some action may change."""
        return atoms_at(self.atoms_written.items) | _spans(self.fluents_written)

    @cached_property
    def reads(self) -> int:
        return atoms_at(self.atoms_read.items) | _spans(self.fluents_read) | _spans(self.fluents_written)

    @cached_property
    def may_bring_about(self) -> Condition:
        """The atoms that some action may add, and those that some action may delete."""
        return facts_as_sets(self.possible_effects.items)

    def writing(self, atoms: int) -> Bools:
        """For each action, whether it may change one of these atoms."""
        return self.atoms_written.any(truth_table(atoms, self.source.atom_count)[self.atoms_written.items])

    def meeting(self, derived: int) -> Bools:
        """For each action, whether a state with its derived atoms meets the literals of the precondition."""
        facts = self.precondition.items
        return ~self.precondition.any(truth_table(derived, self.source.atom_count)[facts >> 1] != facts & 1)

    def _find_named(self, call: Atom) -> tuple[Action, ...]:
        return tuple(map(self._actions, self.rows_of(call)))

    def _find_rows(self, call: Atom) -> range:
        calls = self.source.calls.find(call)
        return range(*self.call.searchsorted([calls.start, calls.stop]).tolist())

    def _make_action(self, row: int) -> Action:
        source = self.source
        call = self.call[row]
        add, delete = Condition.of_facts(self.effect.at(row))
        return Action(
            call=source.calls.at(call),
            precondition=Condition.of_facts(self.precondition.at(row)),
            add=add,
            delete=delete,
            cost=float(source.costs[call]),
            conditional=self._conditional_effects(row) if len(self.conditional.items) else (),
            tests=tuple(map(source.test, self.tests.at(row))) if len(self.tests.items) else (),
            updates=tuple(map(source.update, self.updates.at(row))) if len(self.updates.items) else (),
            price=source.expressions.at(self.price[row]) if self.price[row] >= 0 else (),
        )

    def _conditional_effects(self, row: int) -> tuple[When, ...]:
        conditions, facts = self.source.conditional
        by_condition = defaultdict(list)
        for number in self.conditional.at(row):
            by_condition[Condition.of_facts(conditions.at(number))].append(int(facts[number]))
        return tuple(sorted(When(condition, *Condition.of_facts(own)) for condition, own in by_condition.items()))


def facts_as_sets(facts: Ints) -> Condition:
    """Like `Condition.of_facts`, for very many."""
    is_true = facts & 1 == 1
    return Condition(atoms_at(facts[is_true] >> 1), atoms_at(facts[~is_true] >> 1))


def _atoms(facts: Lists) -> Lists:
    return facts._replace(items=facts.items >> 1)


def _first_bits(fluents: Lists) -> Lists:
    return fluents._replace(items=WIDTH * fluents.items)


def _spans(fluents: Lists) -> int:
    return union(map(span, distinct(fluents.items).tolist()))
