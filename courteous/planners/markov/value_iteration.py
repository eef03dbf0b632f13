"""Synchronous value iteration over multi-options (SMDP value iteration).

Each sweep is one Bellman backup of every decision. Undiscounted, this is a stochastic shortest path problem, so the
decisions that have no proper policy are found first and kept out of the test for convergence.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import diags_array

from courteous.planners.markov.mdp import S
from courteous.planners.markov.models import Model
from courteous.planners.markov.policies import Policy
from courteous.planners.markov.smdp import SMDP, can_reach
from courteous.system.errors import CourteousError, InputError


def value_iteration(smdp: SMDP[S], model: Model, tolerance: float = 1e-10, max_sweeps: int = 100_000) -> Policy[S]:
    """The optimal policy, from the discounted model. It stops once no value moves by `tolerance`.

    Undiscounted, a decision is worth -inf if no policy is sure to reach a terminal state from it.
    """
    safe = _sure_to_end(smdp, model) if smdp.discount == 1 else np.ones_like(smdp.has_choices)
    start = smdp.number(smdp.augmented.mdp.start)
    if not safe[start]:
        raise InputError("no policy is sure to reach a terminal state; add one, or use a discount below 1")
    values = np.where(safe, 0.0, -np.inf)
    for _ in range(max_sweeps):
        action_values = model.action_values(values)
        previous = values
        values = smdp.best_values(action_values)
        residual = np.abs(values[safe] - previous[safe]).max()
        if residual < tolerance:
            return Policy(smdp, action_values)
    raise CourteousError(f"the values still move after {max_sweeps} sweeps; does some loop earn a reward?")


def _sure_to_end(smdp: SMDP[S], model: Model) -> NDArray[np.bool_]:
    """The largest set of decisions that can reach a terminal state by choices that never leave the set."""
    is_terminal = ~smdp.has_choices
    safe = np.ones_like(is_terminal)
    while True:
        chance_of_leaving = model.transitions @ ~safe
        keep_safe_choices = diags_array(chance_of_leaving == 0, dtype=float)
        safe_moves = smdp.choices @ keep_safe_choices @ model.transitions
        previous = safe
        safe = can_reach(safe_moves, is_terminal)
        if np.array_equal(safe, previous):
            return safe
