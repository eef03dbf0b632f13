"""Errands: changes to one object that a plan could make besides its task, and that outlast the task."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from courteous.domains.ground.states import Condition, State, bits, union
from courteous.domains.layout import Layout


class Errand(NamedTuple):
    subject: str
    literals: Condition  # to be added to the goal
    cleared: int  # the atoms that are then false as well
    is_placement: bool

    def edit(self, state: State) -> State:
        """`state` as it would be had this errand been run with no side effect."""
        return state & ~(self.cleared | self.literals.false) | self.literals.true

    def also(self, other: "Errand") -> "Errand":
        return Errand(self.subject, self.literals.also(other.literals), self.cleared | other.cleared, False)


class Errands:
    """All the errands that a layout allows: to place a thing, or to switch any other changeable atom."""

    def __init__(self, layout: Layout, mutex_groups: Sequence[int]) -> None:
        grounding = layout.grounding
        effects = [effect for action in grounding.actions for effect in action.effects]
        lasting = ~layout.reset
        addable = union(effect.add for effect in effects) & lasting
        deletable = union(effect.delete for effect in effects) & lasting

        rivals: defaultdict[int, int] = defaultdict(int)
        places = layout.places
        placed = union(places.values())
        for group in [*mutex_groups, *(own for own in places.values() if (own & layout.start).bit_count() < 2)]:
            for atom in bits(group):
                rivals[atom] |= group & ~(1 << atom)
        # An atom such as `holds`, which stands in for a placement, is a stage on the way and no end in itself.
        in_transit = union(rivals[atom] for atom in bits(placed)) & ~placed
        in_transit |= union(rivals[atom] for atom in bits(in_transit)) & ~placed

        self.about: defaultdict[str, int] = defaultdict(int)
        self._errands: list[Errand] = []
        for atom in bits(addable | deletable):
            names, bit = grounding.atoms[atom][1:], 1 << atom
            thing = layout.placements[atom][0] if bit & placed else next((n for n in names if n in places), None)
            subject = thing or next(iter(names), "")
            self.about[subject] |= bit
            if bit & addable & ~in_transit:
                self._errands.append(Errand(subject, Condition(bit), rivals[atom], bool(bit & placed)))
            if bit & deletable and not rivals[atom]:
                self._errands.append(Errand(subject, Condition(0, bit), 0, False))

    def undone(self, state: State) -> list[Errand]:
        return [errand for errand in self._errands if errand.literals.unmet(state)]

    def subjects(self, atoms: int) -> set[str]:
        return {subject for subject, own in self.about.items() if own & atoms}
