from itertools import pairwise
from random import Random

import numpy as np
import pytest

from courteous.planners.markov import (
    Scheme,
    augment,
    decision_process,
    discounted_model,
    generate,
    k_step_models,
    policy_values,
    q_learning,
    rooms,
    value_iteration,
)
from courteous.planners.markov.rooms import IN_HAND, State, rooms_mdp, rooms_options
from tests.planners.markov.simulation import assert_agrees, assert_mean

OPTIONS = {option.name: option for option in rooms_options()}


@pytest.fixture(scope="module")
def solved():
    augmented = augment(rooms_mdp(), list(OPTIONS.values()))
    smdps = {scheme: decision_process(augmented, scheme) for scheme in Scheme}
    models = {scheme: discounted_model(smdp) for scheme, smdp in smdps.items()}
    return {scheme: (value_iteration(smdps[scheme], model), model) for scheme, model in models.items()}


def test_every_state_offers_nine_multi_options(solved):
    smdp = solved[Scheme.ALL][0].smdp
    states = {state for state, _ in smdp.augmented.situations if not smdp.augmented.mdp.is_terminal(state)}
    assert {len(smdp.choices_at(smdp.number(state))) for state in states} == {9}
    assert len({state.cell for state in states}) == 104 - 1


def test_without_noise_the_steps_can_be_counted(monkeypatch):
    monkeypatch.setattr(rooms, "SLIP", 0)
    monkeypatch.setattr(rooms, "DROP", 0)
    augmented = augment(rooms_mdp(), rooms_options())
    # By room c there are 14 moves and two unlockings. The key takes 6 steps, of which 5 can be spent walking.
    for scheme, steps in [(Scheme.SEQUENTIAL, 14 + 2 + 6), (Scheme.ALL, 14 + 2 + 1), (Scheme.ANY, 14 + 2 + 1)]:
        smdp = decision_process(augmented, scheme)
        assert value_iteration(smdp, discounted_model(smdp)).value(State()) == pytest.approx(-steps)


def test_freer_schemes_are_no_worse_in_any_state(solved):
    policies = [policy for policy, _ in solved.values()]
    free = [not running for _, running in policies[0].smdp.augmented.situations]
    values = [policy.smdp.best_values(policy.action_values)[free] for policy in policies]
    for lesser, greater in pairwise(values):
        assert np.all(lesser <= greater + 1e-8)
        assert np.any(lesser < greater - 1e-3)


@pytest.mark.parametrize("scheme", [Scheme.ALL, Scheme.CONTINUE, Scheme.ANY])
def test_models_agree_with_simulation(solved, scheme):
    policy, model = solved[scheme]
    k_steps = list(k_step_models(policy.smdp))
    for state, names in [
        (State(), ["cross a to 2", "take key"]),
        (State(key=IN_HAND - 1), ["cross a to 1", "take key"]),
        (State((6, 2), frozenset("2"), IN_HAND), ["cross c to 4"]),
    ]:
        members = [OPTIONS[name] for name in names]
        assert_agrees(policy.smdp, scheme.termination, k_steps, model, state, members, runs=300)


@pytest.mark.parametrize("scheme", Scheme)
def test_the_optimal_policy_takes_the_steps_that_it_promises(solved, scheme):
    policy, random, mdp = solved[scheme][0], Random(0), rooms_mdp()

    def episode():
        state, running, steps = mdp.start, (), 0
        while not mdp.is_terminal(state):
            outcome = generate(mdp, state, policy.choice(state, running), scheme.termination, random, running=running)
            state, running, steps = outcome.state, outcome.running, steps + outcome.steps
        return steps

    assert_mean([episode() for _ in range(150)], -policy.value(mdp.start))


@pytest.mark.parametrize("scheme", Scheme)
def test_learning_comes_within_five_percent(solved, scheme):
    optimal, model = solved[scheme]
    starts = 1_000_000 if scheme is Scheme.ANY else 300_000
    learnt = q_learning(optimal.smdp, 50_000, seed=0, exploring_starts=starts).policy
    assert policy_values(learnt, model)[0] == pytest.approx(optimal.value(State()), rel=0.05)
