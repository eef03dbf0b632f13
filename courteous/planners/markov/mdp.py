"""A factored MDP. A state is a named tuple, whose fields are the variables."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Generic, NamedTuple, TypeVar

from courteous.system.errors import InputError, suggestion

S = TypeVar("S", bound=NamedTuple)
Effect = tuple[float, Mapping[str, Any]]
"""A probability, and the new values of the variables that change."""


@dataclass(frozen=True, eq=False)
class Action(Generic[S]):
    """One step's work. It may read any variable, and sees the values from before the step."""

    name: str
    writes: Set[str]
    effects: Callable[[S], Iterable[Effect]]
    reward: float = 0.0

    def possible_effects(self, state: S) -> list[Effect]:
        """The effects that have a chance, checked to be a distribution over what the action writes."""
        effects = [(chance, changes) for chance, changes in self.effects(state) if chance != 0]
        chances = [chance for chance, _ in effects]
        if not math.isclose(sum(chances), 1) or min(chances) < 0:
            raise InputError(f"in {state}, '{self.name}' has chances {chances}, which are no distribution")
        for _, changes in effects:
            stray = changes.keys() - self.writes
            if stray:
                raise InputError(f"'{self.name}' changes '{min(stray)}', which is not among its writes")
        return effects


@dataclass(frozen=True)
class FactoredMDP(Generic[S]):
    """A step earns `reward(state, successor)` plus the rewards of the actions that take part in it.

    `drift` is what the world does unattended: each of these actions takes part in every step
    in which no chosen action writes one of its variables.
    """

    start: S
    is_terminal: Callable[[S], bool]
    reward: Callable[[S, S], float] = lambda state, successor: -1.0
    discount: float = 1.0
    drift: Sequence[Action[S]] = ()

    def __post_init__(self) -> None:
        if not hasattr(self.start, "_fields"):
            raise InputError(f"a state must be a named tuple, and {self.start!r} is not")
        if not 0 < self.discount <= 1:
            raise InputError(f"the discount must be above 0 and at most 1, not {self.discount}")
        self.check_variables(self.drift)
        for first, second in combinations(self.drift, 2):
            shared = first.writes & second.writes
            if shared:
                raise InputError(f"the drifts '{first.name}' and '{second.name}' both write '{min(shared)}'")

    def check_variables(self, actions: Iterable[Action[S]]) -> None:
        variables = self.start._fields
        for action in actions:
            unknown = sorted(set(action.writes).difference(variables))
            if unknown:
                hint = suggestion(unknown[0], variables)
                raise InputError(f"'{action.name}' writes '{unknown[0]}', which is no state variable{hint}")

    def with_drift(self, chosen: Sequence[Action[S]]) -> list[Action[S]]:
        """All the actions that take part in a step."""
        written = {variable for action in chosen for variable in action.writes}
        drifting = [action for action in self.drift if written.isdisjoint(action.writes)]
        return [*chosen, *drifting]
