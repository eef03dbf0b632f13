"""What compiled loops share: how they are compiled, a clock, a heap and a hash table, all on plain arrays."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba import njit, types
from numba.core import event
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from courteous.system.arrays import Floats, Ints, Lists
from courteous.system.kernel_cache import KernelCache
from courteous.system.loading import free_of_limits
from courteous.system.lowering import KernelCompiler, SubroutineCompiler

Slots = NDArray[np.int32]
_Function = TypeVar("_Function", bound=Callable[..., object])

_LEAN = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_MONOTONIC = time.CLOCK_MONOTONIC
_clock_gettime = types.ExternalFunction("clock_gettime", types.intc(types.intc, types.CPointer(types.int64)))


def compiled(function: _Function, **options: object) -> _Function:
    """Compiled on first use, and kept on disk where there is a folder that may be written."""
    dispatcher: Any = njit(function, **options)
    dispatcher._cache = KernelCache(dispatcher.py_func, allocates=options.get("_nrt", True) is True)
    result: _Function = dispatcher
    return result


def kernel(function: _Function) -> _Function:
    """Only Python may call it. It cannot allocate, which spares it counting references to its arrays."""
    return compiled(function, pipeline_class=KernelCompiler, **_LEAN)


def subroutine(function: _Function) -> _Function:
    """A part of a kernel, which Python may not call."""
    return _part(function, forceinline=False)


def inlined(function: _Function) -> _Function:
    """A subroutine that does less work than it would take to pass its arrays."""
    return _part(function, forceinline=True)


def slicing(function: _Function) -> _Function:
    """A subroutine that returns part of an array. Without an allocator it can only be written into its callers."""
    return _part(function, inline="always")


def _part(function: _Function, **options: object) -> _Function:
    result: _Function = njit(function, pipeline_class=SubroutineCompiler, no_cpython_wrapper=True, **_LEAN, **options)
    return result


class _CompilerClock(event.Listener):  # type: ignore[misc]
    """Compiling happens once after installing, and should not cost that run its plan."""

    def on_start(self, _: object) -> None:
        free_of_limits.start()

    def on_end(self, _: object) -> None:
        free_of_limits.stop()


event.register("numba:compiler_lock", _CompilerClock())


@slicing
def listed(lists: Lists, number: int) -> Ints:
    return lists.items[lists.starts[number] : lists.starts[number + 1]]


@inlined
def lowest_bit(word: int) -> int:
    """The place of the lowest bit that is set. `word & (word - 1)` clears it."""
    place: int = trailing_zeros(word)
    return place


@inlined
def copy(source: Ints, target: Ints) -> None:
    """numba's own assignment to a slice may allocate."""
    for place in range(len(source)):
        target[place] = source[place]


class Heap(NamedTuple):
    """A binary heap with the least key first. Its user keeps the size."""

    keys: Floats
    items: Ints

    @classmethod
    def of(cls, capacity: int) -> "Heap":
        return cls(np.empty(capacity), np.empty(capacity, np.int64))


@inlined
def push(heap: Heap, size: int, key: float, item: int) -> int:
    """Returns the new size."""
    keys, items = heap
    hole = size
    while hole and keys[(hole - 1) >> 1] > key:
        parent = (hole - 1) >> 1
        keys[hole] = keys[parent]
        items[hole] = items[parent]
        hole = parent
    keys[hole] = key
    items[hole] = item
    return size + 1


@inlined
def pop(heap: Heap, size: int) -> int:
    """Drops the first entry. Returns the new size."""
    keys, items = heap
    size -= 1
    hole = 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= keys[size]:
            break
        keys[hole] = keys[child]
        items[hole] = items[child]
        hole = child
    keys[hole] = keys[size]
    items[hole] = items[size]
    return size


@inlined
def mix(code: int) -> int:
    """Spreads a number over 64 bits, so that sums of mixed numbers make good hashes."""
    code = (code ^ code >> 32 & 0xFFFFFFFF) * 0x2545F4914F6CDD1D + 0x632BE59BD9B4E019
    code = (code ^ code >> 29 & 0x7FFFFFFFF) * 0x2545F4914F6CDD1D
    return code ^ code >> 32 & 0xFFFFFFFF


def mixed(codes: Ints) -> Ints:
    """`mix` for an array."""
    result: Ints = mix.py_func(codes)  # type: ignore[attr-defined]
    return result


class RowSet(NamedTuple):
    """Rows of words, laid end to end, with an open-addressing hash table of their numbers.

    Two rows are the same if they agree in their first `key_width` words. Its user keeps the number of rows, and the
    number of slots in use, which `rehash` gives.
    """

    words: Ints
    width: int
    key_width: int
    slots: Slots


@slicing
def row_at(rows: RowSet, number: int) -> Ints:
    return rows.words[number * rows.width : (number + 1) * rows.width]


@inlined
def slot_of(rows: RowSet, number: int, size: int) -> int:
    """Where the first `size` slots hold a row that is the same as this one, or else would."""
    words, width, key_width, slots = rows
    code = 0
    for column in range(key_width):
        code = (code ^ words[number * width + column]) * 0x2545F4914F6CDD1D
        code ^= code >> 29 & 0x7FFFFFFFF
    slot = (code * 0x2545F4914F6CDD1D >> 32) & (size - 1)
    while slots[slot] >= 0:
        column = 0
        while column < key_width and words[slots[slot] * width + column] == words[number * width + column]:
            column += 1
        if column == key_width:
            break
        slot = (slot + 1) & (size - 1)
    return slot


@subroutine
def rehash(rows: RowSet, count: int) -> int:
    """Hashes the first `count` rows afresh. Returns a number of slots that leaves room for four times as many."""
    size = 64
    while size < 8 * count and size < len(rows.slots):
        size *= 2
    for slot in range(size):
        rows.slots[slot] = -1
    for number in range(count):
        rows.slots[slot_of(rows, number, size)] = number
    return size


@inlined
def is_late(deadline: float, scratch: Ints) -> bool:
    """Whether `now` has passed `deadline`. It overwrites two numbers of `scratch`."""
    _clock_gettime(_MONOTONIC, scratch.ctypes)
    return bool(scratch[0] + 1e-9 * scratch[1] > deadline)
