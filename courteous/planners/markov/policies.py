"""Greedy policies over multi-options, and exact policy evaluation: one sparse solve of the Bellman equations."""

from dataclasses import dataclass
from typing import Generic

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.linalg import spsolve

from courteous.planners.markov.augmented import Vector
from courteous.planners.markov.mdp import S
from courteous.planners.markov.models import Model
from courteous.planners.markov.options import MultiOption
from courteous.planners.markov.smdp import SMDP, can_reach
from courteous.system.errors import InputError


@dataclass(frozen=True, eq=False)
class Policy(Generic[S]):
    """Greedy in `action_values`, which has an entry for each situation."""

    smdp: SMDP[S]
    action_values: Vector

    def choice(self, state: S, running: MultiOption[S] = ()) -> MultiOption[S]:
        """The options to start beside those that are running."""
        best = self._best(state, running)
        chosen = self.smdp.augmented.situations[best].running
        return tuple(option for option in chosen if option not in running)

    def value(self, state: S, running: MultiOption[S] = ()) -> float:
        """What the action values promise. For a learnt policy, `policy_values` gives the truth."""
        if self.smdp.augmented.mdp.is_terminal(state):
            return 0.0
        return float(self.action_values[self._best(state, running)])

    def _best(self, state: S, running: MultiOption[S]) -> int:
        decision = self.smdp.number(state, running)
        choices = self.smdp.choices_at(decision)
        if len(choices) == 0:
            raise InputError(f"no decision is taken in {state} with {running} running")
        position = self.action_values[choices].argmax()
        return int(choices[position])


def policy_values(policy: Policy[S], model: Model) -> Vector:
    """The exact value at each decision, from the discounted model.

    Undiscounted, the value is NaN wherever the policy has a chance of never reaching a terminal state.
    """
    smdp = policy.smdp
    selection = _selection(policy)
    chain = selection @ model.transitions
    rewards = selection @ model.rewards
    defined = np.ones_like(smdp.has_choices)
    if smdp.discount == 1:
        is_terminal = ~smdp.has_choices
        is_trapped = ~can_reach(chain, is_terminal)
        defined = ~can_reach(chain, is_trapped)

    # (I - P) v = r. Undefined rows are left out of P, where they would make the system singular.
    system = eye_array(len(defined)) - diags_array(defined, dtype=float) @ chain
    values = spsolve(system.tocsc(), rewards)
    return np.where(defined, values, np.nan)


def _selection(policy: Policy[S]) -> csr_array:
    """A 1 from each decision to the policy's choice. Ties go to the first, as in `Policy.choice`."""
    smdp = policy.smdp
    decisions, choices = smdp.choices.nonzero()
    best_values = smdp.best_values(policy.action_values)
    is_greedy = policy.action_values[choices] == best_values[decisions]
    greedy_choices = choices[is_greedy]
    rows, first_positions = np.unique(decisions[is_greedy], return_index=True)
    columns = greedy_choices[first_positions]
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=smdp.choices.shape)
