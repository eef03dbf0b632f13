"""The invariants of a ground task: the mutex groups that hold in a state, and the sums that every action keeps."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.invariants.groups import Groups
from courteous.domains.grounding.states import Condition, State, atoms_at
from courteous.domains.pddl.atoms import symbol
from courteous.system.arrays import Lists
from courteous.system.memo import Memo

if TYPE_CHECKING:
    from courteous.domains.grounding.invariants.sums import Sums

Regime = tuple[tuple[bool, bool], ...]
"""For each family of groups, whether each has at most one true atom, and whether each has exactly one."""


class Mutexes:
    """Actions keep a group, but a scenario's effects and observations need not, so each use names a state's regime.

    Groups over the same predicates stand or fall together, which keeps like things interchangeable.
    """

    def __init__(self, grounding: Grounding) -> None:
        self._grounding = grounding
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

    @cached_property
    def sums(self) -> "Sums":
        from courteous.domains.grounding.invariants.sums import Sums  # which loads SciPy

        return Sums(self._grounding, self.holding_in(self._grounding.start))

    def breach(self, before: State, after: State) -> str | None:
        """How a change breaks an invariant that holds at the start, if it does."""
        grounding = self._grounding
        groups = self.holding_in(grounding.start)
        broken = np.flatnonzero((groups.counts(after) > 1) & (groups.counts(before) <= 1))
        if len(broken):
            rivals = grounding.spell(groups.sets[broken[0]] & after)
            return f"{' and '.join(rivals[:2])} then hold together"

        tied = self.sums.tied(before, after)
        if not tied:
            return None
        changed = grounding.spell_condition(Condition.of(after, (before ^ after) & tied))
        names = sorted({symbol(atom) for atom in grounding.atoms_in(tied)})
        return f"it brings about {' '.join(changed[:3])}, though every action keeps a sum over `{'`, `'.join(names)}`"

    def _find_regime(self, state: State) -> Regime:
        counts = self.all.counts(state)[self._families.items]
        at_most_one = ~self._families.any(counts > 1)
        exactly_one = ~self._families.any(counts != 1)
        return tuple(zip(at_most_one.tolist(), exactly_one.tolist(), strict=True))

    def _find_groups(self, regime: Regime, full: bool) -> Groups:
        holding = np.flatnonzero([holds[full] for holds in regime])
        return self.all.take(self._families.take(holding).items)
