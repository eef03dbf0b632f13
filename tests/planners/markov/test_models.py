import pytest

from courteous.planners.markov import Scheme, augment, decision_process, discounted_model, k_step_models
from courteous.planners.termination import Termination
from courteous.system.errors import CourteousError, InputError
from tests.planners.markov.simulation import assert_agrees
from tests.planners.markov.worlds import Pair, counter, reach, tangle


@pytest.mark.parametrize(
    ("scheme", "ended_by"),
    [
        (Scheme.ALL, lambda k: (1 - 0.5**k) * (1 - 0.8**k)),
        (Scheme.ANY, lambda k: 1 - 0.4**k),
        (Scheme.CONTINUE, lambda k: 1 - 0.4**k),
    ],
)
def test_durations_are_the_longest_or_shortest_of_two_geometric_ones(scheme, ended_by):
    options = counter("x", 1, chance=0.5), counter("y", 1, chance=0.2)
    smdp = decision_process(augment(reach(1, 1), options), scheme)
    row = smdp.number(Pair(), options)
    models = list(k_step_models(smdp))
    for k in range(1, 20):
        assert models[k - 1].transitions[[row]].sum() == pytest.approx(ended_by(k) - ended_by(k - 1))
        assert models[k - 1].rewards[row] == pytest.approx(ended_by(k - 1) - 1)


@pytest.mark.parametrize("termination", Termination)
def test_models_agree_with_simulation(termination):
    mdp, options = tangle()
    smdp = decision_process(augment(mdp, options), termination)
    assert_agrees(smdp, termination, k_step_models(smdp), discounted_model(smdp), Pair(), options, runs=2000)


def test_an_endless_option_is_refused():
    with pytest.raises(InputError, match="'count x' never ends"):
        decision_process(augment(reach(1, 1), [counter("x", 1, chance=0)]), Scheme.ALL)


def test_a_very_slow_option_is_given_up():
    smdp = decision_process(augment(reach(1, 0), [counter("x", 1, chance=1e-6)]), Scheme.ALL)
    with pytest.raises(CourteousError, match="after 10 steps"):
        list(k_step_models(smdp, max_steps=10))
