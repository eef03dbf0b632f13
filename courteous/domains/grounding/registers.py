"""Numbers with too many values to list. Each is kept in a state's lowest bits, as an exact fraction.

Register `n` has a word for its numerator and one for its denominator, which is 0 while it has no value.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from courteous.domains.pddl.amounts import ARITHMETIC, SIGNS, Amount, Arithmetic, compares
from courteous.domains.pddl.atoms import Atom
from courteous.system.errors import CourteousError

WIDTH = 128
LIMIT = 2**62  # on a numerator and a denominator
_WORD = 2**64 - 1

Program = tuple[tuple[str, int | Fraction], ...]
"""In postfix. Each step is "number" with one, "register" with its number, or an operator of arithmetic with 0."""


def program(amount: Amount, registers: Mapping[Atom, int]) -> Program:
    """Of a reduced amount."""
    if isinstance(amount, Arithmetic):
        left, right = (program(operand, registers) for operand in amount.operands)
        return (*left, *right, (amount.operator, 0))
    return (("register", registers[amount]),) if isinstance(amount, tuple) else (("number", Fraction(amount)),)


def span(register: int) -> int:
    """Its bits."""
    return (1 << WIDTH) - 1 << WIDTH * register


def spans(steps: Program) -> int:
    """The bits that it reads."""
    return sum({span(int(number)) for name, number in steps if name == "register"})


def fits(value: Fraction) -> bool:
    return max(abs(value.numerator), value.denominator) < LIMIT


def fetched(state: int, register: int) -> Fraction | None:
    words = state >> WIDTH * register
    numerator, denominator = words & _WORD, words >> 64 & _WORD
    return Fraction(numerator - (numerator >> 63 << 64), denominator) if denominator else None


def stored(state: int, register: int, value: Fraction | None) -> int:
    if value is not None and not fits(value):
        raise CourteousError("a number's exact value needs more than 62 bits; give the numbers fewer digits")
    words = 0 if value is None else value.numerator & _WORD | value.denominator << 64
    return state & ~span(register) | words << WIDTH * register


def computed(steps: Program, state: int) -> Fraction | None:
    """None if it is undefined."""
    stack: list[Fraction | None] = []
    for name, number in steps:
        if name in ARITHMETIC:
            right = stack.pop()
            stack[-1] = applied(name, stack[-1], right)
        else:
            stack.append(number if isinstance(number, Fraction) else fetched(state, number))
    return stack[0]


def applied(operator: str, left: Fraction | None, right: Fraction | None) -> Fraction | None:
    """The operator "=" gives the right side."""
    if operator == "=":
        return right
    is_undefined = left is None or right is None or (operator == "/" and not right)
    return None if is_undefined else ARITHMETIC[operator](left, right)


class Test(NamedTuple):
    """An amount compared with 0. It stands where a condition would, as the body of an axiom."""

    comparison: str
    amount: Program

    @property
    def atoms(self) -> int:
        return spans(self.amount)

    def unmet(self, state: int) -> int:
        value = computed(self.amount, state)
        return 0 if value is not None and compares(self.comparison, value) else self.atoms

    def may_gain(self, register: int, operator: str, amount: Program) -> bool:
        """Whether a change to a register could make it true. It says no only where both are linear."""
        if not self.atoms & span(register):
            return False
        slope = _slope(self.amount, register)
        if operator not in "+-" or spans(amount) or slope is None:
            return True
        rise, signs = slope * (computed(amount, 0) or 0) * (1 if operator == "+" else -1), SIGNS[self.comparison]
        return any(rise * (met - unmet) > 0 for met in signs for unmet in {-1, 0, 1}.difference(signs))


def _slope(steps: Program, register: int) -> Fraction | None:
    """How much it rises with that register; None unless that is the same everywhere."""
    stack: list[tuple[Fraction | None, Fraction]] = []  # the value, if it is a constant, and the slope
    for name, number in steps:
        if name not in ARITHMETIC:
            stack.append((Fraction(number), Fraction(0)) if name == "number" else (None, Fraction(number == register)))
            continue
        (left, rise), (right, other) = stack[-2:]
        if name in "+-":
            slope = ARITHMETIC[name](rise, other)
        elif right is not None:
            slope = ARITHMETIC[name](rise, right)
        elif name == "*" and left is not None:
            slope = left * other
        else:
            return None
        stack[-2:] = [(None, slope)]
    return stack[0][1]
