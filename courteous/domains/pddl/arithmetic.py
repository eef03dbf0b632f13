"""Arithmetic on doubles that keeps decimals exact: three steps of 0.1 use up 0.3, and three thirds make 1.

An undefined value is NaN. Compiled searches run these same two functions, so they call nothing of ours.
"""

import math

ADD, SUBTRACT, MULTIPLY, DIVIDE, ASSIGN = range(5)
OPERATORS = {"+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE, "=": ASSIGN}

NEGATIVE = 1
ZERO = 2
POSITIVE = 4
UNDEFINED = 8
"""The signs that a value can have. A set of them is their sum."""

ANY_SIGN = NEGATIVE | ZERO | POSITIVE | UNDEFINED

SIGNS = {
    "<": NEGATIVE,
    "<=": NEGATIVE | ZERO,
    "=": ZERO,
    ">=": ZERO | POSITIVE,
    ">": POSITIVE,
    "/=": NEGATIVE | POSITIVE,
}
"""For each comparison, the signs of the left side less the right that meet it."""

LARGEST_EXACT = 1e15
"""Above this, doubles begin to lose whole units."""

_DIGITS = 12  # of a decimal that a result may be taken for
_NOISE = 1e-14  # how far it may be from that decimal, relative to the operands: some dozens of roundings


def calculate(operator: int, left: float, right: float) -> float:
    """A result that is a short decimal but for rounding becomes that decimal."""
    if operator == ASSIGN:
        return right
    size = max(abs(left), abs(right))
    if operator == ADD:
        result = left + right
    elif operator == SUBTRACT:
        result = left - right
    elif operator == MULTIPLY:
        result = left * right
        size = abs(result)
    elif right == 0:
        return math.nan
    else:
        result = left / right
        size = abs(result)

    if not math.isfinite(result):
        return math.nan
    # Outside this range, the power of ten below would not be exact.
    if 1e-10 < size < 1e12 and result != math.floor(result):
        scale = 10.0 ** (_DIGITS - 1 - math.floor(math.log10(size)))
        decimal = math.floor(result * scale + 0.5) / scale
        if abs(decimal - result) <= _NOISE * size:
            result = decimal
    return result + 0.0  # which turns -0.0 into 0.0


def sign(value: float) -> int:
    if value > 0:
        return POSITIVE
    if value < 0:
        return NEGATIVE
    return ZERO if value == 0 else UNDEFINED
