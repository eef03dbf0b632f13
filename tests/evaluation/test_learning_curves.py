import io

import numpy as np
import pytest
from matplotlib.image import imread

from courteous.evaluation.learning_curves import binned, plot, study
from courteous.planners.markov import Scheme, augment
from tests.planners.markov.worlds import counter, reach

CORRIDORS = augment(reach(2, 3), [counter("x", 2), counter("y", 3)])


@pytest.mark.parametrize(("scheme", "steps"), [(Scheme.SEQUENTIAL, 5), (Scheme.ALL, 3)])
def test_a_study_reports_exact_steps_and_every_episode(scheme, steps):
    result = study(CORRIDORS, scheme, seeds=[0, 1], episodes=200, exploring_starts=100)
    assert [result.optimal_steps, *result.learnt_steps] == pytest.approx([steps] * 3)
    assert result.episode_steps.shape == (2, 200)
    assert result.episode_steps.min() == steps


def test_a_policy_that_loops_takes_infinitely_long():
    assert study(CORRIDORS, Scheme.ALL, [0], episodes=0, exploring_starts=0).learnt_steps.tolist() == [np.inf]


@pytest.mark.parametrize("episodes", [1, 7, 1000])
def test_bins_average_the_episodes_around_their_middles(episodes):
    numbers = np.arange(1, episodes + 1)
    middles, means = binned(np.array([numbers, 2 * numbers]))
    assert means == pytest.approx(np.array([middles, 2 * middles]))


def test_the_plot_has_a_curve_for_each_study():
    studies = [study(CORRIDORS, scheme, [0], 20, 0) for scheme in (Scheme.ALL, Scheme.ANY)]
    pixels = (imread(io.BytesIO(plot(studies)))[..., :3] * 255).round()
    blue, orange, green = (31, 119, 180), (255, 127, 14), (44, 160, 44)
    assert [(pixels == colour).all(axis=-1).any() for colour in (blue, orange, green)] == [True, True, False]
