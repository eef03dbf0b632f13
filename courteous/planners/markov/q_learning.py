"""Tabular SMDP Q-learning with epsilon-greedy exploration. The same seed gives the same policy.

The learner sees no model: it runs each multi-option step by step, and updates once. After k steps that earn the
discounted reward r and end at the decision s', the value of the choice moves towards r + discount ** k * max Q(s').
"""

from dataclasses import dataclass
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack

from courteous.planners.markov.augmented import Vector
from courteous.planners.markov.mdp import S
from courteous.planners.markov.policies import Policy
from courteous.planners.markov.smdp import SMDP
from courteous.system.errors import InputError
from courteous.system.kernels import compiled

Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Learning(Generic[S]):
    policy: Policy[S]
    steps: Counts
    """The length of each episode from the start, exploration included."""


class _Simulator(NamedTuple):
    """Sparse rows as bare arrays, for numba. Successors past the last situation stand for decisions."""

    choice_rows: NDArray[np.int32]
    choices: NDArray[np.int32]
    step_rows: NDArray[np.int32]
    successors: NDArray[np.int32]
    chances: Vector
    rewards: Vector
    discount: float


def q_learning(
    smdp: SMDP[S],
    episodes: int,
    seed: int,
    *,
    exploring_starts: int = 0,
    exploration: float = 0.2,
    decay: float = 0.6,
    max_steps: int = 10_000,
) -> Learning[S]:
    """Learn from `episodes` that begin at the start, then from `exploring_starts` that begin anywhere.

    Action values begin at 0. Without exploring starts, rare states keep untried choices that look best,
    and the greedy policy may loop there.
    A share `exploration` of the choices is random. The n-th update of a value has the rate n ** -decay.
    An episode ends in a terminal state, or at the first decision from `max_steps` on.
    """
    if min(episodes, exploring_starts, seed) < 0 or max_steps < 1:
        raise InputError("episodes, exploring_starts and seed must be at least 0, and max_steps at least 1")
    if not (0 <= exploration <= 1 and 0 <= decay <= 1):
        raise InputError(f"exploration and decay must be between 0 and 1, not {exploration} and {decay}")
    simulator = _simulator(smdp)
    random = np.random.default_rng(seed)
    at_start = np.zeros(episodes, np.int64)
    anywhere = random.choice(np.flatnonzero(smdp.has_choices), exploring_starts)
    starts = np.concatenate([at_start, anywhere])
    action_values, lengths = _learn(simulator, starts, max_steps, float(exploration), float(decay), random)
    return Learning(Policy(smdp, action_values), lengths[:episodes])


def _simulator(smdp: SMDP[S]) -> _Simulator:
    steps = hstack([smdp.running_on, smdp.stopping], format="csr")
    return _Simulator(
        choice_rows=smdp.choices.indptr.astype(np.int32),
        choices=smdp.choices.indices.astype(np.int32),
        step_rows=steps.indptr.astype(np.int32),
        successors=steps.indices.astype(np.int32),
        chances=steps.data,
        rewards=smdp.augmented.rewards,
        discount=float(smdp.discount),
    )


@compiled
def _learn(
    simulator: _Simulator, starts: Counts, max_steps: int, exploration: float, decay: float, random: np.random.Generator
) -> tuple[Vector, Counts]:
    """The action values after an episode from each of `starts`, and the length of each episode."""
    action_values = np.zeros_like(simulator.rewards)
    updates = np.zeros_like(simulator.rewards)
    lengths = np.zeros_like(starts)
    rows = simulator.choice_rows
    for episode, start in enumerate(starts):
        choices = simulator.choices[rows[start] : rows[start + 1]]
        while len(choices) and lengths[episode] < max_steps:
            if random.random() < exploration:
                choice = choices[int(random.random() * len(choices))]
            else:
                choice = _greedy_choice(action_values, choices)
            decision, reward, discount, steps = _run_to_decision(simulator, choice, random)
            choices = simulator.choices[rows[decision] : rows[decision + 1]]
            target = reward
            if len(choices):
                target += discount * action_values[_greedy_choice(action_values, choices)]
            updates[choice] += 1
            learning_rate = updates[choice] ** -decay
            action_values[choice] += learning_rate * (target - action_values[choice])
            lengths[episode] += steps
    return action_values, lengths


@compiled
def _greedy_choice(action_values: Vector, choices: NDArray[np.int32]) -> int:
    best: int = choices[0]
    for choice in choices:
        if action_values[choice] > action_values[best]:
            best = choice
    return best


@compiled
def _run_to_decision(
    simulator: _Simulator, situation: int, random: np.random.Generator
) -> tuple[int, float, float, int]:
    """One generative step: the next decision, the reward, the discount and the number of steps."""
    size = len(simulator.rewards)
    reward = 0.0
    discount = 1.0
    steps = 0
    while situation < size:
        reward += discount * simulator.rewards[situation]
        discount *= simulator.discount
        steps += 1
        # Draw a successor by walking along its row. The last entry takes what rounding leaves over.
        entry = simulator.step_rows[situation]
        last = simulator.step_rows[situation + 1] - 1
        draw = random.random()
        while entry < last and draw >= simulator.chances[entry]:
            draw -= simulator.chances[entry]
            entry += 1
        situation = simulator.successors[entry]
    return situation - size, reward, discount, steps
