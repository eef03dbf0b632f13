"""The compiled expression interpreter, beside exact fractions."""

import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from courteous.domains.grounding.expressions import Expressions
from courteous.domains.grounding.numeric import CONSTANT, FLUENT, NumericCondition, with_value
from courteous.domains.pddl.arithmetic import OPERATORS, POSITIVE
from courteous.planners.search.numerics import Numerics, evaluate, slopes_of
from courteous.system.arrays import ints
from courteous.system.kernels import kernel
from tests.harness import PLANT, first_layout
from tests.random_timed import ARITHMETIC

FLUENTS = 3


@kernel
def interpreted(numerics, test, state):
    return evaluate(numerics, numerics.test_expression[test], state)


def random_expression(rng, values, depth):
    """Its postfix steps, and its exact value, which is None if it is undefined."""
    if not depth:
        if rng.random() < 0.5:
            fluent = rng.randrange(FLUENTS)
            return ((FLUENT, fluent),), values[fluent]
        constant = Fraction(rng.randint(-20, 20), 10)
        return ((CONSTANT, float(constant)),), constant
    operator = rng.choice("+-*/")
    (left, one), (right, other) = (random_expression(rng, values, rng.randrange(depth)) for _ in range(2))
    is_undefined = one is None or other is None or (operator == "/" and other == 0)
    return (*left, *right, (OPERATORS[operator], 0.0)), None if is_undefined else ARITHMETIC[operator](one, other)


@pytest.mark.seeds(4)
def test_random_expressions_have_their_exact_values(seed):
    rng = Random(seed)
    values = [Fraction(rng.randint(-30, 30), 10), Fraction(0), None]
    state = with_value(with_value(0, 0, float(values[0])), 1, 0.0)
    words = np.frombuffer(bytearray(state.to_bytes(8 * FLUENTS, "little")), np.int64)
    expressions = [random_expression(rng, values, 4) for _ in range(200)]

    source = first_layout(PLANT).grounding.actions.source
    numerics = Numerics.of(source, [NumericCondition(steps, POSITIVE) for steps, _ in expressions], ints([]), FLUENTS)
    for test, (_, exact) in enumerate(expressions, len(source.tests.signs)):
        value = interpreted(numerics, test, words)
        assert math.isnan(value) if exact is None else value == pytest.approx(float(exact), rel=1e-11, abs=0)


def test_a_slope_is_known_only_where_it_is_the_same_everywhere():
    x, y, three = (FLUENT, 0), (FLUENT, 1), (CONSTANT, 3.0)
    plus, minus, times, over = ((OPERATORS[sign], 0.0) for sign in "+-*/")
    linear = [(three, x, times, y, plus), (y, x, minus), (x, three, over), (y,)]
    others = [(x, y, times), (three, x, over)]
    slopes = slopes_of(Expressions.of(linear + others), np.arange(6), ints([0] * 6))
    assert slopes[:4].tolist() == [3, -1, 1 / 3, 0] and np.isnan(slopes[4:]).all()
