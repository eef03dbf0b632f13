"""Scene graphs as torch takes them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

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
    edges: torch.Tensor
    relations: torch.Tensor
    pairs: torch.Tensor

    @classmethod
    def of(cls, parts: Sequence[tuple[SceneGraph, Truth]], device: torch.device | str = "cpu") -> "Batch":
        columns, fixed, nodes, graphs, kinds = [], 0, 0, 0, 0
        for scene, truth in parts:
            count, size, kind_count = len(truth), len(scene.nodes), int(scene.kinds.max()) + 1
            state, edge = np.nonzero(truth[:, scene.edges[:, 0]])
            columns.append((
                scene.nodes,
                scene.fixed_edges + fixed,
                scene.fixed_values,
                np.tile(np.arange(size), count) + fixed,
                np.repeat(np.arange(count), size) + graphs,
                np.add.outer(np.arange(count) * kind_count, scene.kinds).ravel() + kinds,
                scene.edges[edge, 1:3] + (state * size + nodes)[:, None],
                scene.edges[edge, 3],
                scene.pairs[edge],
            ))  # fmt: skip
            fixed, nodes, graphs, kinds = fixed + size, nodes + count * size, graphs + count, kinds + count * kind_count
        batch = cls(*(torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*columns, strict=True)))
        return batch._replace(fixed_edges=batch.fixed_edges.T.contiguous(), edges=batch.edges.T.contiguous())
