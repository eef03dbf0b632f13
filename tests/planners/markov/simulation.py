"""Checks composed models against runs of the generative view, which shares no table with them."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from scipy.stats import binom

from courteous.planners.markov import generate


def assert_agrees(smdp, termination, k_steps, model, state, members, runs):
    random = Random(0)
    outcomes = [generate(smdp.augmented.mdp, state, members, termination, random) for _ in range(runs)]
    row = smdp.number(state, members)

    seen = Counter((each.steps, smdp.number(each.state, each.running)) for each in outcomes)
    chances = {}
    for k, k_step in enumerate(k_steps, 1):
        entries = k_step.transitions[[row]]
        chances |= {(k, column): chance for column, chance in zip(entries.indices, entries.data, strict=True)}
    assert sum(chances.values()) == pytest.approx(1)
    assert seen.keys() <= chances.keys()
    counts, expected = np.array([seen[key] for key in chances]), np.minimum(list(chances.values()), 1)
    assert np.minimum(binom.cdf(counts, runs, expected), binom.sf(counts - 1, runs, expected)).min() > 1e-6

    assert_mean([each.reward for each in outcomes], model.rewards[row])
    assert_mean([each.discount for each in outcomes], model.transitions[[row]].sum())


def assert_mean(samples, expected):
    assert np.mean(samples) == pytest.approx(expected, abs=4.5 * np.std(samples) / len(samples) ** 0.5 + 1e-9)
