"""What compiled loops share: how they are compiled, a clock, a heap and a hash table, all on plain arrays."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple, TypeVar

import numpy as np
from numba import njit, types
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
_Function = TypeVar("_Function", bound=Callable[..., object])

_MONOTONIC = time.CLOCK_MONOTONIC
_clock_gettime = types.ExternalFunction("clock_gettime", types.intc(types.intc, types.CPointer(types.int64)))


def compiled(function: _Function, **options: bool) -> _Function:
    """Compiled on first use, and kept on disk where there is a folder that may be written."""
    try:
        result: _Function = njit(function, cache=True, **options)
    except RuntimeError:
        result = njit(function, **options)
    return result


def kernel(function: _Function) -> _Function:
    """It cannot allocate. That spares it counting references to its arrays, which would cost more than its work."""
    return compiled(function, _nrt=False, no_cfunc_wrapper=True)


class Lists(NamedTuple):
    """List `n` is `items[starts[n] : starts[n + 1]]`."""

    starts: Ints
    items: Ints

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Lists":
        return cls(ints(accumulate(map(len, lists), initial=0)), ints(chain.from_iterable(lists)))


@njit(inline="always")  # type: ignore[untyped-decorator]
def listed(lists: Lists, number: int) -> Ints:
    return lists.items[lists.starts[number] : lists.starts[number + 1]]


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


class Heap(NamedTuple):
    """Its user keeps the size."""

    keys: Floats
    items: Ints

    @classmethod
    def of(cls, capacity: int) -> "Heap":
        return cls(np.empty(capacity), np.empty(capacity, np.int64))


@kernel
def push(heap: Heap, size: int, key: float, item: int) -> int:
    """Returns the new size."""
    keys, items = heap
    hole = size
    while hole and keys[(hole - 1) >> 1] > key:
        parent = (hole - 1) >> 1
        keys[hole], items[hole], hole = keys[parent], items[parent], parent
    keys[hole], items[hole] = key, item
    return size + 1


@kernel
def pop(heap: Heap, size: int) -> int:
    """Drops the least entry, which is the first. Returns the new size."""
    keys, items = heap
    size -= 1
    hole, child = 0, 1
    while child < size:
        child += child + 1 < size and keys[child + 1] < keys[child]
        if keys[child] >= keys[size]:
            break
        keys[hole], items[hole], hole, child = keys[child], items[child], child, 2 * child + 1
    keys[hole], items[hole] = keys[size], items[size]
    return size


@kernel
def mix(code: int) -> int:
    """Spreads a number over 64 bits, so that sums of mixed numbers make good hashes."""
    code = (code ^ code >> 32 & 0xFFFFFFFF) * 0x2545F4914F6CDD1D + 0x632BE59BD9B4E019
    code = (code ^ code >> 29 & 0x7FFFFFFFF) * 0x2545F4914F6CDD1D
    return code ^ code >> 32 & 0xFFFFFFFF


@kernel
def slot_of(rows: Ints, row: int, width: int, slots: NDArray[np.int32], size: int) -> int:
    """Where the first `size` slots hold a row that equals this one in its first `width` columns, or else would."""
    code = 0
    for column in range(width):
        code = (code ^ rows[row, column]) * 0x2545F4914F6CDD1D
        code ^= code >> 29
    slot = (code * 0x2545F4914F6CDD1D >> 32) & (size - 1)
    while slots[slot] >= 0:
        column = 0
        while column < width and rows[slots[slot], column] == rows[row, column]:
            column += 1
        if column == width:
            break
        slot = (slot + 1) & (size - 1)
    return slot


@kernel
def index_rows(rows: Ints, count: int, width: int, slots: NDArray[np.int32]) -> int:
    """Hashes the first `count` rows afresh. Returns a size that leaves room for four times as many."""
    size = 256
    while size < 8 * count and size < len(slots):
        size *= 2
    for slot in range(size):
        slots[slot] = -1
    for row in range(count):
        slots[slot_of(rows, row, width, slots, size)] = row
    return size


@kernel
def is_late(deadline: float, scratch: Ints) -> bool:
    """Whether `now` has passed `deadline`. It overwrites two numbers of `scratch`."""
    _clock_gettime(_MONOTONIC, scratch.ctypes)
    return bool(scratch[0] + 1e-9 * scratch[1] > deadline)
