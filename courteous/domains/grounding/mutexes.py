"""The domain's invariants: groups of atoms of which no action makes two true, if at most one was."""

from collections import defaultdict
from collections.abc import Iterable

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import State, bits, union

Regime = tuple[tuple[bool, bool], ...]
"""For each family of groups, whether each has at most one true atom, and whether each has exactly one."""


class Mutexes:
    """Actions keep a group, but a scenario's effects and observations need not, so each use names a state's regime.

    Groups over the same predicates stand or fall together, which keeps like things interchangeable.
    """

    def __init__(self, grounding: Grounding) -> None:
        added = union(action.may_add for action in grounding.actions)
        families = defaultdict(list)
        for group in grounding.mutex_groups:
            if group & added:
                atoms = grounding.atoms_in(group)
                shared = frozenset(n for n, column in enumerate(zip(*atoms, strict=False)) if len(set(column)) == 1)
                families[frozenset(atom[0] for atom in atoms), shared].append(group)
        self._families = list(families.values())

    def regime(self, state: State) -> Regime:
        counts = ({(state & group).bit_count() for group in family} for family in self._families)
        return tuple([(max(found) <= 1, found == {1}) for found in counts])

    def groups(self, regime: Regime, full: bool = False) -> list[int]:
        """Those with at most one true atom or, if `full`, exactly one."""
        return [group for family, holds in zip(self._families, regime, strict=True) if holds[full] for group in family]


def rivals(groups: Iterable[int]) -> defaultdict[int, int]:
    """For each atom's index, the atoms that cannot be true beside it."""
    found: defaultdict[int, int] = defaultdict(int)
    for group in groups:
        for atom in bits(group):
            found[atom] |= group & ~(1 << atom)
    return found
