"""Policies over multi-options, and their exact values."""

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
        chosen = self.smdp.augmented.situations[self._best(state, running)].running
        return tuple(option for option in chosen if option not in running)

    def value(self, state: S, running: MultiOption[S] = ()) -> float:
        """What the action values promise. For a learnt policy, `policy_values` gives the truth."""
        if self.smdp.augmented.mdp.is_terminal(state):
            return 0.0
        return float(self.action_values[self._best(state, running)])

    def _best(self, state: S, running: MultiOption[S]) -> int:
        choices = self.smdp.choices_at(self.smdp.number(state, running))
        if not len(choices):
            raise InputError(f"no decision is taken in {state} with {running} running")
        return int(choices[self.action_values[choices].argmax()])


def policy_values(policy: Policy[S], model: Model) -> Vector:
    """The exact value at each decision, from the discounted model.

    Undiscounted, the value is NaN wherever the policy has a chance of never reaching a terminal state.
    """
    smdp = policy.smdp
    selection = _selection(policy)
    chain = selection @ model.transitions
    defined = np.ones_like(smdp.has_choices)
    if smdp.discount == 1:
        defined = ~can_reach(chain, ~can_reach(chain, ~smdp.has_choices))
    system = eye_array(len(defined)) - diags_array(defined, dtype=float) @ chain
    return np.where(defined, spsolve(system.tocsc(), selection @ model.rewards), np.nan)


def _selection(policy: Policy[S]) -> csr_array:
    """A 1 from each decision to the policy's choice. Ties go to the first, as in `Policy.choice`."""
    smdp = policy.smdp
    decisions, choices = smdp.choices.nonzero()
    best = policy.action_values[choices] == smdp.best_values(policy.action_values)[decisions]
    decisions, firsts = np.unique(decisions[best], return_index=True)
    return csr_array((np.ones(len(firsts)), (decisions, choices[best][firsts])), shape=smdp.choices.shape)
