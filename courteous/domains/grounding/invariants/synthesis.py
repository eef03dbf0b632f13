"""Finds mutex groups: sets of atoms of which no action makes two true, if at most one was.

Most are instances of the translator's invariants, which speak of all objects. Further ones hold for some objects only,
as when water can be in two places and a cup cannot. Those are grown from the ground actions.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.atoms import AtomTable
from courteous.domains.grounding.normal_form import Invariant
from courteous.system.arrays import Bools, Ints, Lists, distinct, marked


def find_groups(invariants: Sequence[Invariant], atoms: AtomTable, actions: ActionTable, is_derived: Bools) -> Lists:
    """A set to which no action adds an atom is left out: the domain has no rule about it."""
    lifted = sorted(group for invariant in invariants for group in _instances(invariant, atoms))
    grown = [group for group in _Grower(atoms, actions).groups(lifted) if not is_derived[group].any()]
    groups = Lists.of(list(dict.fromkeys(map(tuple, lifted + grown))))
    effects = actions.possible_effects.items
    is_added = marked(len(atoms), effects[effects & 1 == 1] >> 1)
    return groups.take(np.flatnonzero(groups.any(is_added[groups.items])))


def _instances(invariant: Invariant, atoms: AtomTable) -> list[list[int]]:
    groups = defaultdict(list)
    for predicate, indices, arguments in atoms.blocks():
        if predicate in invariant:
            keys = atoms.objects.keys(arguments[:, invariant[predicate]])
            for key, atom in zip(keys.tolist(), indices.tolist(), strict=True):
                groups[key].append(atom)
    return [group for group in groups.values() if len(group) > 1]


class _Grower:
    def __init__(self, atoms: AtomTable, actions: ActionTable) -> None:
        self._atoms = atoms
        self._actions = actions
        self._adders = actions.possible_effects.transposed(2 * len(atoms))

    def groups(self, known: Sequence[Sequence[int]]) -> Iterator[list[int]]:
        """Grown from each object's atoms of one binary predicate, unless a `known` group has them all."""
        groups_of = Lists.of(known).transposed(len(self._atoms))
        for name, seed in self._seeds():
            is_known = np.bincount(groups_of.take(seed).items).max(initial=0) == len(seed)
            if not is_known and (group := self._grown(seed, name)) is not None:
                yield group.tolist()

    def _seeds(self) -> Iterator[tuple[int, Ints]]:
        for _, indices, arguments in self._atoms.blocks():
            for column in arguments.T if arguments.shape[1] == 2 else ():
                by_object = Lists.grouped(len(self._atoms.objects.names), column, indices)
                for name in np.flatnonzero(by_object.lengths > 1).tolist():
                    yield name, by_object.items[by_object.starts[name] : by_object.starts[name + 1]]

    def _grown(self, group: Ints, name: int) -> Ints | None:
        """With the atoms about this object that make each action which adds one of the group use another up."""
        unchecked = group
        is_member = marked(len(self._atoms), group)
        while len(unchecked):
            adders = distinct(self._adders.take(2 * unchecked + 1).items)
            # Nearly all seeds fail, and do so at their first action.
            if self._needed_by(adders[:1], is_member, name) is None:
                return None
            needed = self._needed_by(adders, is_member, name)
            if needed is None:
                return None
            is_member[needed] = True
            unchecked = needed
        return np.flatnonzero(is_member)

    def _needed_by(self, rows: Ints, is_member: Bools, name: int) -> Ints | None:
        """The atoms that must join the group for these actions to keep it; None if none would do."""
        actions = self._actions
        effect = actions.effect.take(rows)
        adds = effect.counts(is_member[effect.items >> 1] & (effect.items & 1 == 1))
        conditional = actions.source.conditional.fact[actions.conditional.take(rows).items]
        if (adds > 1).any() or is_member[conditional[conditional & 1 == 1] >> 1].any():
            return None
        as_true = effect._replace(items=effect.items | 1)
        used = effect._replace(items=effect.items >> 1).where(as_true.among(actions.precondition.take(rows)))
        used = used.take(np.flatnonzero(~used.any(is_member[used.items])))
        is_about = (self._atoms.arguments[used.items] == name).any(axis=1)
        return distinct(used.items[is_about]) if (used.counts(is_about) == 1).all() else None
