"""Numeric fluents in a state, and ground expressions over them.

Fluent `n` is the `n`th 64-bit word of a state. The word holds a double, stored so that all zeros mean "no value".
"""

import math
import struct
from collections.abc import Mapping
from typing import NamedTuple

from courteous.domains.pddl.amounts import Amount, Arithmetic
from courteous.domains.pddl.arithmetic import ASSIGN, OPERATORS, calculate, sign
from courteous.domains.pddl.atoms import Atom

WIDTH = 64
NAN_BITS = 0x7FF8 << 48
"""A word is a double's bits, exclusive-or these."""

_WORD = (1 << WIDTH) - 1
_DOUBLE = struct.Struct("<d")

CONSTANT = ASSIGN + 1
FLUENT = ASSIGN + 2

Expression = tuple[tuple[int, float], ...]
"""In postfix. A step is CONSTANT with its value, FLUENT with its number, or an operator of arithmetic with 0."""


def span(fluent: int) -> int:
    """Its bits."""
    return _WORD << WIDTH * fluent


def value_of(state: int, fluent: int) -> float:
    """NaN if it has none."""
    word = (state & span(fluent)) >> WIDTH * fluent
    value: float = _DOUBLE.unpack((word ^ NAN_BITS).to_bytes(8, "little"))[0]
    return value


def with_value(state: int, fluent: int, value: float) -> int:
    word = 0 if math.isnan(value) else int.from_bytes(_DOUBLE.pack(value + 0.0), "little") ^ NAN_BITS
    return state ^ (state & span(fluent)) ^ word << WIDTH * fluent


def postfix(amount: Amount, fluents: Mapping[Atom, int]) -> Expression:
    """Of a reduced amount."""
    if isinstance(amount, Arithmetic):
        left, right = amount.operands
        return (*postfix(left, fluents), *postfix(right, fluents), (OPERATORS[amount.operator], 0.0))
    if isinstance(amount, tuple):
        return ((FLUENT, fluents[amount]),)
    return ((CONSTANT, amount),)


def evaluate(expression: Expression, state: int) -> float:
    """NaN if it is undefined."""
    stack: list[float] = []
    for code, operand in expression:
        if code == CONSTANT:
            stack.append(operand)
        elif code == FLUENT:
            stack.append(value_of(state, int(operand)))
        else:
            right = stack.pop()
            stack[-1] = calculate(code, stack[-1], right)
    return stack[0]


def bits_read(expression: Expression) -> int:
    return sum({span(int(operand)) for code, operand in expression if code == FLUENT})


class NumericCondition(NamedTuple):
    """That an expression has one of some signs."""

    expression: Expression
    signs: int

    @property
    def atoms(self) -> int:
        return bits_read(self.expression)

    def holds(self, state: int) -> bool:
        return bool(sign(evaluate(self.expression, state)) & self.signs)
