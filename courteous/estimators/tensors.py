"""Scene graphs as torch takes them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import add
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from courteous.estimators.graphs import SceneGraph, Truth


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then come out the same whatever the cores, and workers do not crowd each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class Batch(NamedTuple):
    """States of one or more layouts. Each layout's fixed part is there once, and `origin` points into it."""

    fixed_nodes: torch.Tensor
    fixed_edges: torch.Tensor
    fixed_values: torch.Tensor
    origin: torch.Tensor  # for each node of each state
    graph: torch.Tensor  # its state's number
    kind: torch.Tensor  # a number that it shares with the like objects of its state
    edges: torch.Tensor  # the sources, and the targets
    edge_origin: torch.Tensor  # for each edge of each state, its row in the next two
    fixed_relations: torch.Tensor
    fixed_pairs: torch.Tensor

    @classmethod
    def of(cls, parts: Sequence[tuple[SceneGraph, Truth]], device: torch.device | str = "cpu") -> "Batch":
        columns = []
        before = _Counts()
        for scene, truth in parts:
            own, before = _columns(scene, truth, before)
            columns.append(own)
        batch = cls(*(torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*columns, strict=True)))
        return batch._replace(fixed_edges=batch.fixed_edges.T.contiguous(), edges=batch.edges.T.contiguous())

    @property
    def relations(self) -> torch.Tensor:
        """For each edge of each state."""
        return self.fixed_relations[self.edge_origin]


class _Counts(NamedTuple):
    """Of what the earlier parts of a batch hold."""

    fixed_nodes: int = 0
    fixed_edges: int = 0
    nodes: int = 0
    graphs: int = 0
    kinds: int = 0


def _columns(scene: SceneGraph, truth: Truth, before: _Counts) -> tuple[list[NDArray[np.generic]], _Counts]:
    """One layout's part of each field of a batch, and the counts with it."""
    states = len(truth)
    nodes = len(scene.nodes)
    kinds = int(scene.kinds.max()) + 1
    state, edge = np.nonzero(truth[:, scene.edges[:, 0]])
    used, edge_origin = np.unique(edge, return_inverse=True)
    columns: list[NDArray[np.generic]] = [
        scene.nodes,
        scene.fixed_edges + before.fixed_nodes,
        scene.fixed_values,
        np.tile(np.arange(nodes), states) + before.fixed_nodes,
        np.repeat(np.arange(states), nodes) + before.graphs,
        np.add.outer(np.arange(states) * kinds, scene.kinds).ravel() + before.kinds,
        scene.edges[edge, 1:3] + (state * nodes + before.nodes)[:, None],
        edge_origin + before.fixed_edges,
        scene.edges[used, 3],
        scene.pairs[used],
    ]
    return columns, _Counts(*map(add, before, (nodes, len(used), states * nodes, states, states * kinds)))
