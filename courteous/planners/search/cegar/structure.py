"""How a STRIPS task falls into parts: its variables, its trips, and the subject that each trip is made for."""

import numpy as np

from courteous.domains.grounding.actions import facts_as_sets
from courteous.domains.grounding.atoms import AtomTable
from courteous.domains.grounding.invariants.groups import Groups
from courteous.domains.grounding.states import Condition, truth_table, union
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.travel import NOWHERE, Travel
from courteous.system.arrays import Bools, Ints, Lists
from courteous.system.memo import Memo

NOBODY = -1


class Structure:
    """No cost bears on it."""

    def __init__(self, atoms: AtomTable, subjects: Subjects, travel: Travel, groups: Groups) -> None:
        """At most one atom of each of `groups` is true."""
        self.subjects = subjects
        self.travel = travel
        self.groups = groups
        self.core = subjects.core
        self.variables = self._variables()
        """Disjoint mutex groups: those of one subject each, then those of the core."""
        self.grouped = union(self.variables)
        self.held = union(group for group in groups.sets if group & self.core) & ~self.core
        """The atoms, such as `holds`, that tie a subject to the core."""

        self.precondition = travel.precondition.take(travel.trips)
        self.effect = travel.effect.take(travel.trips)
        self.needs = self._by_traveller(travel.needs.items)
        self.ends = self._by_traveller(travel.ends)
        """By trip and traveller, a position or NOWHERE."""
        self.moves_a_traveller: Bools = (self.needs != self.ends).any(axis=1)
        self.owners = self._owners()
        """For each trip, the one subject that is charged for it in lower bounds, or NOBODY."""

        used = travel.actions.take(np.union1d(travel.trips, travel.moves))
        self.needed = facts_as_sets(used.precondition.items)
        """The atoms that some action needs true, and those that some action needs false."""
        self._predicates = [atoms.of_predicates([name]) for name in atoms.ranges]
        self._depends = _dependencies(atoms, used.effect, used.precondition)
        self._relevant = Memo(self._find_relevant, 64)

    def relevant(self, goal: int) -> int:
        """The atoms of a goal, and those on which they can depend, judged predicate by predicate."""
        atoms = goal | self.travel.atoms
        return self._relevant(tuple([bool(atoms & own) for own in self._predicates])) | atoms

    def strengthened(self, condition: Condition) -> Condition:
        """With the atoms that mutexes then rule out.

        These survive when the condition's own atoms are left out of view: a robot that puts down something
        unseen is still known not to hold anything that is seen.
        """
        return Condition(condition.true, condition.false | self.groups.rivals(condition.true) & self.grouped)

    def _find_relevant(self, named: tuple[bool, ...]) -> int:
        is_relevant = np.array(named, np.bool_)
        while (more := self._depends[is_relevant].any(axis=0) & ~is_relevant).any():
            is_relevant |= more
        return union(self._predicates[number] for number in np.flatnonzero(is_relevant)) & self.needed.atoms

    def _variables(self) -> list[int]:
        subjects = self.subjects
        own = [
            group
            for group in self.groups.sets
            if any(group & subjects.about[name] == group for name in subjects.of(1 << group.bit_length() - 1))
        ]
        of_core = [group for group in self.groups.sets if group & self.core == group]
        variables = []
        taken = self.travel.atoms
        for group in [*sorted(own, key=int.bit_count, reverse=True), *of_core]:
            variable = group ^ group & taken
            if variable.bit_count() > 1:
                variables.append(variable)
                taken |= group
        return variables

    def _by_traveller(self, positions: Ints) -> Ints:
        travel = self.travel
        table = np.full((len(travel.actions), len(travel.travellers)), NOWHERE)
        table[travel.needs.owners, travel.traveller[positions]] = positions
        return table[travel.trips]

    def _owners(self) -> Ints:
        """What is being carried, if anything: the travel to this action is for its sake."""
        subjects_of = self.subjects.subjects_of_atom
        changed = self.effect._replace(items=self.effect.items >> 1).through(subjects_of)
        changed = Lists.sets(changed.size, changed.owners, changed.items)
        facts = self.precondition.items
        held = self.precondition.where((facts & 1 == 1) & truth_table(self.held, self.subjects.atom_count)[facts >> 1])
        carried = changed.where(changed.among(held._replace(items=held.items >> 1).through(subjects_of)))
        return np.where(carried.lengths > 0, carried.firsts(NOBODY), changed.firsts(NOBODY))


def _dependencies(atoms: AtomTable, effect: Lists, precondition: Lists) -> Bools:
    """By two predicates, whether some action changes the first and needs the second."""
    count = len(atoms.ranges)
    predicate_of = np.searchsorted([own.start for own in atoms.ranges.values()], np.arange(len(atoms)), "right") - 1
    written = Lists.sets(effect.size, effect.owners, predicate_of[effect.items >> 1])
    read = precondition._replace(items=predicate_of[precondition.items >> 1]).take(written.owners)
    depends = np.zeros((count, count), np.bool_)
    depends[written.items[read.owners], read.items] = True
    return depends
