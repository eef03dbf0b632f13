from itertools import product

import numpy as np
import pytest

from courteous.planners.markov import Action, Policy, Scheme, policy_values, value_iteration
from courteous.system.errors import CourteousError, InputError
from tests.planners.markov.worlds import Pair, counter, reach, solve, tangle


def relay():
    """x has stages of 1 and 4 steps, and y has stages of 3 and 2; neither can resume within a stage."""

    def staged(variable, middle):
        return counter(
            variable,
            5,
            initiation=lambda state: getattr(state, variable) in (0, middle),
            termination=lambda state: getattr(state, variable) in (middle, 5),
        )

    return reach(5, 5), [staged("x", 1), staged("y", 3)]


# `all` runs 1 beside 3, then 4 beside 2. Under `any` an interrupted stage is lost, so none may overlap.
@pytest.mark.parametrize(("scheme", "steps"), [("sequential", 10), ("all", 7), ("continue", 5), ("any", 10)])
def test_a_relay_solved_on_paper(scheme, steps):
    policy, _ = solve(*relay(), scheme)
    assert policy.value(Pair()) == pytest.approx(-steps)


@pytest.mark.parametrize("scheme", Scheme)
def test_two_coins_solved_on_paper(scheme):
    policy, _ = solve(reach(1, 1), [counter("x", 1, chance=0.5), counter("y", 1, chance=0.2)], scheme)
    assert -policy.value(Pair()) == pytest.approx(2 + 5 if scheme == "sequential" else 2 + 5 - 1 / 0.6)
    assert policy.value(Pair(1, 1)) == 0


def test_only_free_classes_choose_under_continue():
    mdp, (x, y) = relay()
    policy, _ = solve(mdp, [x, y], Scheme.CONTINUE)
    assert policy.choice(Pair()) == (x, y)
    assert policy.choice(Pair(1, 1), running=(y,)) == (x,)
    with pytest.raises(InputError, match="no decision"):
        policy.choice(Pair(5, 5))
    with pytest.raises(InputError, match="cannot be reached"):
        policy.choice(Pair(9, 9))


@pytest.mark.parametrize("scheme", Scheme)
def test_no_policy_beats_the_optimal_one(scheme):
    options = [counter("x", 1, chance=0.6, ends=0.3, reward=-2), counter("y", 1, chance=0.3)]
    policy, model = solve(reach(1, 1, discount=0.9), options, scheme)
    smdp = policy.smdp
    decisions = np.flatnonzero(smdp.has_choices)
    transitions, size = model.transitions.toarray(), len(model.rewards)
    best = np.full(size, -np.inf)
    for choices in product(*map(smdp.choices_at, decisions)):
        selection = np.zeros((size, size))
        selection[decisions, choices] = 1
        values = np.linalg.solve(np.eye(size) - selection @ transitions, selection @ model.rewards)
        best = np.maximum(best, values)
    assert smdp.best_values(policy.action_values) == pytest.approx(best)
    assert policy_values(policy, model) == pytest.approx(best)


def test_a_policy_that_may_idle_for_ever_has_no_value():
    policy, model = solve(reach(2, 0), [counter("x", 2, ends=1)], Scheme.ALL)
    smdp = policy.smdp
    for idle, expected in [(Pair(0, 0), [np.nan, -1]), (Pair(1, 0), [np.nan, np.nan])]:
        action_values = policy.action_values.copy()
        action_values[smdp.number(idle)] = 0
        values = policy_values(Policy(smdp, action_values), model)
        assert [values[smdp.number(Pair(x, 0))] for x in (0, 1)] == pytest.approx(expected, nan_ok=True)


def test_a_start_that_is_terminal_is_worth_nothing():
    policy, model = solve(reach(0, 0), [counter("x", 1)], Scheme.ANY)
    assert policy_values(policy, model).tolist() == [0]


def test_an_undiscounted_dead_end_is_refused():
    with pytest.raises(InputError, match="no policy is sure"):
        solve(reach(1, 1), [counter("x", 1)], Scheme.ALL)


def test_a_risk_of_a_dead_end_is_avoided():
    leap = Action("leap", {"x", "y"}, lambda state: [(0.99, {"x": 9}), (0.01, {"x": 9, "y": 1})])
    walk = counter("x", 9)
    gamble = counter("x", 9, name="gamble", actions=[leap], policy=lambda state: leap)
    policy, _ = solve(reach(9, 0), [gamble, walk], Scheme.ALL)
    assert policy.choice(Pair()) == (walk,)
    assert [policy.value(Pair()), policy.value(Pair(9, 1))] == [-9, -np.inf]


def test_values_that_do_not_settle_are_given_up():
    policy, model = solve(*tangle(), Scheme.ALL)
    with pytest.raises(CourteousError, match="after 2 sweeps"):
        value_iteration(policy.smdp, model, max_sweeps=2)
