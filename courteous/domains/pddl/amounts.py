"""Numeric expressions as a domain writes them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from courteous.domains.pddl.arithmetic import OPERATORS, calculate
from courteous.domains.pddl.atoms import Atom, Binding, bind, spell, spell_number

ARITHMETIC = ("+", "-", "*", "/")


@dataclass(frozen=True)
class Arithmetic:
    """Besides those of arithmetic there are two operators.

    `same` has two functions and two amounts, and is the first amount if the functions are the same once ground.
    `duration` is its one operand, as it was when a durative action started.
    """

    operator: str
    operands: tuple["Amount", ...]

    @property
    def chain(self) -> tuple["Amount", ...]:
        """The operands to combine from left to right. A lone minus subtracts from 0, and an empty sum is 0."""
        is_negation = self.operator == "-" and len(self.operands) == 1
        if is_negation or not self.operands:
            return (0.0, *self.operands)
        return self.operands


Amount = float | Atom | Arithmetic


class UndefinedError(Exception):
    """`term` has no value; with none, something was divided by zero."""

    def __init__(self, term: Atom | None = None) -> None:
        self.term = term


def reduced(amount: Amount, binding: Binding, value: Callable[[Atom], Amount | None]) -> Amount:
    """Made ground, and worked out as far as `value` gives numbers for functions. It may also leave one as it is."""
    if isinstance(amount, tuple):
        term = bind(amount, binding)
        known = value(term)
        if known is None:
            raise UndefinedError(term)
        return known
    if not isinstance(amount, Arithmetic):
        return amount
    if amount.operator == "same":
        one, other, if_same, otherwise = amount.operands
        if bound(one, binding) == bound(other, binding):
            return reduced(if_same, binding, value)
        return reduced(otherwise, binding, value)
    operands = [reduced(operand, binding, value) for operand in amount.chain]
    result = operands[0]
    for operand in operands[1:]:
        result = combined(amount.operator, result, operand)
    return result


def combined(operator: str, left: Amount, right: Amount) -> Amount:
    """Of two reduced amounts."""
    if operator == "/" and right == 0:
        raise UndefinedError
    if isinstance(left, tuple | Arithmetic) or isinstance(right, tuple | Arithmetic):
        return Arithmetic(operator, (left, right))
    result = calculate(OPERATORS[operator], left, right)
    if math.isnan(result):
        raise UndefinedError
    return result


def evaluated(amount: Amount, binding: Binding, value: Callable[[Atom], float | None]) -> float:
    """NaN if it is undefined."""
    try:
        result = reduced(amount, binding, value)
    except UndefinedError:
        return math.nan
    assert not isinstance(result, tuple | Arithmetic)
    return result


def bound(amount: Amount, binding: Binding) -> Amount:
    if isinstance(amount, Arithmetic):
        return Arithmetic(amount.operator, tuple(bound(operand, binding) for operand in amount.operands))
    return bind(amount, binding) if isinstance(amount, tuple) else amount


def terms_in(*amounts: Amount) -> Iterator[Atom]:
    """The functions with their arguments."""
    for amount in amounts:
        if isinstance(amount, tuple):
            yield amount
        elif isinstance(amount, Arithmetic):
            yield from terms_in(*amount.operands)


def terms_read(amount: Amount) -> Iterator[Atom]:
    """Like `terms_in`, less those that `same` only compares."""
    if isinstance(amount, tuple):
        yield amount
    elif isinstance(amount, Arithmetic):
        operands = amount.operands
        if amount.operator == "same":
            operands = operands[2:]
        for operand in operands:
            yield from terms_read(operand)


def functions_in(*amounts: Amount) -> set[str]:
    return {term[0] for amount in amounts for term in terms_read(amount)}


def spell_amount(amount: Amount) -> str:
    if isinstance(amount, Arithmetic):
        words = [amount.operator, *map(spell_amount, amount.operands)]
        return f"({' '.join(words)})"
    return spell(amount) if isinstance(amount, tuple) else spell_number(amount)
