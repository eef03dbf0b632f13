"""The relational algebra that grounding needs: tables of objects' numbers, and joins on their variables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.model import Vocabulary
from courteous.system.arrays import Bools, Ints, ranges, zeros

MAX_GROUND_SIZE = 2_000_000
"""Of actions and atoms together. A site of that size takes about 2 GB."""

_MAX_JOINED = 2 * MAX_GROUND_SIZE  # a join on the way may have more rows than the result


class TooLargeError(Exception):
    """Raised before the rows are made, so that a refusal comes at once."""


class Objects:
    """Numbered in the order of their names, so that sorted rows are sorted atoms."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.names = sorted(vocabulary.objects)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self._types = [vocabulary.objects[name] for name in self.names]
        self._members: dict[frozenset[str], Bools] = {}

    def members(self, types: frozenset[str]) -> Bools:
        """For each object, whether it has one of these types."""
        if types not in self._members:
            self._members[types] = np.array([not types.isdisjoint(has) for has in self._types], np.bool_)
        return self._members[types]

    def rows(self, atoms: Sequence[Atom]) -> Ints:
        """The arguments of some atoms of one predicate."""
        numbers = [self.numbers[name] for atom in atoms for name in atom[1:]]
        return np.array(numbers, np.int64).reshape(len(atoms), len(atoms[0]) - 1)

    def atoms(self, predicate: str, rows: Ints) -> list[Atom]:
        """The inverse of `rows`."""
        columns = ([self.names[number] for number in column] for column in rows.T.tolist())
        return list(zip([predicate] * len(rows), *columns, strict=True))

    def keys(self, rows: Ints) -> NDArray[Any]:
        """One value for each row, in the same order as the rows."""
        width = max(1, len(self.names)).bit_length()
        if width * rows.shape[1] > 62:
            return np.ascontiguousarray(rows, ">i4").view(f"S{4 * rows.shape[1]}").ravel()
        keys = zeros(len(rows))
        for column in rows.T:
            keys <<= width
            keys |= column
        return keys


class Relation:
    """A set of rows, in rising order."""

    def __init__(self, objects: Objects, rows: Ints) -> None:
        self._objects = objects
        self._keys, self.origins = np.unique(objects.keys(rows), return_index=True)
        """`origins` has each row's place among those that were given."""
        self.rows: Ints = rows[self.origins]

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, rows: Ints) -> Ints:
        """The place of each row, or -1."""
        if not len(self):
            return np.full(len(rows), -1)
        keys = self._objects.keys(rows)
        places = np.minimum(self._keys.searchsorted(keys), len(self) - 1)
        return np.where(self._keys[places] == keys, places, -1)


class Bindings(NamedTuple):
    """A table with a column for each variable."""

    objects: Objects
    size: int
    columns: Mapping[str, Ints]

    @classmethod
    def unit(cls, objects: Objects) -> "Bindings":
        """The one binding of no variables."""
        return cls(objects, 1, {})

    def column(self, term: str) -> Ints:
        """Of a variable, or of an object's name."""
        return self.columns[term] if term in self.columns else np.full(self.size, self.objects.numbers[term])

    def rows(self, terms: Sequence[str]) -> Ints:
        rows = np.empty((len(terms), self.size), np.int64)
        for place, term in enumerate(terms):
            rows[place] = self.column(term)
        return rows.T

    def take(self, numbers: Ints) -> "Bindings":
        return Bindings(self.objects, len(numbers), {name: own[numbers] for name, own in self.columns.items()})

    def where(self, is_kept: Bools) -> "Bindings":
        return self if is_kept.all() else self.take(np.flatnonzero(is_kept))

    def distinct(self, terms: Iterable[str]) -> tuple["Bindings", Ints]:
        """One binding for each combination of the variables among these terms, and which of those each binding has."""
        variables = [term for term in dict.fromkeys(terms) if term in self.columns]
        if not variables:
            return Bindings(self.objects, min(1, self.size), {}), zeros(self.size)
        _, first, inverse = np.unique(self.objects.keys(self.rows(variables)), return_index=True, return_inverse=True)
        return Bindings(self.objects, len(first), {name: self.columns[name][first] for name in variables}), inverse

    def joined(self, other: "Bindings") -> "Bindings":
        """Each pair of bindings that agree on the variables that both have."""
        if not self.columns and self.size == 1:
            return other
        shared = [name for name in other.columns if name in self.columns]
        own_keys = self.objects.keys(self.rows(shared))
        other_keys = self.objects.keys(other.rows(shared))
        order = np.argsort(other_keys, kind="stable")
        other_keys = other_keys[order]
        firsts = other_keys.searchsorted(own_keys, "left")
        counts = other_keys.searchsorted(own_keys, "right") - firsts
        if counts.sum() > _MAX_JOINED:
            raise TooLargeError
        left = self.take(np.repeat(np.arange(self.size), counts))
        partners = order[ranges(firsts, counts)]
        added = {name: own[partners] for name, own in other.columns.items() if name not in self.columns}
        return Bindings(self.objects, left.size, {**left.columns, **added})
