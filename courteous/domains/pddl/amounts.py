"""Numeric expressions, and exact arithmetic on them."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

from courteous.domains.pddl.atoms import Atom, Binding, bind, spell, spell_number

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
SIGNS = {"<": (-1,), "<=": (-1, 0), "=": (0,), ">=": (0, 1), ">": (1,), "/=": (-1, 1), "defined": (-1, 0, 1)}
"""For each comparison, the signs of the left side less the right that meet it."""


@dataclass(frozen=True)
class Arithmetic:
    """Besides those of arithmetic there are two operators.

    `same` has two functions and two amounts, and is the first amount if the functions are the same once ground.
    `duration` is its one operand, as it was when a durative action started.
    """

    operator: str
    operands: tuple["Amount", ...]


Amount = float | Fraction | Atom | Arithmetic


class UndefinedError(Exception):
    """`term` has no value; with none, something was divided by zero."""

    def __init__(self, term: Atom | None = None) -> None:
        self.term = term


@lru_cache(4096, typed=True)  # reading a float as a decimal is slow, and a world has few
def exact(number: float | Fraction) -> Fraction:
    """The decimal that was written, and not the float nearest to it."""
    return number if isinstance(number, Fraction) else Fraction(repr(number))


def compares(comparison: str, difference: Fraction) -> bool:
    return (difference.numerator > 0) - (difference.numerator < 0) in SIGNS[comparison]


def reduced(
    amount: Amount, binding: Binding, value: Callable[[Atom], Amount | None], number: Callable[[Any], Any] = exact
) -> Amount:
    """Made ground, and worked out as far as `value` gives numbers for functions. It may also leave one as it is."""
    if isinstance(amount, tuple):
        if (known := value(term := bind(amount, binding))) is None:
            raise UndefinedError(term)
        return known if isinstance(known, tuple) else number(known)
    if not isinstance(amount, Arithmetic):
        return number(amount)  # type: ignore[no-any-return]
    name, operands = amount.operator, amount.operands
    if name == "same":
        one, other = (bind(term, binding) for term in operands[:2] if isinstance(term, tuple))
        return reduced(operands[2 if one == other else 3], binding, value, number)
    parts = [reduced(operand, binding, value, number) for operand in operands]
    if not parts or (len(parts) == 1 and name == "-"):
        parts.insert(0, number(0))
    return reduce(lambda left, right: combined(name, left, right), parts)


def combined(name: str, left: Amount, right: Amount) -> Amount:
    """Of two reduced amounts."""
    if name == "/" and right == 0:
        raise UndefinedError
    if isinstance(left, tuple | Arithmetic) or isinstance(right, tuple | Arithmetic):
        return Arithmetic(name, (left, right))
    return ARITHMETIC[name](left, right)  # type: ignore[no-any-return]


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


def functions_in(*amounts: Amount) -> set[str]:
    return {term[0] for term in terms_in(*amounts)}


def spell_amount(amount: Amount) -> str:
    if isinstance(amount, Arithmetic):
        return f"({' '.join([amount.operator, *map(spell_amount, amount.operands)])})"
    return spell(amount) if isinstance(amount, tuple) else spell_number(exact(amount))
