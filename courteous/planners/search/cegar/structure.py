"""How a plain task falls into parts: its variables, its trips, and the subject that each trip is made for."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from courteous.domains.grounding.mutexes import rivals
from courteous.domains.grounding.states import Action, Condition, bits, union
from courteous.domains.pddl.atoms import Atom
from courteous.planners.search.external.relevance import relevant
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.travel import Positions, Travel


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
    def __init__(self, atoms: Sequence[Atom], subjects: Subjects, travel: Travel, groups: Sequence[int]) -> None:
        """At most one atom of each of `groups` is true."""
        self.subjects, self.travel, self.core = subjects, travel, subjects.core
        self.variables = self._variables(groups)
        """Disjoint mutex groups: those of one subject each, then those of the core."""
        self.grouped = union(self.variables)
        self._rivals = rivals(groups)

        trips = map(self._trip, travel.actions, travel.stops)
        possible = [(action, trip) for action, trip in zip(travel.actions, trips, strict=True) if trip]
        self.actions, self.trips = tuple(action for action, _ in possible), tuple(trip for _, trip in possible)
        actions = (*travel.actions, *travel.moves)
        self.needed = Condition(*(union(action.precondition[side] for action in actions) for side in (0, 1)))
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
        found = relevant(self._kin(goal | self.travel.atoms), self._causes)
        return found & self.needed.atoms | goal | self.travel.atoms

    def strengthened(self, condition: Condition) -> Condition:
        """With the atoms that mutexes then rule out.

        These survive when the condition's own atoms are left out of view: a robot that puts down something
        unseen is still known not to hold anything that is seen.
        """
        excluded = union(self._rivals.get(atom, 0) for atom in bits(condition.true)) & self.grouped
        return Condition(condition.true, condition.false | excluded)

    def _kin(self, atoms: int) -> int:
        return union([kin for kin in self._by_predicate.values() if kin & atoms])

    def _trip(self, action: Action, stops: tuple[Positions, Positions]) -> Trip | None:
        """None if mutexes rule its precondition out."""
        needed = self.strengthened(action.precondition)
        if needed.true & needed.false:
            return None
        return Trip(needed, action.add, action.delete, *stops).within(self.subjects.everything & ~self.travel.atoms)

    def _variables(self, groups: Sequence[int]) -> list[int]:
        about, of = self.subjects.about, self.subjects.of
        own = [group for group in groups if any(not group & ~about[name] for name in of(group & -group))]
        variables, taken = [], self.travel.atoms
        for group in [*sorted(own, key=int.bit_count, reverse=True), *(g for g in groups if not g & ~self.core)]:
            if (group & ~taken).bit_count() > 1:
                variables.append(group & ~taken)
                taken |= group
        return variables

    def _owner(self, action: Action) -> str | None:
        """What is being carried, if anything: the travel to this action is for its sake."""
        changed = self.subjects.of(action.writes)
        return min(changed & self.subjects.of(action.precondition.true & self.held) or changed, default=None)
