"""Array types, and ragged lists of numbers as two flat arrays (compressed sparse rows)."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


def zeros(size: int) -> Ints:
    return np.zeros(size, np.int64)


def concatenated(arrays: Iterable[Ints]) -> Ints:
    """Unlike numpy's, it takes no arrays too."""
    return np.concatenate([zeros(0), *arrays])


def distinct(values: Ints) -> Ints:
    """In rising order. Sorting is several times quicker than `np.unique`, which hashes."""
    values = np.sort(values)
    is_first = np.ones(len(values), np.bool_)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]


def marked(size: int, indices: Ints) -> Bools:
    """True at these indices."""
    marks = np.zeros(size, np.bool_)
    marks[indices] = True
    return marks


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`start, start + 1, ...` for each start and length, end to end."""
    offsets = np.cumsum(lengths) - lengths
    indices: Ints = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return indices


def _starts(lengths: Ints) -> Ints:
    starts = zeros(len(lengths) + 1)
    np.cumsum(lengths, out=starts[1:])
    return starts


class Lists(NamedTuple):
    """List `n` is `items[starts[n] : starts[n + 1]]`. Compiled loops read one with `kernels.listed`."""

    starts: Ints
    items: Ints

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Lists":
        starts = ints(accumulate(map(len, lists), initial=0))
        return cls(starts, ints(chain.from_iterable(lists)))

    @classmethod
    def empty(cls, size: int) -> "Lists":
        return cls(zeros(size + 1), zeros(0))

    @classmethod
    def grouped(cls, size: int, owners: Ints, items: Ints) -> "Lists":
        """Each item goes to the list that its owner names. Those of one list keep their order."""
        order = np.argsort(owners, kind="stable")
        return cls(_starts(np.bincount(owners, minlength=size)), items[order])

    @classmethod
    def sets(cls, size: int, owners: Ints, items: Ints) -> "Lists":
        """Like `grouped`, but each list is in rising order and has no repeats."""
        shift = int(items.max(initial=0)).bit_length()
        pairs = distinct(owners << shift | items)
        return cls(_starts(np.bincount(pairs >> shift, minlength=size)), pairs & (1 << shift) - 1)

    @classmethod
    def stacked(cls, parts: Sequence["Lists"]) -> "Lists":
        """The lists of the first part, then those of the second, and so on."""
        lengths = concatenated(part.lengths for part in parts)
        return cls(_starts(lengths), concatenated(part.items for part in parts))

    @property
    def size(self) -> int:
        """The number of lists."""
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """For each item, the number of its list."""
        return np.repeat(np.arange(self.size), self.lengths)

    def at(self, number: int) -> list[int]:
        items: list[int] = self.items[self.starts[number] : self.starts[number + 1]].tolist()
        return items

    def firsts(self, default: int) -> Ints:
        """Each list's first item, or the default for an empty one."""
        firsts = np.full(self.size, default)
        is_filled = self.lengths > 0
        firsts[is_filled] = self.items[self.starts[:-1][is_filled]]
        return firsts

    def take(self, numbers: Ints) -> "Lists":
        if not len(self.items):
            return Lists.empty(len(numbers))
        starts = self.starts[numbers]
        lengths = self.starts[numbers + 1] - starts
        return Lists(_starts(lengths), self.items[ranges(starts, lengths)])

    def where(self, is_kept: Bools) -> "Lists":
        """`is_kept` has a value for each item, as has the argument of the next two methods."""
        return Lists(_starts(is_kept.astype(np.int64))[self.starts], self.items[is_kept])

    def counts(self, is_counted: Bools) -> Ints:
        """For each list, how many of its items count."""
        before = _starts(is_counted.astype(np.int64))[self.starts]
        return before[1:] - before[:-1]

    def any(self, holds: Bools) -> Bools:
        """For each list, whether one of its items is marked."""
        return self.counts(holds) > 0

    def beside(self, other: "Lists") -> "Lists":
        """Each list followed by the other's list of the same number."""
        if not len(other.items):
            return self
        owners = np.concatenate([self.owners, other.owners])
        return Lists.grouped(self.size, owners, np.concatenate([self.items, other.items]))

    def through(self, other: "Lists") -> "Lists":
        """With each item replaced by the other's list of that number."""
        taken = other.take(self.items)
        return Lists(taken.starts[self.starts], taken.items)

    def transposed(self, size: int) -> "Lists":
        """For each of `size` items, the numbers of the lists that have it."""
        return Lists.grouped(size, self.items, self.owners)

    def among(self, other: "Lists") -> Bools:
        """For each item, whether the other's list of the same number has it."""
        shift = int(max(self.items.max(initial=0), other.items.max(initial=0))).bit_length()
        theirs = np.append(np.sort(other.owners << shift | other.items), np.iinfo(np.int64).max)
        ours = self.owners << shift | self.items
        is_among: Bools = theirs[theirs.searchsorted(ours)] == ours
        return is_among
