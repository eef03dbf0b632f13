"""What a state is worth to the robots whose future counts."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from courteous.domains.grounding.states import State
from courteous.system.arrays import Floats


class Value(Protocol):
    """What a state is worth to each robot whose future counts: a weight times its future cost, plus the rest."""

    @property
    def weights(self) -> Floats: ...

    def rest(self, states: Sequence[State]) -> Floats: ...


class Horizon(NamedTuple):
    """The value that looks one task ahead."""

    weights: Floats

    def rest(self, states: Sequence[State]) -> Floats:
        return np.zeros((len(states), len(self.weights)))
