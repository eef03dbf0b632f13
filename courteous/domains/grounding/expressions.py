"""Grounds a numeric expression for a whole table of bindings at once. All that no action changes is worked out."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.numeric import CONSTANT, FLUENT, Expression
from courteous.domains.grounding.relations import Bindings, Objects, Relation
from courteous.domains.pddl.amounts import Amount, Arithmetic, terms_in
from courteous.domains.pddl.arithmetic import DIVIDE, NEGATIVE, OPERATORS, POSITIVE, UNDEFINED, ZERO, calculate
from courteous.domains.pddl.atoms import Atom
from courteous.system.arrays import Bools, Floats, Ints, Lists


class Expressions(NamedTuple):
    """Many expressions in postfix, as arrays."""

    codes: Lists
    operands: Floats  # beside each code

    @classmethod
    def of(cls, expressions: Sequence[Expression]) -> "Expressions":
        codes = Lists.of([[code for code, _ in expression] for expression in expressions])
        return cls(codes, np.array([operand for expression in expressions for _, operand in expression], np.float64))

    @classmethod
    def stacked(cls, parts: Sequence["Expressions"]) -> "Expressions":
        operands = np.concatenate([np.zeros(0), *(part.operands for part in parts)])
        return cls(Lists.stacked([part.codes for part in parts]), operands)

    def at(self, number: int) -> Expression:
        steps = slice(self.codes.starts[number], self.codes.starts[number + 1])
        return tuple(zip(self.codes.items[steps].tolist(), self.operands[steps].tolist(), strict=True))

    @property
    def fluents(self) -> Lists:
        """For each expression, those that it reads."""
        is_fluent = self.codes.items == FLUENT
        return Lists(self.codes.where(is_fluent).starts, self.operands[is_fluent].astype(np.int64))


class _Step(NamedTuple):
    """Of many expressions, with a value for each."""

    codes: Ints
    operands: Floats
    is_used: Bools


class GroundAmounts(NamedTuple):
    """One amount, with an entry for each binding."""

    steps: Sequence[_Step]
    is_undefined: Bools  # whatever the state

    @classmethod
    def constant(cls, values: Floats) -> "GroundAmounts":
        return cls([_step(CONSTANT, values)], np.isnan(values))

    @property
    def values(self) -> Floats | None:
        """None if they depend on the state."""
        is_constant = len(self.steps) == 1 and (self.steps[0].codes == CONSTANT).all()
        return self.steps[0].operands if is_constant else None

    @property
    def expressions(self) -> Expressions:
        codes = np.stack([step.codes for step in self.steps], axis=1)
        operands = np.stack([step.operands for step in self.steps], axis=1)
        is_used = np.stack([step.is_used for step in self.steps], axis=1)
        every_step = Lists(np.arange(len(codes) + 1) * len(self.steps), codes.ravel())
        return Expressions(every_step.where(is_used.ravel()), operands[is_used])


class Functions:
    """The fixed numbers of a problem, and the numbering of its fluents."""

    def __init__(self, objects: Objects, numbers: Mapping[Atom, float], fluents: Mapping[Atom, int]) -> None:
        self._objects = objects
        self._values = {**numbers, **fluents}
        self._changing = {term[0] for term in fluents}
        self._terms: defaultdict[str, list[Atom]] = defaultdict(list)
        for term in self._values:
            self._terms[term[0]].append(term)
        self._tables: dict[str, tuple[Relation, Floats]] = {}

    def ground(self, amount: Amount, bindings: Bindings) -> GroundAmounts:
        if isinstance(amount, tuple):
            return self._term(amount, bindings)
        if not isinstance(amount, Arithmetic):
            return GroundAmounts.constant(np.full(bindings.size, amount, np.float64))
        if amount.operator == "same":
            return self._selected(amount, bindings)
        result, *rest = (self.ground(operand, bindings) for operand in amount.chain)
        for operand in rest:
            result = _combined(OPERATORS[amount.operator], result, operand)
        return result

    def fluents(self, term: Atom, bindings: Bindings) -> Ints:
        """For each binding, the number of this fluent, or -1 if it can have no value."""
        return np.nan_to_num(self._looked_up(term, bindings), nan=-1).astype(np.int64)

    def _term(self, term: Atom, bindings: Bindings) -> GroundAmounts:
        values = self._looked_up(term, bindings)
        if term[0] not in self._changing:
            return GroundAmounts.constant(values)
        is_missing = np.isnan(values)
        step = _step(FLUENT, values)._replace(codes=np.where(is_missing, CONSTANT, FLUENT))
        return GroundAmounts([step], is_missing)

    def _looked_up(self, term: Atom, bindings: Bindings) -> Floats:
        terms = self._terms.get(term[0])
        if not terms:
            return np.full(bindings.size, math.nan)
        if term[0] not in self._tables:
            relation = Relation(self._objects, self._objects.rows(terms))
            values = np.array([self._values[each] for each in terms], np.float64)[relation.origins]
            self._tables[term[0]] = relation, np.append(values, math.nan)  # which the place -1 finds
        relation, values = self._tables[term[0]]
        return values[relation.find(bindings.rows(term[1:]))]

    def _selected(self, amount: Arithmetic, bindings: Bindings) -> GroundAmounts:
        one, other = terms_in(*amount.operands[:2])
        is_same = (bindings.rows(one[1:]) == bindings.rows(other[1:])).all(axis=1)
        if_same, otherwise = (self.ground(operand, bindings) for operand in amount.operands[2:])
        if if_same.values is not None and otherwise.values is not None:
            return GroundAmounts.constant(np.where(is_same, if_same.values, otherwise.values))
        steps = [step._replace(is_used=step.is_used & is_same) for step in if_same.steps]
        steps += [step._replace(is_used=step.is_used & ~is_same) for step in otherwise.steps]
        return GroundAmounts(steps, np.where(is_same, if_same.is_undefined, otherwise.is_undefined))


def variables_in(amounts: Collection[Amount]) -> list[str]:
    return [name for term in terms_in(*amounts) for name in term[1:] if name.startswith("?")]


def signs_of(values: Floats) -> Ints:
    return np.select([values > 0, values < 0, values == 0], [POSITIVE, NEGATIVE, ZERO], UNDEFINED)


def _step(code: int, operands: Floats) -> _Step:
    return _Step(np.full(len(operands), code), operands, np.ones(len(operands), np.bool_))


def _combined(operator: int, left: GroundAmounts, right: GroundAmounts) -> GroundAmounts:
    if left.values is not None and right.values is not None:
        # Few pairs differ, so `calculate` need not be written again for arrays.
        pairs, inverse = np.unique(left.values + 1j * right.values, return_inverse=True)
        results = np.array([calculate(operator, pair.real, pair.imag) for pair in pairs.tolist()], np.float64)
        return GroundAmounts.constant(results[inverse])
    is_undefined = left.is_undefined | right.is_undefined
    if operator == DIVIDE and right.values is not None:
        is_undefined |= right.values == 0
    return GroundAmounts([*left.steps, *right.steps, _step(operator, np.zeros(len(is_undefined)))], is_undefined)
