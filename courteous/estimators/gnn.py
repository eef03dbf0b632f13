"""The graph neural networks (GNNs), and a linear baseline. Each maps a batch of scene graphs to one number a state."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch_geometric.nn import GINConv, GINEConv, global_add_pool, global_max_pool, global_mean_pool

from courteous.estimators.cards import Card, Features, Network
from courteous.estimators.graphs import SUM_SCALE, SceneGraph, Truth
from courteous.estimators.tensors import Batch, one_thread

_WIDTH = 64  # features of a node. Stored networks have this width


def build(network: Network, features: Features) -> nn.Module:
    return {Network.GINE: Gine, Network.GIN: Gin, Network.LINEAR: Linear}[network](features)


def loaded(card: Card, weights: Mapping[str, NDArray[np.generic]], graph: SceneGraph) -> Callable[[Truth], list[float]]:
    """A trained network, for the states of one layout."""
    network = build(card.training.network, card.features).eval()
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def run(truth: Truth) -> list[float]:
        with one_thread(), torch.inference_mode():
            outputs: list[float] = network(Batch.of([(graph, truth)])).tolist()
        return outputs

    return run


def _perceptron(inputs: int, outputs: int = _WIDTH) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, outputs))


class Gine(nn.Module):
    """Encodes a layout once, then passes messages only along the few edges that a state adds."""

    def __init__(self, features: Features) -> None:
        super().__init__()
        self.embed = nn.Linear(len(features.nodes), _WIDTH)
        self.fixed = GINEConv(_perceptron(_WIDTH), edge_dim=max(1, len(features.edges)), aggr="mean")
        self.layers = nn.ModuleList(_Layer(len(features.relations), len(features.pairs)) for _ in range(3))
        self.each = _perceptron(_WIDTH, 1)
        self.whole = _perceptron(2 * _WIDTH, 1)

    def forward(self, batch: Batch) -> Tensor:
        nodes = self.embed(batch.fixed_nodes)
        if batch.fixed_values.numel():
            nodes = nodes + self.fixed(nodes, batch.fixed_edges, batch.fixed_values)
        nodes = nodes.index_select(0, batch.origin)
        for layer in self.layers:
            nodes = nodes + layer(nodes, batch)
        pooled = torch.cat([global_mean_pool(nodes, batch.graph), global_max_pool(nodes, batch.graph)], dim=1)
        value: Tensor = SUM_SCALE * global_add_pool(self.each(nodes), batch.graph) + self.whole(pooled)
        return value.squeeze(1)


class _InPlaceGineConv(GINEConv):  # type: ignore[misc]
    """A batch at a large site has so many edges that to allocate their messages anew takes a fifth of the time."""

    def message(self, x_j: Tensor, edge_attr: Tensor) -> Tensor:
        return x_j.add_(edge_attr).relu_()


class _Layer(nn.Module):
    """A task that takes any clean cup costs what the best cup costs, so each node also sees the best of its kind."""

    def __init__(self, relations: int, pairs: int) -> None:
        super().__init__()
        self.relation = nn.Embedding(max(1, relations), _WIDTH)
        self.pair = _perceptron(pairs) if pairs else None
        self.neighbours = _InPlaceGineConv(nn.Linear(_WIDTH, _WIDTH))
        self.kind = nn.Linear(_WIDTH, _WIDTH)
        self.scene = nn.Linear(_WIDTH, _WIDTH)
        self.out = nn.Linear(_WIDTH, _WIDTH)

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        edges = self.relation(batch.fixed_relations)
        if self.pair:
            edges = edges + self.pair(batch.fixed_pairs)
        mixed = self.neighbours(nodes, batch.edges, edges.index_select(0, batch.edge_origin))
        mixed += self.kind(global_max_pool(nodes, batch.kind)).index_select(0, batch.kind)
        mixed += self.scene(global_mean_pool(nodes, batch.graph)).index_select(0, batch.graph)
        change: Tensor = self.out(mixed.relu_())
        return change


class Gin(nn.Module):
    """Four GINConv layers with batch norm and leaky ReLU, mean and sum pooling, and a linear head."""

    def __init__(self, features: Features) -> None:
        super().__init__()
        self._relations = max(1, len(features.relations))
        widths = [len(features.nodes) + self._relations, _WIDTH, _WIDTH, _WIDTH]
        self.layers = nn.ModuleList(GINConv(_perceptron(width)) for width in widths)
        self.norms = nn.ModuleList(nn.BatchNorm1d(_WIDTH) for _ in widths)
        self.head = nn.Linear(2 * _WIDTH, 1)

    def forward(self, batch: Batch) -> Tensor:
        # GINConv has no edge features, so each node counts the relations that it is in.
        marks = nn.functional.one_hot(batch.relations, self._relations).float()
        nodes = batch.fixed_nodes.index_select(0, batch.origin)
        nodes = torch.cat([nodes, global_add_pool(marks, batch.edges[1], len(nodes))], dim=1)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            nodes = nn.functional.leaky_relu(norm(layer(nodes, batch.edges)))
        pooled = [global_mean_pool(nodes, batch.graph), SUM_SCALE * global_add_pool(nodes, batch.graph)]
        value: Tensor = self.head(torch.cat(pooled, dim=1))
        return value.squeeze(1)


class Linear(nn.Module):
    """The baseline: a weight for each relation with each feature of the object at its end."""

    def __init__(self, features: Features) -> None:
        super().__init__()
        self._relations = len(features.relations)
        self.weights = nn.Parameter(torch.zeros((self._relations + 1) * (len(features.nodes) + 1)))

    def terms(self, batch: Batch) -> Tensor:
        nodes = nn.functional.pad(batch.fixed_nodes, (0, 1), value=1.0).index_select(0, batch.origin)
        means = global_mean_pool(nodes, batch.graph)
        slots = batch.graph[batch.edges[1]] * self._relations + batch.relations
        sums = global_add_pool(nodes[batch.edges[1]], slots, len(means) * self._relations)
        return torch.cat([means, sums.reshape(len(means), self._relations * nodes.shape[1])], dim=1)

    def forward(self, batch: Batch) -> Tensor:
        return self.terms(batch) @ self.weights
