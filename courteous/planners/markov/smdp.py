"""The semi-Markov decision process that a scheme makes of the augmented MDP.

A scheme only says which steps end in a decision, and what may be chosen there.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import dijkstra

from courteous.planners.markov.augmented import AugmentedMDP, Situation, Vector
from courteous.planners.markov.mdp import S
from courteous.planners.markov.options import MultiOption, multi_option
from courteous.planners.termination import Termination
from courteous.system.errors import InputError


class Scheme(StrEnum):
    """One option at a time, or several under a termination; from the least free to the most."""

    SEQUENTIAL = "sequential"
    ALL = "all"
    CONTINUE = "continue"
    ANY = "any"

    @property
    def termination(self) -> Termination:
        return Termination.ALL if self is Scheme.SEQUENTIAL else Termination(self.value)


@dataclass(frozen=True, eq=False)
class SMDP(Generic[S]):
    """Vectors and matrices range over the situations of `augmented`.

    A situation plays two parts: as a decision, `running` is what runs on; as a choice, it is all that will
    run. So an action value belongs to a situation, whichever of its members have only just started.
    """

    augmented: AugmentedMDP[S]
    choices: csr_array
    """Nonzero from each decision to its choices. Other rows, and terminal ones, are empty."""
    running_on: csr_array
    """The chances of the steps that no decision follows."""
    stopping: csr_array
    """The chances of the other steps, by the decision that follows."""

    @property
    def discount(self) -> float:
        return self.augmented.mdp.discount

    @property
    def has_choices(self) -> NDArray[np.bool_]:
        return np.asarray(np.diff(self.choices.indptr) > 0)

    def number(self, state: S, running: MultiOption[S] = ()) -> int:
        situation = Situation(state, multi_option(*running))
        if situation not in self.augmented.numbers:
            raise InputError(f"{situation} cannot be reached from the start")
        return self.augmented.numbers[situation]

    def choices_at(self, decision: int) -> NDArray[np.int32]:
        start = self.choices.indptr[decision]
        end = self.choices.indptr[decision + 1]
        choices: NDArray[np.int32] = self.choices.indices[start:end]
        return choices

    def best_values(self, action_values: Vector) -> Vector:
        """The value of the best choice at each decision, and 0 where there is none."""
        deciding = self.has_choices
        values = np.zeros_like(action_values)
        row_starts = self.choices.indptr[:-1][deciding]
        values[deciding] = np.maximum.reduceat(action_values[self.choices.indices], row_starts)
        return values


def decision_process(augmented: AugmentedMDP[S], scheme: Scheme) -> SMDP[S]:
    """Refuses a multi-option that can run for ever without a decision."""
    scheme = Scheme(scheme)
    member_counts = np.array([len(running) for _, running in augmented.situations])
    most_members = 1 if scheme is Scheme.SEQUENTIAL else member_counts.max()
    keep_allowed = diags_array(member_counts <= most_members, dtype=float)

    # The one-step transitions are split into those that a decision follows, and the rest.
    steps = (keep_allowed @ augmented.transitions).tocoo()
    members_before = member_counts[steps.row]
    members_after = member_counts[steps.col]
    stops = members_after == 0
    if scheme.termination is not Termination.ALL:
        stops |= members_after < members_before
    decisions = steps.col[stops]
    if scheme.termination is Termination.ANY:
        decisions = _interrupted(augmented)[decisions]
    runs_on = ~stops
    shape = augmented.transitions.shape
    running_on = csr_array((steps.data[runs_on], (steps.row[runs_on], steps.col[runs_on])), shape=shape)
    stopping = csr_array((steps.data[stops], (steps.row[stops], decisions)), shape=shape)
    _check_that_all_end(augmented, running_on, stopping)

    is_decision = member_counts == 0
    is_decision[decisions] = True
    keep_decisions = diags_array(is_decision, dtype=float)
    choices = keep_decisions @ augmented.choices @ keep_allowed
    return SMDP(augmented, choices.tocsr().sorted_indices(), running_on, stopping)


def _interrupted(augmented: AugmentedMDP[S]) -> NDArray[np.int64]:
    """For each situation, the number of the one with the same state and nothing running."""
    return np.array([augmented.numbers[Situation(state)] for state, _ in augmented.situations])


def _check_that_all_end(augmented: AugmentedMDP[S], running_on: csr_array, stopping: csr_array) -> None:
    may_stop = stopping.sum(axis=1) > 0
    cannot_run_on = running_on.sum(axis=1) == 0
    ends = can_reach(running_on, may_stop | cannot_run_on)
    if not ends.all():
        first_endless = int(ends.argmin())
        state, running = augmented.situations[first_endless]
        names = " with ".join(f"'{option.name}'" for option in running)
        raise InputError(f"from {state}, {names} never ends")


def can_reach(chain: csr_array, targets: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether some path leads from each row of `chain` to a target."""
    distances: Vector = dijkstra(chain.T, indices=np.flatnonzero(targets), min_only=True, unweighted=True)
    return np.isfinite(distances)
