"""The second view of options: an ordinary one-step MDP whose state carries the running options.

This state augmentation is the same under every termination, so it is enumerated once, by a breadth-first search from
the start, and shared.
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
_Entry = tuple[int, int, float]  # of a sparse matrix: row, column and value


class Situation(NamedTuple, Generic[S]):
    """A state of the augmented MDP."""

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
    for option in options:
        mdp.check_variables(option.actions)
    names = {option.name for option in options}
    if len(names) < len(options):
        raise InputError("two options have the same name")
    model = _OneStepModel(mdp, options)
    reached: _Numbering[S] = _Numbering(max_situations)
    reached.number(mdp.start, ())

    choices: list[_Entry] = []
    transitions: list[_Entry] = []
    rewards: list[float] = []
    for row, (state, running) in enumerate(reached.situations):  # The list grows as it is read.
        rewards.append(0.0)
        if mdp.is_terminal(state):
            continue
        for chosen in model.choices(state, running):
            column = reached.number(state, chosen)
            choices.append((row, column, 1.0))
        for chance, successor, reward in model.successors(state, running):
            rewards[row] += chance * reward
            for survival_chance, survivors in model.survivors(successor, running):
                column = reached.number(successor, survivors)
                transitions.append((row, column, chance * survival_chance))

    size = len(reached.situations)
    return AugmentedMDP(
        mdp,
        situations=tuple(reached.situations),
        numbers=reached.numbers,
        choices=_matrix(choices, size),
        transitions=_matrix(transitions, size),
        rewards=np.fromiter(rewards, float),
    )


class _Numbering(Generic[S]):
    """Numbers situations in the order in which they are reached."""

    def __init__(self, limit: int) -> None:
        self.situations: list[Situation[S]] = []
        self.numbers: dict[Situation[S], int] = {}
        self._limit = limit

    def number(self, state: S, running: MultiOption[S]) -> int:
        situation = Situation(state, running)
        next_number = len(self.situations)
        number = self.numbers.setdefault(situation, next_number)
        if number == next_number:
            if number == self._limit:
                raise CourteousError(f"over {self._limit} situations can be reached, such as {state}")
            self.situations.append(situation)
            self.number(state, ())  # Where an interruption would lead.
        return number


class _OneStepModel(Generic[S]):
    """Composes the members' one-step models, each of which is worked out once for a state."""

    def __init__(self, mdp: FactoredMDP[S], options: Sequence[Option[S]]) -> None:
        self._mdp = mdp
        self._options = options
        self._startable = cache(self._find_startable)
        self._extensions = cache(extensions)
        self._effects = cache(Action.possible_effects)
        self.survivors = cache(self._find_survivors)

    def choices(self, state: S, running: MultiOption[S]) -> list[MultiOption[S]]:
        return self._extensions(running, self._startable(state))

    def successors(self, state: S, running: MultiOption[S]) -> Iterator[tuple[float, S, float]]:
        """The chance, state and reward of each outcome of one step."""
        actions = self._mdp.with_drift([option.action(state) for option in running])
        joint_effects: list[Effect] = [(1.0, {})]
        for action in actions:
            joint_effects = _product(joint_effects, self._effects(action, state))
        action_reward = sum(action.reward for action in actions)
        for chance, changes in joint_effects:
            successor = state._replace(**changes)
            yield chance, successor, action_reward + self._mdp.reward(state, successor)

    def _find_startable(self, state: S) -> tuple[Option[S], ...]:
        return tuple(option for option in self._options if option.initiation(state))

    def _find_survivors(self, state: S, running: MultiOption[S]) -> list[tuple[float, MultiOption[S]]]:
        """The chance of each set of members that may run on, on reaching `state`. They end independently."""
        outcomes: list[tuple[float, MultiOption[S]]] = [(1.0, ())]
        if self._mdp.is_terminal(state):
            return outcomes
        for option in running:
            ending = option.chance_of_ending(state)
            extended = []
            for chance, survivors in outcomes:
                if ending > 0:
                    extended.append((chance * ending, survivors))
                if ending < 1:
                    extended.append((chance * (1 - ending), (*survivors, option)))
            outcomes = extended
        return outcomes


def _product(first: Sequence[Effect], second: Sequence[Effect]) -> list[Effect]:
    """The joint distribution. Coherent actions write disjoint variables, so their chances multiply."""
    joint: list[Effect] = []
    for first_chance, first_changes in first:
        for second_chance, second_changes in second:
            joint.append((first_chance * second_chance, {**first_changes, **second_changes}))
    return joint


def _matrix(entries: Sequence[_Entry], size: int) -> csr_array:
    """A square matrix. Entries for the same place are summed."""
    table = np.array(entries).reshape(-1, 3)
    rows = table[:, 0].astype(np.int32)
    columns = table[:, 1].astype(np.int32)
    values = table[:, 2]
    return csr_array((values, (rows, columns)), shape=(size, size))
