from random import Random

import pytest
from scipy.special import stdtrit
from scipy.stats import ttest_rel

from courteous.evaluation.student import critical_value
from courteous.evaluation.summary import paired_saving


def test_against_a_constant_baseline_the_interval_is_the_paired_t_interval():
    ours, theirs = [61, 75, 70, 58, 82], [100] * 5
    low, high = ttest_rel(theirs, ours).confidence_interval()
    assert paired_saving(ours, theirs) == pytest.approx(((low + high) / 200, (high - low) / 200))


def test_the_interval_covers_the_true_saving_nineteen_times_in_twenty():
    rng, hits = Random(0), 0
    for _ in range(2000):
        theirs = [rng.uniform(50, 150) for _ in range(20)]
        saving, margin = paired_saving([0.7 * cost + rng.gauss(0, 10) for cost in theirs], theirs)
        hits += abs(saving - 0.3) <= margin
    assert hits / 2000 == pytest.approx(0.95, abs=0.015)


def test_what_cannot_be_known_is_not_given():
    assert paired_saving([1], [2]) == (0.5, None) and paired_saving([0, 0], [0, 0]) == (None, None)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 19, 99, 2000])
def test_critical_values_are_scipys(degrees):
    assert critical_value(degrees) == pytest.approx(stdtrit(degrees, 0.975), rel=1e-12)
