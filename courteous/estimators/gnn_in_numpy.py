"""The default GNN's forward pass in numpy, since importing torch takes longer than a hundred decisions.

`gnn.Gine` is its definition, and a test holds the two equal.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from courteous.estimators.graphs import SUM_SCALE, SceneGraph, Truth
from courteous.system.arrays import Ints
from courteous.system.kernels import kernel

_Array = NDArray[np.float32]
_THREADS = ThreadpoolController()


class PlainGine:
    """For one layout. All that no state changes is worked out once."""

    def __init__(self, weights: Mapping[str, NDArray[np.generic]], graph: SceneGraph) -> None:
        self._weights = {name: np.ascontiguousarray(array.T, np.float32) for name, array in weights.items()}
        self._graph = graph
        nodes = self._linear("embed", graph.nodes)
        if graph.fixed_values.size:
            sources, targets = graph.fixed_edges.T
            sums = np.zeros_like(nodes)
            np.add.at(sums, targets, np.maximum(0, nodes[sources] + self._linear("fixed.lin", graph.fixed_values)))
            counts = np.maximum(1, np.bincount(targets, minlength=len(nodes)), dtype=np.float32)
            sums /= counts[:, None]
            nodes += self._perceptron("fixed.nn", nodes + sums)
        self._nodes = nodes
        self._edges: dict[str, _Array] = {}
        for layer in sorted(name.removesuffix(".out.bias") for name in weights if name.endswith(".out.bias")):
            edges = self._weights[f"{layer}.relation.weight"].T[graph.edges[:, 3]]
            self._edges[layer] = (
                edges + self._perceptron(f"{layer}.pair", graph.pairs) if graph.pairs.shape[1] else edges
            )

    def __call__(self, truth: Truth) -> list[float]:
        graph = self._graph
        nodes = np.tile(self._nodes, (len(truth), 1, 1))
        with _THREADS.limit(limits=1):  # workers must not crowd each other
            for layer, edges in self._edges.items():
                sums = nodes.copy()
                best = np.full((len(truth), graph.kinds.max() + 1, nodes.shape[2]), -np.inf, np.float32)
                _gather(nodes, truth, graph.edges, edges, graph.kinds, sums, best)
                mixed = self._linear(f"{layer}.neighbours.nn", sums)
                mixed += self._linear(f"{layer}.kind", best)[:, graph.kinds]
                mixed += self._linear(f"{layer}.scene", nodes.mean(axis=1, keepdims=True))
                nodes += self._linear(f"{layer}.out", np.maximum(mixed, 0, out=mixed))
            pooled = np.concatenate([nodes.mean(axis=1), nodes.max(axis=1)], axis=1)
            values = SUM_SCALE * self._perceptron("each", nodes).sum(axis=1) + self._perceptron("whole", pooled)
        outputs: list[float] = values[:, 0].tolist()
        return outputs

    def _linear(self, name: str, inputs: _Array) -> _Array:
        bias = self._weights[f"{name}.bias"]
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self._weights[f"{name}.weight"]
        outputs += bias
        return outputs.reshape(*inputs.shape[:-1], len(bias))

    def _perceptron(self, name: str, inputs: _Array) -> _Array:
        return self._linear(f"{name}.2", np.maximum(0, self._linear(f"{name}.0", inputs)))


@kernel
def _gather(nodes: _Array, truth: Truth, edges: Ints, values: _Array, kinds: Ints, sums: _Array, best: _Array) -> None:
    """Adds each true edge's message to `sums`, and raises `best` to the maximum over each kind of node."""
    for state in range(len(nodes)):
        for edge in range(len(edges)):
            if truth[state, edges[edge, 0]]:
                source = edges[edge, 1]
                target = edges[edge, 2]
                for k in range(nodes.shape[2]):
                    sums[state, target, k] += max(np.float32(0), nodes[state, source, k] + values[edge, k])
        for node, kind in enumerate(kinds):
            for k in range(nodes.shape[2]):
                best[state, kind, k] = max(best[state, kind, k], nodes[state, node, k])
