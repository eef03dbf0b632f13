"""Completes an observation to a state that can occur, as far as the domain's invariants settle it."""

from functools import cached_property
from typing import TYPE_CHECKING

from courteous.domains.grounding.grounding import Stroke
from courteous.domains.grounding.mutexes import rivals
from courteous.domains.grounding.states import Condition, State, When, bits, union
from courteous.domains.scenarios.layout import Layout
from courteous.system.errors import InputError
from courteous.system.memo import Memo

if TYPE_CHECKING:
    from courteous.planners.diagnosis.invariants import Invariants

_NAMED = 6  # atoms, in a message


class Sightings:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._grounding = layout, layout.grounding
        self._groups = tuple(dict.fromkeys((*layout.grounding.mutex_groups, *layout.places.values())))
        self._is_never_empty = Memo(self._find_never_empty, 4096)

    def reconciled(self, before: State, state: State, seen: Condition, gone: int = 0) -> State:
        """`state` with what is `seen`, less the atoms of objects that are `gone`. It keeps what held in `before`."""
        groups = [group for group in self._groups if (group & before).bit_count() < 2]
        for group in groups:
            if (group & seen.true).bit_count() > 1:
                raise InputError(f"{' and '.join(self._grounding.spell(group & seen.true)[:2])} cannot hold together")
        excluded = rivals(group for group in groups if group & (seen.true | state))
        ruled_out = seen.false | gone | union(excluded[atom] for atom in bits(seen.true))
        after = state & ~ruled_out | seen.true
        emptied = [g for g in groups if g & before and not g & after and g & ~gone and self._is_never_empty(g)]
        while emptied := [group for group in emptied if not group & after]:
            taken = ruled_out | union(group for group in groups if group & after)
            options = min((group & ~taken for group in emptied), key=lambda atoms: (not atoms, atoms.bit_count()))
            if options.bit_count() != 1:
                raise self._left_open(options or emptied[0] & ~gone)
            after |= options
        return after if gone else self._balanced(state, after, seen.atoms, groups)

    def _balanced(self, before: State, after: State, seen: int, groups: list[int]) -> State:
        """A thing that left a truck leaves room in it: a level moves too, if just one move keeps the domain's sums."""
        things = union(group for group in groups if group & union(self._layout.places.values()))
        levels = [g for g in self._levels if not g & (things | seen) and (g & after).bit_count() == 1]
        while levels and (before ^ after) & things and (tied := self._invariants.tied(before, after)):
            moved = ((group, after & ~group | 1 << atom) for group in levels if group & tied for atom in bits(group))
            ways = [(group, state) for group, state in moved if not self._invariants.tied(before, state) & group]
            if not ways:
                break
            if (options := union(state & group for group, state in ways if group == ways[0][0])).bit_count() > 1:
                raise self._left_open(options)
            levels.remove(ways[0][0])
            after = ways[0][1]
        return after

    @cached_property
    def _levels(self) -> list[int]:
        """The groups that change only along with something else, unlike a robot's position."""
        writes = {action.writes for action in self._grounding.actions}
        return [group for group in self._groups if all(each & ~group for each in writes if each & group)]

    @cached_property
    def _invariants(self) -> "Invariants":
        from courteous.planners.diagnosis.invariants import Invariants

        return Invariants(self._layout)

    def _find_never_empty(self, group: int) -> bool:
        """Whether all that deletes one of its atoms adds another."""
        layout = self._layout
        outside = (*layout.given.values(), *(task.after for tasks in layout.tasks.values() for task in tasks))
        effects: list[tuple[When | Stroke, ...]] = [*(action.effects for action in self._grounding.actions), *outside]
        return all(
            any(each.add & group for each in parts) for parts in effects if any(each.delete & group for each in parts)
        )

    def _left_open(self, options: int) -> InputError:
        atoms = self._grounding.spell(options)
        named = ", ".join([*atoms[:_NAMED], *["..."] * (len(atoms) > _NAMED)])
        return InputError(f"this leaves a state that cannot occur; also say which of these is true: {named}")
