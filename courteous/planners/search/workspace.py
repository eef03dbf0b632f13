"""The search space that best-first search, A* and large-neighbourhood search share: nodes, and the ways to them.

A search calls `open_root`, then `relax` for each successor and `close` for each node that it is done with, and
`write_path` at the end. It differs from the others only in what a row holds and which node comes next. The arrays are
reused, and committed only as far as a search reaches.
"""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from courteous.planners.search.config import SIZES
from courteous.system.arrays import Floats, Ints, zeros
from courteous.system.kernels import Heap, RowSet, Slots, copy, inlined, rehash, row_at, slot_of, subroutine

EXHAUSTED = -1  # a search's result in place of a node: no plan costs less than the ceiling
OUT_OF_WORK = -2  # or out of room
OUT_OF_TIME = -3

PARENT, TRIP, IS_CLOSED = range(3)
SO_FAR, TO_GO = range(2)


Path = NDArray[np.int32] | Ints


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


@inlined
def open_root(space: Workspace, nodes: RowSet) -> int:
    """Begins a search from the first row. Returns the number of hash slots in use."""
    space.links[0, IS_CLOSED] = False
    space.costs[0, SO_FAR] = 0.0
    return rehash(nodes, 1)


@inlined
def relax(space: Workspace, nodes: RowSet, new: int, slots: int, parent: int, trip: int, cost: float) -> int:
    """Takes row `new`, the first free one, as a successor of `parent`.

    Returns `new` if its key was not met before, the known node if this way to it is cheaper, and else -1.
    """
    slot = slot_of(nodes, new, slots)
    child = int(nodes.slots[slot])
    if child < 0:
        child = new
        nodes.slots[slot] = child
        space.links[child, IS_CLOSED] = False
    elif space.links[child, IS_CLOSED] or cost >= space.costs[child, SO_FAR]:
        return -1
    elif nodes.width > nodes.key_width:
        copy(row_at(nodes, new), row_at(nodes, child))
    space.links[child, PARENT] = parent
    space.links[child, TRIP] = trip
    space.costs[child, SO_FAR] = cost
    return child


@inlined
def slots_for(nodes: RowSet, count: int, slots: int) -> int:
    """The number of hash slots in use, once there are `count` nodes."""
    return rehash(nodes, count) if 2 * count > slots else slots


@inlined
def close(space: Workspace, node: int) -> bool:
    """Returns False if it was closed already, as is a node that was queued again at a lower cost."""
    if space.links[node, IS_CLOSED]:
        return False
    space.links[node, IS_CLOSED] = True
    return True


@subroutine
def write_path(links: NDArray[np.int32], node: int, path: Path) -> bool:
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
