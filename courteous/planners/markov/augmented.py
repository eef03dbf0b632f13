"""The second view of options: an ordinary one-step MDP whose state carries the running options.

It is the same under every termination, so it is enumerated once and shared.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from courteous.planners.markov.mdp import Action, Effect, FactoredMDP, S
from courteous.planners.markov.options import MultiOption, Option, extensions
from courteous.system.errors import CourteousError, InputError

Vector = NDArray[np.float64]


class Situation(NamedTuple, Generic[S]):
    state: S
    running: MultiOption[S] = ()


@dataclass(frozen=True, eq=False)
class AugmentedMDP(Generic[S]):
    """Rows and columns are situations. The start is the first; terminal ones have empty rows."""

    mdp: FactoredMDP[S]
    situations: Sequence[Situation[S]]
    numbers: Mapping[Situation[S], int]
    choices: csr_array
    """Nonzero where starting more options, or none, turns one situation into the other. It takes no time."""
    transitions: csr_array
    """The chances after one step, with the options that ended in it removed."""
    rewards: Vector
    """The expected reward of that step."""


def augment(mdp: FactoredMDP[S], options: Sequence[Option[S]], max_situations: int = 1_000_000) -> AugmentedMDP[S]:
    """Enumerate what the options can reach from the start. Incoherent ones are never run together."""
    mdp.check_variables(action for option in options for action in option.actions)
    if len({option.name for option in options}) < len(options):
        raise InputError("two options have the same name")
    kernel = _Kernel(mdp, options)
    situations: list[Situation[S]] = []
    numbers: dict[Situation[S], int] = {}

    def number(state: S, running: MultiOption[S]) -> int:
        situation = Situation(state, running)
        found = numbers.setdefault(situation, len(situations))
        if found == len(situations):
            if found == max_situations:
                raise CourteousError(f"over {max_situations} situations can be reached, such as {state}")
            situations.append(situation)
            number(state, ())  # Where an interruption would lead.
        return found

    number(mdp.start, ())
    choices = []
    transitions = []
    rewards: dict[int, float] = {}
    for row, (state, running) in enumerate(situations):  # The list grows as it is read.
        rewards[row] = 0.0
        if mdp.is_terminal(state):
            continue
        choices += [(row, number(state, chosen), 1.0) for chosen in kernel.choices(state, running)]
        for chance, successor, reward in kernel.successors(state, running):
            rewards[row] += chance * reward
            for share, survivors in kernel.survivors(successor, running):
                transitions.append((row, number(successor, survivors), chance * share))

    size = len(situations)
    reward_vector = np.fromiter(rewards.values(), float)
    return AugmentedMDP(
        mdp, tuple(situations), numbers, _matrix(choices, size), _matrix(transitions, size), reward_vector
    )


class _Kernel(Generic[S]):
    """Composes the members' one-step models, each of which is worked out once for a state."""

    def __init__(self, mdp: FactoredMDP[S], options: Sequence[Option[S]]) -> None:
        self._mdp = mdp
        self._startable = cache(lambda state: tuple(each for each in options if each.initiation(state)))
        self._extensions = cache(extensions)
        self._effects = cache(Action.possible_effects)
        self.survivors = cache(self._survivors)

    def choices(self, state: S, running: MultiOption[S]) -> list[MultiOption[S]]:
        return self._extensions(running, self._startable(state))

    def successors(self, state: S, running: MultiOption[S]) -> Iterator[tuple[float, S, float]]:
        """Chance, state and reward. Coherent actions write disjoint variables, so their chances multiply."""
        actions = self._mdp.with_drift([option.action(state) for option in running])
        joint: list[Effect] = [(1.0, {})]
        for action in actions:
            effects = self._effects(action, state)
            joint = [(p * q, {**changes, **more}) for p, changes in joint for q, more in effects]
        earned = sum(action.reward for action in actions)
        for chance, changes in joint:
            successor = state._replace(**changes)
            yield chance, successor, earned + self._mdp.reward(state, successor)

    def _survivors(self, state: S, running: MultiOption[S]) -> list[tuple[float, MultiOption[S]]]:
        """The chance of each set of members that may run on, on reaching `state`."""
        found: list[tuple[float, MultiOption[S]]] = [(1.0, ())]
        for option in () if self._mdp.is_terminal(state) else running:
            ends = option.chance_of_ending(state)
            fates = [(ends, ()), (1 - ends, (option,))]
            found = [(p * q, others + kept) for p, others in found for q, kept in fates if q > 0]
        return found


def _matrix(entries: Sequence[tuple[int, int, float]], size: int) -> csr_array:
    rows, columns, values = np.array(entries).reshape(-1, 3).T
    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=(size, size))
