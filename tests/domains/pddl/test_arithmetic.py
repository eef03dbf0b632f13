import math
from fractions import Fraction
from random import Random

import pytest

from courteous.domains.pddl.arithmetic import ADD, DIVIDE, MULTIPLY, SUBTRACT, calculate


@pytest.mark.seeds(20)
def test_long_sums_of_short_decimals_are_exact(seed):
    rng = Random(seed)
    value, exact = 100.0, Fraction(100)
    for _ in range(2000):
        rate, length = Fraction(rng.randint(1, 999), 1000), Fraction(rng.randint(1, 500), 10)
        operator = rng.choice([ADD, SUBTRACT])
        value = calculate(operator, value, calculate(MULTIPLY, float(rate), float(length)))
        exact += rate * length if operator == ADD else -rate * length
        assert value == float(exact)


def test_three_thirds_use_up_one():
    third = calculate(DIVIDE, 1.0, 3.0)
    assert calculate(SUBTRACT, calculate(SUBTRACT, calculate(SUBTRACT, 1.0, third), third), third) == 0


def test_a_measured_value_keeps_its_digits():
    assert calculate(ADD, 54.123456789012345, 0.0) == 54.123456789012345


def test_division_by_zero_is_undefined():
    assert math.isnan(calculate(DIVIDE, 1.0, 0.0))
