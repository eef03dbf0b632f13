"""The arrays in which a search keeps its nodes. They are reused, and committed only as far as a search reaches."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from courteous.planners.search.config import SIZES
from courteous.system.arrays import Floats, Ints, zeros
from courteous.system.kernels import Heap, Slots, subroutine

EXHAUSTED = -1  # a search's result in place of a node: no plan costs less than the ceiling
OUT_OF_WORK = -2  # or out of room
OUT_OF_TIME = -3

PARENT, TRIP, IS_CLOSED = range(3)
SO_FAR, TO_GO = range(2)


class Workspace(NamedTuple):
    words: Ints  # a row for each node
    slots: Slots
    links: NDArray[np.int32]  # for each node: its PARENT, the TRIP from there, and IS_CLOSED
    costs: Floats  # for each node: SO_FAR, and the estimate TO_GO
    queue: Heap
    backlog: Heap
    clock: Ints
    work: Ints  # one number, to which searches add


class _OfThisThread(threading.local):
    def __init__(self) -> None:
        self.space = Workspace(
            words=np.empty(SIZES.node_words, np.int64),
            slots=np.empty(4 * SIZES.nodes, np.int32),
            links=np.empty((SIZES.nodes, 3), np.int32),
            costs=np.empty((SIZES.nodes, 2)),
            queue=Heap.of(2 * SIZES.nodes),
            backlog=Heap.of(2 * SIZES.nodes),
            clock=zeros(2),
            work=zeros(1),
        )


_own = _OfThisThread()


def workspace() -> Workspace:
    """This thread's, with no work done yet. It is good until the next call."""
    _own.space.work[0] = 0
    return _own.space


@subroutine
def room_for(space: Workspace, width: int) -> int:
    """How many nodes of this width fit."""
    return min(len(space.links), len(space.words) // max(1, width))


@subroutine
def write_path(links: NDArray[np.int32], node: int, path: Ints) -> bool:
    """Leaves the number of trips to `node` in `path[0]`, and the trips after it. False if they do not fit."""
    length = 0
    ancestor = node
    while ancestor:
        length += 1
        ancestor = int(links[ancestor, PARENT])
    if length >= len(path):
        return False
    path[0] = length
    for place in range(length, 0, -1):
        path[place] = links[node, TRIP]
        node = int(links[node, PARENT])
    return True
