"""The numbering of a problem's ground atoms."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from courteous.domains.grounding.numeric import WIDTH
from courteous.domains.grounding.relations import Bindings, Objects, Relation
from courteous.domains.grounding.states import union
from courteous.domains.pddl.atoms import Atom
from courteous.system.arrays import Ints


class AtomTable:
    """First come stand-ins for the bits of the numeric fluents, each about its fluent's objects.

    The atoms follow in sorted order, those with few arguments first, which keeps most sets of atoms small numbers.
    """

    def __init__(self, objects: Objects, relations: Mapping[str, Relation], fluents: Sequence[Atom]) -> None:
        self.objects = objects
        self._relations = relations
        self.atoms: list[Atom] = [(f"={name} bit{bit}", *rest) for name, *rest in fluents for bit in range(WIDTH)]
        self.ranges = {}
        """The indices of each predicate's atoms."""
        for predicate in sorted(relations, key=lambda name: (relations[name].rows.shape[1], name)):
            first = len(self.atoms)
            self.atoms += objects.atoms(predicate, relations[predicate].rows)
            self.ranges[predicate] = range(first, len(self.atoms))
        self.index = {atom: position for position, atom in enumerate(self.atoms)}

        arity = max(map(len, self.atoms), default=1) - 1
        self.arguments = np.full((len(self.atoms), arity), -1)
        """For each atom, the numbers of its objects, and then -1."""
        for fluent, term in enumerate(fluents):
            self.arguments[WIDTH * fluent : WIDTH * (fluent + 1), : len(term) - 1] = objects.rows([term])
        for predicate, own in self.ranges.items():
            rows = relations[predicate].rows
            self.arguments[own.start : own.stop, : rows.shape[1]] = rows

    def __len__(self) -> int:
        return len(self.atoms)

    def find(self, atom: Atom, bindings: Bindings) -> Ints:
        """For each binding, the index of this atom, or -1 if it can never be true."""
        if atom[0] not in self._relations:
            return np.full(bindings.size, -1)
        places = self._relations[atom[0]].find(bindings.rows(atom[1:]))
        return np.where(places < 0, -1, places + self.ranges[atom[0]].start)

    def of_predicates(self, predicates: Collection[str]) -> int:
        """The set of their atoms."""
        return union((1 << len(own)) - 1 << own.start for name, own in self.ranges.items() if name in predicates)

    def blocks(self) -> Iterator[tuple[str, Ints, Ints]]:
        """Each predicate, with the indices and the arguments of its atoms."""
        for predicate, own in self.ranges.items():
            yield predicate, np.arange(own.start, own.stop), self._relations[predicate].rows
