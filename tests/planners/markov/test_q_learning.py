import numpy as np
import pytest

from courteous.planners.markov import Scheme, q_learning
from courteous.system.errors import InputError
from tests.planners.markov.worlds import Pair, counter, reach, solve, tangle


def test_an_update_discounts_by_the_steps_that_the_option_took():
    option = counter("x", 5, termination=lambda state: state.x in (3, 5))
    optimal, _ = solve(reach(5, 0, discount=0.5), [option], Scheme.ALL)
    learnt = q_learning(optimal.smdp, 200, seed=0, decay=0).policy
    assert learnt.value(Pair()) == pytest.approx(-1.75 + 0.5**3 * -1.5)


@pytest.mark.parametrize("scheme", Scheme)
def test_action_values_approach_the_exact_ones(scheme):
    optimal, _ = solve(*tangle(), scheme)
    learnt = q_learning(optimal.smdp, 0, seed=0, exploring_starts=100_000, exploration=1, decay=0.8).policy
    choices = optimal.smdp.choices.indices
    assert learnt.action_values[choices] == pytest.approx(optimal.action_values[choices], abs=0.25)


def test_the_seed_decides_the_run():
    smdp = solve(*tangle(), Scheme.ANY)[0].smdp
    first, again, other = (q_learning(smdp, 50, seed).steps for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_endless_episode_is_cut_off():
    optimal, _ = solve(reach(1, 1, discount=0.9), [counter("x", 1)], Scheme.ALL)
    assert q_learning(optimal.smdp, 2, seed=0, max_steps=30).steps.tolist() == [30, 30]


@pytest.mark.parametrize("settings", [{"episodes": -1}, {"exploration": 2}, {"decay": -1}, {"max_steps": 0}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        q_learning(solve(*tangle(), Scheme.ALL)[0].smdp, **{"episodes": 1, "seed": 0} | settings)
