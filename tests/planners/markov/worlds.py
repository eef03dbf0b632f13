"""Worlds small enough to solve on paper: two counters, each raised by an option of its own class."""

from typing import NamedTuple

from courteous.planners.markov import (
    Action,
    FactoredMDP,
    Option,
    augment,
    decision_process,
    discounted_model,
    value_iteration,
)


class Pair(NamedTuple):
    x: int = 0
    y: int = 0


def counter(variable, limit, *, chance=1.0, ends=0.0, reward=0.0, **overrides):
    """Raises `variable` to `limit`, by one with `chance` each step, and gives up with the chance `ends`."""
    action = Action(
        f"raise {variable}",
        {variable},
        lambda state: [(chance, {variable: getattr(state, variable) + 1}), (1 - chance, {})],
        reward,
    )
    fields = {
        "name": f"count {variable}",
        "class_": variable,
        "actions": [action],
        "initiation": lambda state: getattr(state, variable) < limit,
        "policy": lambda state: action,
        "termination": lambda state: 1.0 if getattr(state, variable) == limit else ends,
    }
    return Option(**fields | overrides)


def reach(x, y, **settings):
    return FactoredMDP(Pair(), lambda state: state == (x, y), **settings)


def tangle():
    """Everything at once: discount, drift, action and arrival rewards, and random endings."""
    slide = Action("slide", {"x"}, lambda state: [(0.25, {"x": max(state.x - 1, 0)}), (0.75, {})], -0.1)
    mdp = reach(2, 3, reward=lambda _, new: 10.0 if new == (2, 3) else -1.0, discount=0.9, drift=[slide])
    return mdp, [counter("x", 2, chance=0.7, ends=0.2, reward=-0.5), counter("y", 3, chance=0.5, ends=0.1)]


def solve(mdp, options, scheme):
    smdp = decision_process(augment(mdp, options), scheme)
    model = discounted_model(smdp)
    return value_iteration(smdp, model), model
