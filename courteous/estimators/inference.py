"""A trained network as the estimator of one layout."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray

from courteous.domains.ground.states import State
from courteous.domains.layout import Layout
from courteous.estimators.cards import Card
from courteous.estimators.graphs import Batch, SceneGraph
from courteous.estimators.networks import build
from courteous.estimators.scenes import Scene
from courteous.system.errors import InputError

_NODES_PER_BATCH = 2048  # small enough to stay in the processor's cache


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then come out the same whatever the cores, and workers do not crowd each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class NetworkEstimator:
    def __init__(self, card: Card, weights: Mapping[str, NDArray[np.generic]], layout: Layout) -> None:
        robot = card.fingerprint["robot"]
        self._card, self._atoms = card, len(layout.grounding.atoms)
        self._graph = SceneGraph(Scene.of(layout, robot), card.features, layout.grounding.atoms)
        self._network = build(card.training.network, card.features).eval()
        try:
            self._network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        except RuntimeError:
            raise InputError(f"the estimator of {robot} is damaged: its weights do not fit its network") from None

    def __call__(self, states: Sequence[State]) -> list[float]:
        size = self._atoms // 8 + 1
        packed = np.frombuffer(b"".join([state.to_bytes(size, "little") for state in states]), np.uint8)
        truth = np.unpackbits(packed.reshape(len(states), size), axis=1, bitorder="little").view(np.bool_)
        step, outputs = _NODES_PER_BATCH // len(self._graph.nodes) + 1, []
        with one_thread(), torch.inference_mode():
            for start in range(0, len(states), step):
                outputs += self._network(Batch.of([(self._graph, truth[start : start + step])])).tolist()
        return [max(0.0, output * self._card.spread + self._card.mean) for output in outputs]
