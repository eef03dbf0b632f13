"""What each atom is about.

The subjects of an atom are the things that it names. One that names no thing and no robot, and is in no mutex group
without things, is about its arguments. Atoms with no subject, such as a robot's hands and position, are the core.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from courteous.domains.grounding.states import bits, union
from courteous.domains.scenarios.layout import Layout
from courteous.system.memo import Memo


class Subjects:
    def __init__(self, layout: Layout) -> None:
        atoms, groups = layout.grounding.atoms, layout.mutexes.groups(layout.mutexes.regime(layout.start))
        self.numeric, self.registers = layout.grounding.numeric, layout.grounding.registers
        self.everything = (1 << len(atoms)) - 1
        self.whereabouts = _whereabouts(layout, groups)
        """For each thing, the atoms that say where it is: its placements, and those that stand in for one."""

        self._of_atom = [tuple(name for name in atom[1:] if name in self.whereabouts) for atom in atoms]
        self.of_things = union(1 << index for index, names in enumerate(self._of_atom) if names)
        grouped = union(group for group in groups if not group & self.of_things)
        for index in bits(self.everything & ~self.of_things & ~grouped):
            if not any(name in layout.bodies for name in atoms[index][1:]):
                self._of_atom[index] = atoms[index][1:]
        self.about: defaultdict[str, int] = defaultdict(int)
        for index, names in enumerate(self._of_atom):
            for name in names:
                self.about[name] |= 1 << index
        self.core = self.everything & ~union(self.about.values())
        self._owned = self.everything & ~self.core
        # Each view asks about the same few atoms of thousands of actions.
        self._of = Memo(self._find_subjects, 2**14)

    def of(self, atoms: int) -> frozenset[str]:
        return self._of(atoms & self._owned)

    def things(self, atoms: int) -> frozenset[str]:
        return self.of(atoms & self.of_things)

    def scope(self, subjects: Collection[str]) -> int:
        """The atoms that have no other subjects, the core among them."""
        return self.everything & ~union(atoms for name, atoms in self.about.items() if name not in subjects)

    def _find_subjects(self, atoms: int) -> frozenset[str]:
        return frozenset(name for index in bits(atoms) for name in self._of_atom[index])


def _whereabouts(layout: Layout, groups: Sequence[int]) -> dict[str, int]:
    """With no `placement`, a thing is an object with a mutex group of its own, in which no action merely moves it."""
    grounding, found = layout.grounding, dict(layout.places)
    for group in (group for group in groups if group & ~grounding.numeric):
        owners = set.intersection(*(set(atom[1:]) for atom in grounding.atoms_in(group)))
        if layout.places:
            owners = {name for name in owners if group & layout.places.get(name, 0)}
        elif owners & layout.bodies or any(a.add and not a.writes & ~group for a in grounding.actions):
            continue
        found |= {name: found.get(name, 0) | group for name in owners}
    return dict(sorted(found.items()))
