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
from courteous.domains.pddl.syntax import Group, Node, fault, group, show
from courteous.system.errors import UnsupportedError

TOTAL_COST = "total-cost"
_TOTAL_TIME = "total-time"
_CONSTANT: Atom = ()  # the key of a linear expression's constant part

Weights = Mapping[Atom, float]
"""A linear expression, as the coefficient of each term."""


class Metric(NamedTuple):
    text: str  # in PDDL, with its direction; empty for the number of actions
    weights: Weights  # of ground functions and of time, in what is to be minimised
    note: str = ""
    where: str = ""

    @classmethod
    def read(
        cls, section: Group | None, schemas: Sequence[Schema], vocabulary: Vocabulary, numbers: Mapping[Atom, float]
    ) -> "Metric":
        """The metric in a problem's `:metric` section, if it has one. `numbers` are the initial values."""
        is_durative = any(schema.timing for schema in schemas)
        changed = _functions_changed(schemas)
        if section is None:
            if TOTAL_COST in changed and not is_durative:
                note = f"has no :metric; minimising {TOTAL_COST}"
                return cls(f"minimize ({TOTAL_COST})", {(TOTAL_COST,): 1.0}, note)
            return cls._default(is_durative)

        _, direction, expression = group(section, "(:metric minimize (total-cost))", 3)
        text = f"{show(direction)} {show(expression)}"
        static_values = {term: value for term, value in numbers.items() if term[0] not in changed}
        all_weights = _linear(_read_expression(expression, vocabulary), static_values)
        if all_weights is None or direction not in ("minimize", "maximize"):
            message = f"the metric '{text[:90]}' is not supported: it must minimize or maximize a linear expression"
            raise fault(section, message, UnsupportedError)

        # What no action changes is the same for every plan.
        varying = {*changed, _TOTAL_TIME}
        sign = 1.0 if direction == "minimize" else -1.0
        weights: dict[Atom, float] = {}
        for term, weight in all_weights.items():
            if term != _CONSTANT and term[0] in varying:
                weights[term] = sign * weight
        if not weights:
            return cls._default(is_durative)

        note = ""
        if (_TOTAL_TIME,) in weights and not is_durative:
            note = "asks for total-time, but no action has a duration; each counts as 1"
        return cls(text, weights, note, section.where)

    @classmethod
    def _default(cls, is_durative: bool) -> "Metric":
        """Time where actions have durations, and else the number of actions."""
        if is_durative:
            return cls(f"minimize ({_TOTAL_TIME})", {(_TOTAL_TIME,): 1.0})
        return cls("", {})

    @property
    def has_total_time(self) -> bool:
        return (_TOTAL_TIME,) in self.weights

    @property
    def is_total_time(self) -> bool:
        return self.weights.keys() == {(_TOTAL_TIME,)}

    @property
    def objects(self) -> set[str]:
        """Those that its terms name."""
        objects: set[str] = set()
        for term in self.weights:
            objects.update(term[1:])
        return objects

    def tallies(self, schemas: Sequence[Schema], read: Collection[str]) -> frozenset[str]:
        """Its functions that no state need hold: those in no duration, and not among the symbols that are `read`."""
        durations = [schema.timing.duration for schema in schemas if schema.timing]
        functions = {TOTAL_COST, *(term[0] for term in self.weights)}
        candidates = functions - {_TOTAL_TIME} - functions_in(*durations)
        return frozenset(name for name in candidates if f"={name}" not in read)

    def priced(self, schemas: Sequence[Schema], tallies: Collection[str]) -> Iterator[Schema]:
        """The schemas with their costs, and without their effects on the tallies."""
        is_durative = any(schema.timing for schema in schemas)
        instantaneous_duration = 0.0 if is_durative else 1.0
        for schema in schemas:
            timing = schema.timing
            duration = timing.duration if timing else instantaneous_duration
            cost = self._cost(schema, duration) if self.weights else 1.0
            if timing:
                start_effects, end_effects = timing.changes
                kept = (_without_tallies(start_effects, tallies), _without_tallies(end_effects, tallies))
                timing = timing._replace(changes=kept)
            yield schema._replace(changes=_without_tallies(schema.changes, tallies), cost=cost, timing=timing)

    def _cost(self, schema: Schema, duration: Amount) -> Amount:
        """The sum of what its duration and its numeric effects add to the metric."""
        parts: list[Amount] = []
        time_weight = self.weights.get((_TOTAL_TIME,))
        if time_weight:
            parts.append(self._weighted(schema, (_TOTAL_TIME,), time_weight, duration))
        for change, update in _updates(schema.changes):
            for term, weight in self.weights.items():
                if term[0] == update.target[0] and weight != 0:
                    parts.append(self._effect_cost(schema, change, update, term))
        if len(parts) == 1:
            return parts[0]
        return Arithmetic("+", tuple(parts))

    def _effect_cost(self, schema: Schema, change: Change, update: Update, term: Atom) -> Amount:
        """What a numeric effect adds to the metric through one term of the same function."""
        if change.variables or change.condition != TRUE:
            raise UnsupportedError(f"{schema.where}: a cost under 'when' or 'forall' is not supported")
        if update.operator not in ("+", "-"):
            how = "but by 'increase' or 'decrease'"
            raise UnsupportedError(f"{schema.where}: to change the cost {term[0]} {how} is not supported")
        weight = self.weights[term]
        if update.operator == "-":
            weight = -weight
        cost = self._weighted(schema, term, weight, update.amount)
        if term == update.target:
            return cost
        # Only grounding will tell whether the effect's target is this term.
        return Arithmetic("same", (term, update.target, cost, 0.0))

    def _weighted(self, schema: Schema, term: Atom, weight: float, amount: Amount) -> Amount:
        if weight < 0:
            raise UnsupportedError(
                f"{self.where or schema.where}: the metric '{self.text[:90]}' is not supported: it rewards "
                f"what {schema.name} does to {spell(term)}, and no action may have a negative cost"
            )
        return amount if weight == 1 else Arithmetic("*", (weight, amount))


