"""Mutex groups: sets of atoms of which at most one is true."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.states import State, bits, truth_table, union
from courteous.system.arrays import Bools, Ints, Lists, marked


class Groups:
    """Some mutex groups, as lists of atoms and as sets."""

    def __init__(self, lists: Lists, sets: Iterable[int], atom_count: int) -> None:
        self.lists = lists
        self.sets = tuple(sets)
        self._atom_count = atom_count

    @classmethod
    def of(cls, sets: Iterable[int], atom_count: int) -> "Groups":
        sets = tuple(sets)
        return cls(Lists.of([list(bits(group)) for group in sets]), sets, atom_count)

    @cached_property
    def of_atom(self) -> Lists:
        """The numbers of each atom's groups."""
        return self.lists.transposed(self._atom_count)

    def rivals(self, atoms: int) -> int:
        """The atoms that cannot be true beside one of these."""
        own = (atom for atom in bits(atoms) if atom < self._atom_count)
        return union(self.sets[group] ^ 1 << atom for atom in own for group in self.of_atom.at(atom))

    def counts(self, state: State) -> Ints:
        """For each group, how many of its atoms are true."""
        return self.lists.counts(truth_table(state, self._atom_count)[self.lists.items])

    def changed_alone(self, actions: ActionTable) -> Bools:
        """For each group, whether some action changes it and no other atom, as a move does a robot's position."""
        effects = actions.possible_effects
        touched = effects._replace(items=effects.items >> 1).through(self.of_atom)
        pairs, counts = np.unique(touched.owners * len(self.sets) + touched.items, return_counts=True)
        rows, groups = np.divmod(pairs, max(1, len(self.sets)))
        return marked(len(self.sets), groups[counts == effects.lengths[rows]])

    def with_further(self, other: "Groups") -> "Groups":
        return Groups(Lists.stacked([self.lists, other.lists]), self.sets + other.sets, self._atom_count)

    def take(self, numbers: Ints) -> "Groups":
        return Groups(self.lists.take(numbers), map(self.sets.__getitem__, numbers.tolist()), self._atom_count)
