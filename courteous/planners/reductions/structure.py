"""How a ground world falls into parts.

The subjects of an atom are the objects that it is about: the things that it names or, failing those and
a robot, its arguments. Atoms with no subject, such as a robot's hands and position, are the core.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from courteous.domains.ground.states import Action, Condition, bits, union
from courteous.domains.pddl.model import Atom
from courteous.planners.reductions.travel import Positions, Travel


class Trip(NamedTuple):
    """An action with its travel folded in, so that the sets of atoms leave positions out."""

    precondition: Condition
    add: int
    delete: int
    needs: Positions
    ends: Positions

    def within(self, atoms: int) -> "Trip":
        return Trip(self.precondition.within(atoms), self.add & atoms, self.delete & atoms, self.needs, self.ends)


class Structure:
    def __init__(
        self,
        atoms: Sequence[Atom],
        actions: Sequence[Action],
        groups: Sequence[int],
        full_groups: Collection[int],
        things: Collection[str],
        robots: Collection[str],
    ) -> None:
        """At most one atom of each of `groups` is true, and exactly one of each of `full_groups`."""
        self.everything = (1 << len(atoms)) - 1
        self._subjects = [tuple(name for name in atom[1:] if name in things) for atom in atoms]
        thingless = union(1 << index for index, subjects in enumerate(self._subjects) if not subjects)
        core_groups = [group for group in groups if not group & ~thingless]
        grouped = union(core_groups)
        for index in bits(thingless & ~grouped):
            if not any(name in robots for name in atoms[index][1:]):
                self._subjects[index] = atoms[index][1:]
        self.about: defaultdict[str, int] = defaultdict(int)
        for index, subjects in enumerate(self._subjects):
            for subject in subjects:
                self.about[subject] |= 1 << index
        self.core = self.everything & ~union(self.about.values())

        self.travel = Travel(actions, (group for group in core_groups if group in full_groups), self.core)
        self.variables = self._variables(groups, core_groups)
        """Disjoint mutex groups: those of one subject each, then those of the core."""
        self.grouped = union(self.variables)
        self._excluded: defaultdict[int, int] = defaultdict(int)
        for group in groups:
            for atom in bits(group):
                self._excluded[atom] |= group & ~(1 << atom) & self.grouped

        self.actions = tuple(a for a in self.travel.actions if self._is_possible(a.precondition))
        self.steps = tuple(self._step(action) for action in self.actions)
        conditions = [action.precondition for action in actions]
        self.needed = Condition(union(c.true for c in conditions), union(c.false for c in conditions))
        """The atoms that some action needs true, and those that some action needs false."""
        self.held = union(group for group in groups if group & self.core) & ~self.core
        """The atoms, such as `holds`, that tie a subject to the core."""
        self.owners = tuple(self._owner(action) for action in self.actions)
        """For each action, the one subject that is charged for it in lower bounds, or None."""

        self._by_predicate: defaultdict[str, int] = defaultdict(int)
        for index, (predicate, *_) in enumerate(atoms):
            self._by_predicate[predicate] |= 1 << index
        self._causes = {(self._kin(action.writes), self._kin(action.precondition.atoms)) for action in actions}

    def relevant(self, goal: int) -> int:
        """The atoms of a goal, and those on which they can depend, judged predicate by predicate."""
        found, before = self._kin(goal | self.travel.atoms), None
        while found != before:
            before = found
            found |= union(read for written, read in self._causes if written & found)
        return found & self.needed.atoms | goal | self.travel.atoms

    def subjects(self, atoms: int) -> frozenset[str]:
        return frozenset(subject for index in bits(atoms & ~self.core) for subject in self._subjects[index])

    def scope(self, subjects: Collection[str]) -> int:
        """The atoms that have no other subjects, the core among them."""
        return self.everything & ~union(atoms for name, atoms in self.about.items() if name not in subjects)

    def strengthened(self, condition: Condition) -> Condition:
        """With the atoms that mutexes then rule out.

        These survive when the condition's own atoms are left out of view: a robot that puts down something
        unseen is still known not to hold anything that is seen.
        """
        excluded = union(self._excluded.get(atom, 0) for atom in bits(condition.true))
        return Condition(condition.true, condition.false | excluded)

    def _kin(self, atoms: int) -> int:
        return union(kin for kin in self._by_predicate.values() if kin & atoms)

    def _is_possible(self, condition: Condition) -> bool:
        return not condition.true & self.strengthened(condition).false

    def _step(self, action: Action) -> Trip:
        step = Trip(self.strengthened(action.precondition), action.add, action.delete, *self.travel.stops(action))
        return step.within(self.everything & ~self.travel.atoms)

    def _variables(self, groups: Sequence[int], core_groups: Sequence[int]) -> list[int]:
        own = [group for group in groups if any(not group & ~self.about[s] for s in self.subjects(group & -group))]
        variables, taken = [], self.travel.atoms
        for group in [*sorted(own, key=int.bit_count, reverse=True), *core_groups]:
            if (group & ~taken).bit_count() > 1:
                variables.append(group & ~taken)
                taken |= group
        return variables

    def _owner(self, action: Action) -> str | None:
        """What is being carried, if anything: the trip to this action is made for its sake."""
        changed = self.subjects(action.writes)
        return min(changed & self.subjects(action.precondition.true & self.held) or changed, default=None)
