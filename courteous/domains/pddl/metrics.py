"""Turns a problem's metric into a cost for each action.

A metric may be any linear expression in `total-time` and functions. An action costs what it adds to that expression,
or what it takes off one that is maximised.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from courteous.domains.pddl.amounts import Amount, Arithmetic, functions_in
from courteous.domains.pddl.atoms import Atom, spell
from courteous.domains.pddl.formulas import FormulaReader
from courteous.domains.pddl.model import TRUE, Change, Schema, Update, Vocabulary
from courteous.domains.pddl.syntax import Group, fault, group, show
from courteous.system.errors import UnsupportedError

TOTAL_COST = "total-cost"
_TOTAL_TIME = "total-time"
_CONSTANT: Atom = ()  # the key of a linear expression's constant part

Weights = Mapping[Atom, float]


class Metric(NamedTuple):
    text: str  # in PDDL, with its direction; empty for the number of actions
    weights: Weights  # of ground functions and of time, in what is to be minimised
    note: str = ""
    where: str = ""

    @classmethod
    def read(
        cls, section: Group | None, schemas: Sequence[Schema], vocabulary: Vocabulary, numbers: Mapping[Atom, float]
    ) -> "Metric":
        """With none, it is time where actions have durations, and else total-cost if that grows."""
        is_durative = any(schema.timing for schema in schemas)
        changed = {update.target[0] for schema in schemas for _, update in _updates(schema.changes)}
        usual = cls(f"minimize ({_TOTAL_TIME})", {(_TOTAL_TIME,): 1.0}) if is_durative else cls("", {})
        if section is None:
            if TOTAL_COST in changed and not is_durative:
                return cls(f"minimize ({TOTAL_COST})", {(TOTAL_COST,): 1.0}, f"has no :metric; minimising {TOTAL_COST}")
            return usual

        _, direction, quantity = group(section, "(:metric minimize (total-cost))", 3)
        text = f"{show(direction)} {show(quantity)}"
        reader = FormulaReader(replace(vocabulary, functions={**vocabulary.functions, _TOTAL_TIME: ()}))
        amount = reader.amount(quantity, {})
        reader.finish()
        fixed = {term: value for term, value in numbers.items() if term[0] not in changed}
        weights = _linear(amount, fixed) if direction in ("minimize", "maximize") else None
        if weights is None:
            message = f"the metric '{text[:90]}' is not supported: it must minimize or maximize a linear expression"
            raise fault(section, message, UnsupportedError)

        factor = 1.0 if direction == "minimize" else -1.0
        varying = {*changed, _TOTAL_TIME}
        weights = {term: factor * weight for term, weight in weights.items() if term and term[0] in varying}
        if not weights:
            return usual
        if (_TOTAL_TIME,) in weights and not is_durative:
            return cls(
                text, weights, "asks for total-time, but no action has a duration; each counts as 1", section.where
            )
        return cls(text, weights, where=section.where)

    def tallies(self, schemas: Sequence[Schema], read: Collection[str]) -> frozenset[str]:
        """Its functions that no state need hold, since none of the symbols that are `read` is one of them."""
        timed = functions_in(*(schema.timing.duration for schema in schemas if schema.timing))
        names = {TOTAL_COST, *(term[0] for term in self.weights)} - {_TOTAL_TIME} - timed
        return frozenset(name for name in names if f"={name}" not in read)

    def priced(self, schemas: Sequence[Schema], tallies: Collection[str]) -> Iterator[Schema]:
        """With their costs, and without their changes to the tallies."""
        instant = 0.0 if any(schema.timing for schema in schemas) else 1.0
        for schema in schemas:
            timing = schema.timing
            duration = timing.duration if timing else instant
            cost = self._cost(schema, duration) if self.weights else 1.0
            if timing:
                at_start, at_end = timing.changes
                timing = timing._replace(changes=(_less(at_start, tallies), _less(at_end, tallies)))
            yield schema._replace(changes=_less(schema.changes, tallies), cost=cost, timing=timing)

    def _cost(self, schema: Schema, duration: Amount) -> Amount:
        parts: list[Amount] = []
        if weight := self.weights.get((_TOTAL_TIME,)):
            parts.append(self._weighted(schema, (_TOTAL_TIME,), weight, duration))
        for change, update in _updates(schema.changes):
            for term, weight in self.weights.items():
                if term[0] != update.target[0] or not weight:
                    continue
                if change.variables or change.condition != TRUE:
                    raise UnsupportedError(f"{schema.where}: a cost under 'when' or 'forall' is not supported")
                if update.operator not in ("+", "-"):
                    how = "but by 'increase' or 'decrease'"
                    raise UnsupportedError(f"{schema.where}: to change the cost {term[0]} {how} is not supported")
                part = self._weighted(schema, term, weight if update.operator == "+" else -weight, update.amount)
                parts.append(part if term == update.target else Arithmetic("same", (term, update.target, part, 0.0)))
        return parts[0] if len(parts) == 1 else Arithmetic("+", tuple(parts))

    def _weighted(self, schema: Schema, term: Atom, weight: float, amount: Amount) -> Amount:
        if weight < 0:
            raise UnsupportedError(
                f"{self.where or schema.where}: the metric '{self.text[:90]}' is not supported: it rewards "
                f"what {schema.name} does to {spell(term)}, and no action may have a negative cost"
            )
        return amount if weight == 1 else Arithmetic("*", (weight, amount))


def _less(changes: Sequence[Change], tallies: Collection[str]) -> tuple[Change, ...]:
    symbols = {f"={name}" for name in tallies}
    return tuple(change for change in changes if change.symbol not in symbols)


def _updates(changes: Sequence[Change]) -> Iterator[tuple[Change, Update]]:
    return ((change, change.literal) for change in changes if isinstance(change.literal, Update))


def _linear(amount: Amount, fixed: Mapping[Atom, float]) -> Weights | None:
    """The weight of each term, or None if the amount is not linear. `fixed` has the terms that are constants."""
    if isinstance(amount, tuple):
        return {_CONSTANT: fixed[amount]} if amount in fixed else {amount: 1.0}
    if not isinstance(amount, Arithmetic):
        return {_CONSTANT: amount}
    result, *rest = (_linear(operand, fixed) for operand in amount.chain)
    for operand in rest:
        if result is None or operand is None:
            return None
        result = _combined(amount.operator, result, operand)
    return result


def _combined(operator: str, left: Weights, right: Weights) -> Weights | None:
    if operator in ("+", "-"):
        factor = 1.0 if operator == "+" else -1.0
        return {term: left.get(term, 0.0) + factor * right.get(term, 0.0) for term in {**left, **right}}
    if operator == "*" and left.keys() == {_CONSTANT}:
        left, right = right, left
    if right.keys() != {_CONSTANT} or (operator == "/" and not right[_CONSTANT]):
        return None
    factor = right[_CONSTANT] if operator == "*" else 1 / right[_CONSTANT]
    return {term: factor * weight for term, weight in left.items()}
