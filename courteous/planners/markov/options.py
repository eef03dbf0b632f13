"""Markov options, and the coherent tuples of them that may run side by side."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Generic

from courteous.planners.markov.mdp import Action, S
from courteous.system.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Option(Generic[S]):
    """A behaviour that holds its class, an exclusive resource, for one step or more.

    `policy` picks one of `actions`. `termination` is the chance of ending in the state that a step reached.
    """

    name: str
    class_: str
    actions: Sequence[Action[S]]
    initiation: Callable[[S], bool] = field(kw_only=True)
    policy: Callable[[S], Action[S]] = field(kw_only=True)
    termination: Callable[[S], float] = field(kw_only=True)

    def __repr__(self) -> str:
        return f"<{self.name}>"

    @cached_property
    def writes(self) -> frozenset[str]:
        return frozenset(variable for action in self.actions for variable in action.writes)

    def action(self, state: S) -> Action[S]:
        action = self.policy(state)
        if action not in self.actions:
            raise InputError(f"in {state}, the policy of '{self.name}' picks none of that option's actions")
        return action

    def chance_of_ending(self, state: S) -> float:
        chance = float(self.termination(state))
        if not 0 <= chance <= 1:
            raise InputError(f"in {state}, the termination of '{self.name}' is {chance}, which is no chance")
        return chance


MultiOption = tuple[Option[S], ...]
"""Coherent options in the order of their classes. A class with no member idles; `()` waits for one step."""


def multi_option(*members: Option[S]) -> MultiOption[S]:
    """The members as one multi-option; refused unless they can run together."""
    for first, second in combinations(members, 2):
        reason = _conflict(first, second)
        if reason:
            raise InputError(f"'{first.name}' and '{second.name}' cannot run together: {reason}")
    return tuple(sorted(members, key=lambda option: option.class_))


def extensions(running: MultiOption[S], startable: Iterable[Option[S]]) -> list[MultiOption[S]]:
    """Every multi-option made of `running` and any of `startable`, or none of them."""
    found = [running]
    for option in startable:
        with_option = []
        for members in found:
            if not any(_conflict(member, option) for member in members):
                with_option.append(multi_option(*members, option))
        found += with_option
    return found


def _conflict(first: Option[S], second: Option[S]) -> str | None:
    """Why the two cannot run together, or None if they can."""
    if first.class_ == second.class_:
        return f"both hold the class '{first.class_}'"
    shared = first.writes & second.writes
    if shared:
        return f"both write the variable '{min(shared)}'"
    return None
