"""A trained network as the estimator of one layout."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from courteous.domains.grounding.states import State, union
from courteous.domains.pddl.atoms import reading
from courteous.domains.scenarios.layout import Layout
from courteous.estimators.cards import Card, Network
from courteous.estimators.gnn_in_numpy import PlainGine
from courteous.estimators.graphs import SceneGraph, Truth, marks
from courteous.estimators.scenes import Scene
from courteous.system.errors import InputError

_NODES_PER_BATCH = 2048  # small enough to stay in the processor's cache


class NetworkEstimator:
    def __init__(self, card: Card, weights: Mapping[str, NDArray[np.generic]], layout: Layout) -> None:
        robot = card.fingerprint["robot"]
        self._card = card
        self._grounding = layout.grounding
        levels = card.features.levels
        tops = [reading(term, levels[term[0]][-1]) for term in layout.grounding.numbers if term[0] in levels]
        atoms = [*layout.grounding.atoms, *(mark for atom in tops for mark in marks(atom, levels))]
        self._atoms = len(atoms)
        self._column = {atom: number for number, atom in enumerate(atoms)}
        self._graph = SceneGraph(Scene.of(layout, robot), card.features, atoms)
        try:
            self._network = _loaded(card, weights, self._graph)
            self([layout.start])
        except (RuntimeError, LookupError, ValueError):
            raise InputError(f"the estimator of {robot} is damaged: its weights do not fit its network") from None

    def __call__(self, states: Sequence[State]) -> list[float]:
        size = self._atoms // 8 + 1
        states = list(map(self._marked, states)) if self._grounding.numeric else states
        packed = np.frombuffer(b"".join([state.to_bytes(size, "little") for state in states]), np.uint8)
        truth = np.unpackbits(packed.reshape(len(states), size), axis=1, bitorder="little").view(np.bool_)
        step = _NODES_PER_BATCH // len(self._graph.nodes) + 1
        outputs = []
        for start in range(0, len(states), step):
            outputs += self._network(truth[start : start + step])
        return [max(0.0, output * self._card.spread + self._card.mean) for output in outputs]

    def _marked(self, state: State) -> int:
        readings = self._grounding.facts_in(state & self._grounding.numeric)
        levels = self._card.features.levels
        return state | union(1 << self._column[mark] for atom in readings for mark in marks(atom, levels))


def _loaded(
    card: Card, weights: Mapping[str, NDArray[np.generic]], graph: SceneGraph
) -> Callable[[Truth], list[float]]:
    if card.training.network is Network.GINE:
        return PlainGine(weights, graph)
    from courteous.estimators.gnn import loaded

    return loaded(card, weights, graph)