def _read_expression(node: Node, vocabulary: Vocabulary) -> Amount:
    """A metric may use `total-time`, which no domain declares."""
    functions = {**vocabulary.functions, _TOTAL_TIME: ()}
    reader = FormulaReader(replace(vocabulary, functions=functions))
    amount = reader.amount(node, {})
    reader.finish()
    return amount


def _functions_changed(schemas: Sequence[Schema]) -> set[str]:
    changed = set()
    for schema in schemas:
        for _, update in _updates(schema.changes):
            changed.add(update.target[0])
    return changed


def _without_tallies(changes: Sequence[Change], tallies: Collection[str]) -> tuple[Change, ...]:
    symbols = {f"={name}" for name in tallies}
    return tuple(change for change in changes if change.symbol not in symbols)


def _updates(changes: Sequence[Change]) -> Iterator[tuple[Change, Update]]:
    """The numeric effects, each with its literal."""
    for change in changes:
        if isinstance(change.literal, Update):
            yield change, change.literal


def _linear(amount: Amount, static_values: Mapping[Atom, float]) -> Weights | None:
    """The weight of each term, or None if the amount is not linear. Terms with static values count as constants."""
    if isinstance(amount, tuple):
        if amount in static_values:
            return {_CONSTANT: static_values[amount]}
        return {amount: 1.0}
    if not isinstance(amount, Arithmetic):
        return {_CONSTANT: amount}
    operands = [_linear(operand, static_values) for operand in amount.chain]
    result = operands[0]
    for operand in operands[1:]:
        if result is None or operand is None:
            return None
        result = _combined(amount.operator, result, operand)
    return result


def _combined(operator: str, left: Weights, right: Weights) -> Weights | None:
    """None if the result is not linear, or is divided by zero."""
    if operator == "+":
        return _sum(left, right)
    if operator == "-":
        return _sum(left, _scaled(right, -1.0))
    if operator == "*" and _is_constant(left):
        return _scaled(right, left[_CONSTANT])
    if operator == "*" and _is_constant(right):
        return _scaled(left, right[_CONSTANT])
    if operator == "/" and _is_constant(right) and right[_CONSTANT] != 0:
        return _scaled(left, 1 / right[_CONSTANT])
    return None


def _sum(left: Weights, right: Weights) -> Weights:
    total = dict(left)
    for term, weight in right.items():
        total[term] = total.get(term, 0.0) + weight
    return total


def _scaled(weights: Weights, factor: float) -> Weights:
    return {term: factor * weight for term, weight in weights.items()}


def _is_constant(weights: Weights) -> bool:
    return weights.keys() == {_CONSTANT}
