"""The expression interpreter of compiled searches, and what it can tell of which updates help which comparisons."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import Source
from courteous.domains.grounding.expressions import Expressions
from courteous.domains.grounding.numeric import CONSTANT, FLUENT, NAN_BITS, NumericCondition
from courteous.domains.pddl import arithmetic
from courteous.domains.pddl.arithmetic import ADD, DIVIDE, LARGEST_EXACT, MULTIPLY, NEGATIVE, POSITIVE, SUBTRACT, ZERO
from courteous.system.arrays import Bools, Floats, Ints, Lists, ints, zeros
from courteous.system.kernels import inlined, kernel

calculate = inlined(arithmetic.calculate)
sign = inlined(arithmetic.sign)

FALLS, RISES, EITHER = range(3)
"""The ways in which an update may move its fluent."""


class Numerics(NamedTuple):
    starts: Ints  # of each expression's steps
    codes: Ints
    operands: Floats
    test_expression: Ints
    test_signs: Ints
    update_fluent: Ints
    update_operator: Ints
    update_amount: Ints
    update_condition: Lists
    update_direction: Ints
    helped: Lists  # at 3 x fluent + direction: the tests that such a change may make true
    slopes: Floats  # beside each of those, how much its expression rises with the fluent; NaN if it is not linear
    stack: Floats
    amounts: Floats  # of the updates of the action that is being applied
    is_inexact: Ints  # one flag: a number grew too large to be exact, so no search since is a proof

    @classmethod
    def of(cls, source: Source, further: Sequence[NumericCondition], tests: Ints, fluents: int) -> "Numerics":
        """The `further` tests follow the source's own. Only `tests` are ever asked about."""
        expressions = Expressions.stacked([source.expressions, Expressions.of([each.expression for each in further])])
        test_expression = np.concatenate(
            [source.tests.expression, source.expressions.codes.size + np.arange(len(further))]
        )
        test_signs = np.concatenate([source.tests.signs, ints(each.signs for each in further)])
        helped, slopes = _helped(expressions, test_expression, test_signs, tests, fluents)
        return cls(
            expressions.codes.starts,
            expressions.codes.items,
            expressions.operands,
            test_expression,
            test_signs,
            *source.updates,
            update_direction=directions(source),
            helped=helped,
            slopes=slopes,
            stack=np.empty(expressions.codes.lengths.max(initial=0)),
            amounts=np.empty(len(source.updates.fluent)),
            is_inexact=zeros(1),
        )


def directions(source: Source) -> Ints:
    """For each update, which way it moves its fluent. That is known only if it adds or subtracts a constant."""
    codes, operands = source.expressions
    first_step = codes.starts[source.updates.amount]
    is_constant = (codes.lengths[source.updates.amount] == 1) & (codes.items[first_step] == CONSTANT)
    operator = source.updates.operator
    rises = (operands[first_step] > 0) == (operator == ADD)
    return np.where(is_constant & ((operator == ADD) | (operator == SUBTRACT)), np.where(rises, RISES, FALLS), EITHER)


def _helped(expressions: Expressions, expression: Ints, signs: Ints, tests: Ints, fluents: int) -> tuple[Lists, Floats]:
    read = expressions.fluents.take(expression[tests])
    read = Lists.sets(len(tests), read.owners, read.items)
    readers = tests[read.owners]
    slopes = slopes_of(expressions, expression[readers], read.items)

    is_unknown = np.isnan(slopes)
    up = _is_met_higher(signs[readers])
    down = _is_met_higher(_mirrored(signs[readers]))
    helps = {
        FALLS: is_unknown | (slopes < 0) & up | (slopes > 0) & down,
        RISES: is_unknown | (slopes > 0) & up | (slopes < 0) & down,
        EITHER: np.ones(len(readers), np.bool_),
    }
    pairs = np.concatenate([np.flatnonzero(own) for own in helps.values()])
    keys = np.concatenate([3 * read.items[own] + direction for direction, own in helps.items()])
    lists = Lists.grouped(3 * fluents, keys, pairs)
    return lists._replace(items=readers[lists.items]), slopes[lists.items]


def _is_met_higher(signs: Ints) -> Bools:
    """Whether a test that fails can be met by a higher value."""
    from_negative = (signs & NEGATIVE == 0) & (signs & (ZERO | POSITIVE) > 0)
    is_met: Bools = from_negative | (signs & ZERO == 0) & (signs & POSITIVE > 0)
    return is_met


def _mirrored(signs: Ints) -> Ints:
    mirrored: Ints = signs & ZERO | np.where(signs & NEGATIVE, POSITIVE, 0) | np.where(signs & POSITIVE, NEGATIVE, 0)
    return mirrored


def slopes_of(expressions: Expressions, numbers: Ints, fluents: Ints) -> Floats:
    """How much each of these expressions rises with the fluent beside it; NaN unless that is the same everywhere."""
    slopes = np.empty(len(numbers))
    if len(numbers):
        _find_slopes(expressions, numbers, fluents, np.empty((expressions.codes.lengths.max(), 2)), slopes)
    return slopes


@kernel
def _find_slopes(expressions: Expressions, numbers: Ints, fluents: Ints, stack: Floats, slopes: Floats) -> None:
    """By forward differentiation. A row of the stack is a value, which is NaN unless constant, and a slope."""
    for pair in range(len(numbers)):
        top = -1
        for step in range(expressions.codes.starts[numbers[pair]], expressions.codes.starts[numbers[pair] + 1]):
            code = expressions.codes.items[step]
            operand = expressions.operands[step]
            if code in (CONSTANT, FLUENT):
                top += 1
                stack[top, 0] = operand if code == CONSTANT else math.nan
                stack[top, 1] = code == FLUENT and operand == fluents[pair]
                continue
            top -= 1
            left_slope = stack[top, 1]
            right_slope = stack[top + 1, 1]
            if code == MULTIPLY and not math.isnan(stack[top, 0]):
                stack[top, 1] = stack[top, 0] * right_slope
            elif code in (MULTIPLY, DIVIDE):
                stack[top, 1] = calculate(code, left_slope, stack[top + 1, 0])
            else:
                stack[top, 1] = calculate(code, left_slope, right_slope)
            stack[top, 0] = math.nan
        slopes[pair] = stack[0, 1]


@inlined
def fluent_value(state: Ints, fluent: int) -> float:
    return float(np.int64(state[fluent] ^ NAN_BITS).view(np.float64))


@inlined
def set_fluent(numerics: Numerics, state: Ints, fluent: int, value: float) -> None:
    if abs(value) > LARGEST_EXACT:
        numerics.is_inexact[0] = 1
    state[fluent] = np.float64(value + 0.0).view(np.int64) ^ NAN_BITS


@inlined
def evaluate(numerics: Numerics, expression: int, state: Ints) -> float:
    """NaN if it is undefined."""
    stack = numerics.stack
    top = -1
    for step in range(numerics.starts[expression], numerics.starts[expression + 1]):
        code = numerics.codes[step]
        if code == CONSTANT:
            top += 1
            stack[top] = numerics.operands[step]
        elif code == FLUENT:
            top += 1
            stack[top] = fluent_value(state, int(numerics.operands[step]))
        else:
            top -= 1
            stack[top] = calculate(code, stack[top], stack[top + 1])
    return float(stack[0])


@inlined
def passes(numerics: Numerics, test: int, state: Ints) -> bool:
    return bool(sign(evaluate(numerics, numerics.test_expression[test], state)) & numerics.test_signs[test])
