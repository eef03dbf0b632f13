"""Finds the numbers that take few values. Each becomes a finite variable, with an atom for each value.

Values are followed through the actions' numeric conditions alone. Where those set no end, as with a load that only
the things aboard keep from falling below 0, the state equation may: a linear program over how often each action runs.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from courteous.domains.grounding.calls import Call, Check, Shift
from courteous.domains.grounding.registers import fits
from courteous.domains.pddl.amounts import Amount, UndefinedError, combined, reduced
from courteous.domains.pddl.atoms import Atom

_MOST_VARIANTS = 60_000  # ground actions that the values of finite variables may add

Valuation = Mapping[Atom, Fraction]


class Bound(NamedTuple):
    """`sign` times a number, plus the weights of the true atoms, never passes `limit`."""

    term: Atom
    sign: int
    weights: Mapping[Atom, float]
    limit: float

    def holds(self, value: Fraction, facts: Collection[Atom] = ()) -> bool:
        return self.sign * value + sum(self.weights.get(atom, 0.0) for atom in facts) <= self.limit + 1e-6


class Ranges:
    """`values` has the finite variables. Every other number needs a register."""

    def __init__(
        self,
        calls: Sequence[Call],
        starts: Mapping[Atom, set[Fraction]],
        facts: Collection[Atom],
        meddled: Collection[str],
        most: int,
    ) -> None:
        """`starts` has the candidates. `meddled` has the symbols that something besides actions can set."""
        self._calls, self._facts, self._meddled, self._most = calls, facts, meddled, most
        self._starts, self.values = starts, {term: set(values) for term, values in starts.items()}
        self.bounds: dict[Atom, list[Bound]] = {}
        kinds = {(call.precondition.checks, *((*s[:3], s.is_sure) for s in call.shifts)): call for call in calls}
        pending = [(call, call.terms, set[object]()) for call in kinds.values() if call.shifts]
        before = None
        while before != (before := {term: len(values) for term, values in self.values.items()}):
            for call, terms, seen in pending:
                self._follow(call, terms, seen)
        needs = [call.terms for call in calls] if self.values else []
        while sum(self._count(terms) - 1 for terms in needs) > _MOST_VARIANTS:
            del self.values[max(self.values, key=lambda term: len(self.values[term]))]

    def valuations(self, terms: Sequence[Atom]) -> Iterator[Valuation]:
        """Of the finite variables among these."""
        own = [term for term in terms if term in self.values]
        for values in product(*(sorted(self.values[term]) for term in own)):
            yield dict(zip(own, values, strict=True))

    def _count(self, terms: Sequence[Atom]) -> int:
        return math.prod(len(self.values.get(term, "?")) for term in terms)

    def _follow(self, call: Call, terms: Sequence[Atom], seen: set[object]) -> None:
        while self._count(terms) > max(1, self._most) ** 2:
            del self.values[max(terms, key=lambda term: len(self.values.get(term, ())))]
        for valuation in list(self.valuations(terms)):
            if (key := tuple(valuation.items())) not in seen:
                seen.add(key)
                if settled(call.precondition.checks, valuation) is not None:
                    for term, value in (results(call.shifts, valuation) or {}).items():
                        self._add(term, value)

    def _add(self, term: Atom, value: Amount) -> None:
        if term not in self.values:
            return
        if not isinstance(value, Fraction) or not fits(value):
            del self.values[term]
        elif all(bound.holds(value) for bound in self.bounds.get(term, ())):
            self.values[term].add(value)
            if len(self.values[term]) > self._most and term not in self.bounds:
                self.bounds[term] = bounds = list(self._bounds(term))
                self.values[term] = {each for each in self.values[term] if all(b.holds(each) for b in bounds)}
            if len(self.values[term]) > self._most:
                del self.values[term]

    def _bounds(self, term: Atom) -> Iterator[Bound]:
        """By the state equation, if actions only add constants to it. The weights are the dual solution."""
        shifts = [[shift for shift in call.shifts if shift.term == term] for call in self._calls]
        is_steady = (s.operator in "+-" and isinstance(s.amount, Fraction) for own in shifts for s in own)
        if f"={term[0]}" in self._meddled or not all(is_steady):
            return
        from scipy.optimize import linprog
        from scipy.sparse import coo_array

        rises = [float(sum(s.amount * (1 if s.operator == "+" else -1) for s in own)) for own in shifts]  # type: ignore[operator,misc]
        rows: dict[Atom, int] = {}
        uses = [
            (use, rows.setdefault(atom, len(rows)), column)
            for column, call in enumerate(self._calls)
            for atom, use in _uses(call)
            if atom[0] not in self._meddled
        ]
        if not uses:
            return
        amounts, *cells = zip(*uses, strict=True)
        matrix, stock = coo_array((amounts, cells), (len(rows), len(rises))), [a in self._facts for a in rows]
        for sign in (1, -1):
            if (best := linprog([-sign * rise for rise in rises], matrix, stock)).success:
                weights = {atom: -y for atom, y in zip(rows, best.ineqlin.marginals.tolist(), strict=True) if y}
                yield Bound(term, sign, weights, float(sign * min(self._starts[term])) - best.fun)


def results(shifts: Sequence[Shift], valuation: Valuation) -> dict[Atom, Amount] | None:
    """What the shifts make of the finite variables; None if that is undefined."""
    after: dict[Atom, Amount] = {}
    try:
        for term, operator, amount, _ in shifts:
            if term in valuation:
                amount = reduced(amount, {}, lambda each: valuation.get(each, each))
                after[term] = (
                    amount if operator == "=" else combined(operator, after.get(term, valuation[term]), amount)
                )
    except UndefinedError:
        return None
    return after


def settled(checks: Sequence[Check], valuation: Valuation) -> list[Check] | None:
    """Those that are still open; None if one fails."""
    outcomes = [check.given(lambda term: valuation.get(term, term)) for check in checks]
    return None if False in outcomes else [each for each in outcomes if isinstance(each, Check)]


def _uses(call: Call) -> Iterator[tuple[Atom, int]]:
    """1 for each atom that it surely uses up, and -1 for each that it may make true."""
    needed = {atom for atom, positive in call.precondition.literals if positive}
    added = {atom for _, atom, is_added in call.effects if is_added}
    deleted = {atom for when, atom, is_added in call.effects if not (is_added or when.literals or when.checks)}
    yield from ((atom, 1) for atom in sorted(needed & deleted - added))
    yield from ((atom, -1) for atom in sorted(added - needed))
