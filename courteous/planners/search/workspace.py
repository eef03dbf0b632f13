"""The arrays in which a search keeps its nodes. They are reused, and committed only as far as a search reaches."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from courteous.system.kernels import Floats, Heap, Ints, kernel

_NODES = 2**21
_WORDS = 2**24

EXHAUSTED = -1  # a search's result in place of a node: no plan costs less than the ceiling
OUT_OF_WORK = -2  # or out of room
OUT_OF_TIME = -3


class Workspace(NamedTuple):
    rows: Ints  # a state for each node
    links: NDArray[np.int32]  # its parent, the trip from there, and whether it is closed
    costs: Floats  # so far, and estimated to go
    slots: NDArray[np.int32]
    queue: Heap
    backlog: Heap
    clock: Ints
    work: Ints  # one number, to which searches add


class _Arrays(threading.local):
    def __init__(self) -> None:
        self.words = np.empty(_WORDS, np.int64)
        self.rest = (
            np.empty((_NODES, 3), np.int32),
            np.empty((_NODES, 2)),
            np.empty(4 * _NODES, np.int32),
            Heap.of(2 * _NODES),
            Heap.of(2 * _NODES),
            np.empty(2, np.int64),
        )


_arrays = _Arrays()


def workspace(width: int) -> Workspace:
    """This thread's, for rows of this width. It is good until the next call."""
    count = min(_NODES, _WORDS // width)
    return Workspace(_arrays.words[: count * width].reshape(count, width), *_arrays.rest, np.zeros(1, np.int64))


@kernel
def write_path(links: NDArray[np.int32], node: int, path: Ints) -> bool:
    """Leaves the number of trips to `node` in `path[0]`, and the trips after it. False if they do not fit."""
    length, at = 0, node
    while at:
        length, at = length + 1, links[at, 0] + 0
    if length >= len(path):
        return False
    path[0], at = length, node
    for place in range(length, 0, -1):
        path[place], at = links[at, 1], links[at, 0] + 0
    return True
