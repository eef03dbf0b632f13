"""Completes an observation to a state that can occur, as far as the domain's invariants settle it."""

from functools import cached_property

import numpy as np

from courteous.domains.grounding.invariants.groups import Groups
from courteous.domains.grounding.states import Condition, State, bits, truth_table, union
from courteous.domains.scenarios.layout import Layout
from courteous.system.errors import InputError
from courteous.system.memo import Memo

_NAMED = 6  # atoms, in a message


class StateCompletion:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._grounding = layout.grounding
        self._is_never_empty = Memo(self._find_never_empty, 4096)

    def reconciled(self, before: State, state: State, seen: Condition, gone: int = 0) -> State:
        """`state` with what is `seen`, less the atoms of objects that are `gone`. It keeps what held in `before`."""
        if state == before and not seen.unmet(state) and not gone:
            return state
        holding = self._groups.take(np.flatnonzero(self._groups.counts(before) < 2))
        groups = holding.sets
        for number in np.flatnonzero(holding.counts(seen.true) > 1).tolist():
            raise InputError(
                f"{' and '.join(self._grounding.spell(groups[number] & seen.true)[:2])} cannot hold together"
            )

        ruled_out = seen.false | gone | holding.rivals(seen.true)
        after = state & ~ruled_out | seen.true
        lost = np.flatnonzero((holding.counts(before) > 0) & (holding.counts(after) == 0)).tolist()
        emptied = [groups[number] for number in lost if groups[number] & ~gone and self._is_never_empty(groups[number])]
        while emptied := [group for group in emptied if not group & after]:
            taken = ruled_out | union(group for group in groups if group & after)
            options = min((group & ~taken for group in emptied), key=lambda atoms: (not atoms, atoms.bit_count()))
            if options.bit_count() != 1:
                raise self._left_open(options or emptied[0] & ~gone)
            after |= options
        return after if gone else self._balanced(state, after, seen.atoms, holding)

    def _balanced(self, before: State, after: State, seen: int, holding: Groups) -> State:
        """A thing that left a truck leaves room in it: a level moves too, if just one move keeps the domain's sums."""
        placements = union(self._layout.places.values())
        things = union(group for group in holding.sets if group & placements)
        if not (before ^ after) & things:
            return after
        levels = [group for group in self._levels if not group & (things | seen) and (group & after).bit_count() == 1]
        mutexes = self._layout.mutexes
        while levels and (tied := mutexes.sums.tied(before, after)):
            moved = ((group, after & ~group | 1 << atom) for group in levels if group & tied for atom in bits(group))
            ways = [(group, state) for group, state in moved if not mutexes.sums.tied(before, state) & group]
            if not ways:
                break
            level, after = ways[0]
            options = union(state & group for group, state in ways if group == level)
            if options.bit_count() > 1:
                raise self._left_open(options)
            levels.remove(level)
        return after

    @cached_property
    def _groups(self) -> Groups:
        """A thing is in one place, whether or not the domain's actions say so."""
        known = self._layout.mutexes.all
        sets = set(known.sets)
        places = (own for own in self._layout.places.values() if own not in sets)
        return known.with_further(Groups.of(places, len(self._grounding.atoms)))

    @cached_property
    def _levels(self) -> list[int]:
        """The groups that change only along with something else, unlike a robot's position."""
        groups = self._layout.mutexes.all
        return list(groups.take(np.flatnonzero(~groups.changed_alone(self._grounding.actions))).sets)

    def _find_never_empty(self, group: int) -> bool:
        """Whether all that deletes one of its atoms adds another."""
        effects = self._grounding.actions.possible_effects
        is_member = truth_table(group, len(self._grounding.atoms))[effects.items >> 1]
        is_added = effects.items & 1 == 1
        if (effects.any(is_member & ~is_added) & ~effects.any(is_member & is_added)).any():
            return False
        deleting = (effect for effect in self._layout.dynamics.effects if any(each.delete & group for each in effect))
        return all(any(each.add & group for each in effect) for effect in deleting)

    def _left_open(self, options: int) -> InputError:
        atoms = self._grounding.spell(options)
        named = ", ".join(atoms[:_NAMED]) + (", ..." if len(atoms) > _NAMED else "")
        return InputError(f"this leaves a state that cannot occur; also say which of these is true: {named}")
