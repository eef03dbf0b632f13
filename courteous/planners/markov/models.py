"""Multi-option models: where each choice leads, after how many steps, and what it earns on the way.

The discounted one is the multi-time model of the options framework, which value iteration takes in place of a
one-step model.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from courteous.planners.markov.augmented import Vector
from courteous.planners.markov.mdp import S
from courteous.planners.markov.smdp import SMDP
from courteous.system.errors import CourteousError


@dataclass(frozen=True, eq=False)
class Model:
    """Rows are choices, and columns are the decisions that follow them."""

    transitions: csr_array
    rewards: Vector

    def action_values(self, values: Vector) -> Vector:
        action_values: Vector = self.rewards + self.transitions @ values
        return action_values


def k_step_models(smdp: SMDP[S], tolerance: float = 1e-12, max_steps: int = 100_000) -> Iterator[Model]:
    """For k = 1, 2, ...: the chances of stopping after exactly k steps, and the expected reward of step k.

    Neither is discounted. The series ends once no choice has more than `tolerance` chance to be running.
    """
    model = Model(smdp.stopping, smdp.augmented.rewards)
    unfinished = np.ones_like(model.rewards)
    for _ in range(max_steps):
        yield model
        unfinished = smdp.running_on @ unfinished
        if unfinished.max() <= tolerance:
            return
        model = Model(smdp.running_on @ model.transitions, smdp.running_on @ model.rewards)
    slowest = smdp.augmented.situations[int(unfinished.argmax())]
    raise CourteousError(f"{slowest} may still be running after {max_steps} steps")


def discounted_model(smdp: SMDP[S]) -> Model:
    """The sum of the k-step models, with each outcome's own discount folded into its chance."""
    transitions = csr_array(smdp.stopping.shape)
    rewards = np.zeros_like(smdp.augmented.rewards)
    for k, model in enumerate(k_step_models(smdp), 1):
        transitions += smdp.discount**k * model.transitions
        rewards += smdp.discount ** (k - 1) * model.rewards
    return Model(transitions, rewards)
