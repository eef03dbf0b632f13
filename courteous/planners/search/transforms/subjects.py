"""What each atom is about.

A thing is an object that robots handle. The subjects of an atom are the things that it names. One that names no thing
and no robot, and is in no mutex group without things, is about its arguments. Atoms with no subject, such as a robot's
hands and position, are the core.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.invariants.groups import Groups
from courteous.domains.grounding.states import atoms_at, atoms_where, bits, indices, union
from courteous.domains.pddl.atoms import Atom
from courteous.domains.scenarios.layout import Layout
from courteous.system.arrays import Bools, Lists, distinct, ints, marked, zeros
from courteous.system.memo import Memo

_FEW_ATOMS = 24  # for more, numpy is quicker


class Subjects:
    def __init__(self, layout: Layout) -> None:
        table = layout.grounding.atom_table
        groups = layout.mutexes.holding_in(layout.start)
        self.names = table.objects.names
        self.numbers = table.objects.numbers
        self.atom_count = len(table)
        self.everything = (1 << len(table)) - 1
        self.numeric = layout.grounding.numeric
        self.whereabouts = _whereabouts(layout, groups)
        """For each thing, the atoms that say where it is: its placements, and those that stand in for one."""

        arguments = Lists(np.arange(len(table) + 1) * table.arguments.shape[1], table.arguments.ravel())
        arguments = arguments.where(arguments.items >= 0)
        self.is_thing = self._marks(self.whereabouts)
        self.things_of_atom = arguments.where(self.is_thing[arguments.items])
        """Things and subjects are listed by their numbers among the objects."""
        placements = Lists.of([list(bits(self.whereabouts.get(name, 0))) for name in self.names])
        self.placed_by_atom = placements.transposed(len(table))
        """For each atom, the things among whose whereabouts it is."""
        names_thing = self.things_of_atom.lengths > 0
        names_robot = arguments.any(self._marks(layout.fleet.members)[arguments.items])
        thingless_groups = groups.lists.take(np.flatnonzero(~groups.lists.any(names_thing[groups.lists.items])))
        stands_alone = ~names_thing & ~names_robot & ~marked(len(table), thingless_groups.items)
        self.subjects_of_atom = arguments.where(self.is_thing[arguments.items] | stands_alone[arguments.owners])

        atoms_of = self.subjects_of_atom.transposed(len(self.names))
        self.about: defaultdict[str, int] = defaultdict(int)
        for number in np.flatnonzero(atoms_of.lengths).tolist():
            self.about[self.names[number]] = atoms_at(atoms_of.at(number))
        self.of_things = atoms_where(names_thing)
        self.is_core = self.subjects_of_atom.lengths == 0
        self.core = atoms_where(self.is_core)
        self._owned = self.everything ^ self.core
        self._shared = atoms_where(self.subjects_of_atom.lengths > 1)
        self._of = Memo(self._find_subjects, 2**10)  # a decision asks about the same few changes again and again

    def of(self, atoms: int) -> frozenset[str]:
        return self._of(atoms & self._owned)

    def things(self, atoms: int) -> frozenset[str]:
        return self._of(atoms & self.of_things)

    def scope(self, subjects: Collection[str]) -> int:
        """The atoms that have no other subjects, the core among them."""
        own = union(self.about[name] for name in subjects)
        others = self.of(own & self._shared).difference(subjects)
        return self.core | own & ~union(self.about[name] for name in others)

    def _find_subjects(self, atoms: int) -> frozenset[str]:
        if atoms.bit_count() > _FEW_ATOMS:
            numbers = distinct(self.subjects_of_atom.take(indices(atoms)).items).tolist()
        else:
            numbers = [number for atom in bits(atoms) for number in self.subjects_of_atom.at(atom)]
        return frozenset(map(self.names.__getitem__, numbers))

    def _marks(self, names: Collection[str]) -> Bools:
        return marked(len(self.names), ints(self.numbers[name] for name in names if name in self.numbers))


def _whereabouts(layout: Layout, groups: Groups) -> dict[str, int]:
    """With no `placement`, a thing is an object with a mutex group of its own, in which no action merely moves it.

    Where the scenario names no object as a robot, those that actions merely move are taken for robots.
    """
    found = dict(layout.places)
    owners = [_owners(layout.grounding.atoms, groups.lists.at(number)) for number in range(len(groups.sets))]
    if layout.places:
        for group, names in zip(groups.sets, owners, strict=True):
            for name in names:
                if group & layout.places.get(name, 0):
                    found[name] |= group
        return dict(sorted(found.items()))

    is_position = groups.changed_alone(_of_one_predicate(layout.grounding))
    listed = layout.fleet.members.intersection(layout.problem.vocabulary.objects)
    robots = listed or {name for names in compress(owners, is_position) for name in names}
    for group, names in compress(zip(groups.sets, owners, strict=True), ~is_position):
        if names.isdisjoint(robots):
            for name in names:
                found[name] = found.get(name, 0) | group
    return dict(sorted(found.items()))


def _of_one_predicate(grounding: Grounding) -> ActionTable:
    """The actions that change atoms of one predicate only, as a move does. To pick a thing up changes two."""
    predicates = zeros(len(grounding.atoms))
    for number, atoms in enumerate(grounding.atom_table.ranges.values()):
        predicates[atoms.start : atoms.stop] = number
    effects = grounding.actions.possible_effects
    changed = Lists.sets(effects.size, effects.owners, predicates[effects.items >> 1])
    return grounding.actions.where(changed.lengths == 1)


def _owners(atoms: Sequence[Atom], group: Sequence[int]) -> set[str]:
    """The objects that all of a group's atoms name."""
    first, *others = map(atoms.__getitem__, group)
    return {name for name in first[1:] if all(name in atom[1:] for atom in others)}
