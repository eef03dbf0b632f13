"""Which mutex groups hold in a state, and which atoms they set against each other."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import State, atoms_at, bits, truth_table, union
from courteous.system.arrays import Bools, Ints, Lists, marked
from courteous.system.memo import Memo

Regime = tuple[tuple[bool, bool], ...]
"""For each family of groups, whether each has at most one true atom, and whether each has exactly one."""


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


class Mutexes:
    """Actions keep a group, but a scenario's effects and observations need not, so each use names a state's regime.

    Groups over the same predicates stand or fall together, which keeps like things interchangeable.
    """

    def __init__(self, grounding: Grounding) -> None:
        lists = grounding.find_mutex_groups()
        members = [lists.at(number) for number in range(lists.size)]
        self.all = Groups(lists, map(atoms_at, members), len(grounding.atoms))

        families = defaultdict(list)
        for number, own in enumerate(members):
            atoms = [grounding.atoms[atom] for atom in own]
            shared = frozenset(place for place, names in enumerate(zip(*atoms, strict=False)) if len(set(names)) == 1)
            families[frozenset(atom[0] for atom in atoms), shared].append(number)
        self._families = Lists.of(list(families.values()))
        self.regime = Memo(self._find_regime, 256)  # asked for by each search of a state
        self._groups = Memo(self._find_groups, 16)

    def groups(self, regime: Regime, full: bool = False) -> Groups:
        """Those with at most one true atom or, if `full`, exactly one."""
        return self._groups(regime, full)

    def holding_in(self, state: State) -> Groups:
        """Those with at most one true atom."""
        return self.groups(self.regime(state))

    def _find_regime(self, state: State) -> Regime:
        counts = self.all.counts(state)[self._families.items]
        at_most_one = ~self._families.any(counts > 1)
        exactly_one = ~self._families.any(counts != 1)
        return tuple(zip(at_most_one.tolist(), exactly_one.tolist(), strict=True))

    def _find_groups(self, regime: Regime, full: bool) -> Groups:
        holding = np.flatnonzero([holds[full] for holds in regime])
        return self.all.take(self._families.take(holding).items)
