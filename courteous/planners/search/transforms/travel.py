"""Macro-operators for travel: each action is joined to the moves that bring its robot there.

A traveller is a mutex group of positions, and a trip is an action with its travel. There are two kinds of folding.

Exact folding takes moves that change nothing but one position, and that all require the same besides it. Any such move
can be put off until just before an action that needs its result, provided that the action requires that too. Then only
shortest paths matter, and the optimal cost is unchanged.

Gated folding also takes moves that drain a battery, or that need a door opened or a lift called first. The robot then
follows the shortest path, and takes such an enabling action where it must. Every plan so found is real, but others are
lost, so it proves nothing.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.invariants.groups import Groups
from courteous.domains.grounding.states import Condition, State, atoms_at, atoms_where, truth_table, union
from courteous.planners.search.config import SIZES
from courteous.planners.search.transforms.subjects import Subjects
from courteous.system.arrays import Bools, Ints, Lists, concatenated, distinct, marked, zeros

NOWHERE = -1


class _Traveller(NamedTuple):
    atoms: Ints
    moves: Ints  # their rows
    guard: Ints  # the facts that its moves need besides its position, if they are folded exactly
    enablers: Lists | None = None  # for each move, the rows that may bring about what it needs; None if exact


class _Involved(NamedTuple):
    """The actions that read or change one group."""

    rows: Ints
    origins: Ints  # the atom that each needs
    targets: Ints  # and the one that it leaves
    other_needs: Lists
    other_effects: Lists


class Travel:
    """For states in which `groups` each have exactly one true atom, and `switches`, which no action changes, hold."""

    def __init__(
        self, actions: ActionTable, groups: Groups, subjects: Subjects, switches: Condition, is_gated: bool
    ) -> None:
        self._subjects = subjects
        self._switches = switches
        self.actions = _given(actions, switches)
        self._is_position = np.zeros(subjects.atom_count, np.bool_)
        self._is_taken = np.zeros(subjects.atom_count, np.bool_)  # a position, or an atom that a move reads or changes
        found = self._find_travellers(groups, is_gated)

        self.is_exact = all(each.enablers is None for each in found)
        self.travellers = [atoms_at(each.atoms) for each in found]
        self.atoms = union(self.travellers)
        self.guards = Lists.of([each.guard.tolist() for each in found])
        self.may_lose_guard = self.guards.any(np.isin(self.guards.items ^ 1, self.actions.effect.items))
        """For each traveller, whether an action may undo what its moves need."""
        self.places = concatenated(each.atoms for each in found)
        """The atom of each position."""
        self.traveller = np.repeat(np.arange(len(found)), [len(each.atoms) for each in found]).astype(np.int64)
        """Whose each position is."""
        self.moves = concatenated(each.moves for each in found)
        self.enablers = Lists.stacked([each.enablers or Lists.empty(len(each.moves)) for each in found])
        """For each of `moves`, rows of `actions`."""

        table = self.actions
        self.precondition = table.precondition.where(~self._is_position[table.precondition.items >> 1])
        self.effect = table.effect.where(~self._is_position[table.effect.items >> 1])
        self.needs, self.ends = self._stops()
        """For each action, the positions that it needs; and beside each of those, where it leaves that traveller."""
        self.trips = self._trips()

    def fits(self, state: State) -> bool:
        return self._switches.holds(state) and all((state & group).bit_count() == 1 for group in self.travellers)

    def positions(self, state: State) -> Ints:
        """Each traveller's."""
        return np.flatnonzero(truth_table(state & self.atoms, self.atoms.bit_length())[self.places])

    def _find_travellers(self, groups: Groups, is_gated: bool) -> list[_Traveller]:
        """The largest groups come first, so that a lift is part of a robot's way and not the other way round."""
        is_core = ~groups.lists.any(~self._subjects.is_core[groups.lists.items])
        numbers = [number for number in np.argsort(-groups.lists.lengths, kind="stable").tolist() if is_core[number]]
        if not numbers:
            return []
        facts = self.actions.precondition.beside(self.actions.effect)
        naming = facts._replace(items=facts.items >> 1)
        naming = naming.where(self._subjects.is_core[naming.items]).transposed(self._subjects.atom_count)

        found = []
        for number in numbers:
            atoms = np.array(groups.lists.at(number), np.int64)
            if self._is_taken[atoms].any() or self._is_position.sum() + len(atoms) > SIZES.positions:
                continue
            involved = self._involved(atoms, distinct(naming.take(atoms).items))
            if involved is None:
                continue
            traveller = self._folded_exactly(atoms, involved)
            if traveller is None and is_gated:
                traveller = self._folded_with_gates(atoms, involved)
            if traveller is not None:
                found.append(traveller)
                self._is_position[atoms] = True
                self._is_taken[facts.take(traveller.moves).items >> 1] = True
                self._is_taken[atoms] = True
        return [self._with_own_enablers(traveller, facts) for traveller in found]

    def _with_own_enablers(self, traveller: _Traveller, facts: Lists) -> _Traveller:
        """Nothing checks where another traveller is when an enabling action is taken, so none may involve one."""
        if traveller.enablers is None:
            return traveller
        is_foreign = self._is_position & ~marked(self._subjects.atom_count, traveller.atoms)
        involves_another = facts.any(is_foreign[facts.items >> 1])
        return traveller._replace(enablers=traveller.enablers.where(~involves_another[traveller.enablers.items]))

    def _involved(self, atoms: Ints, rows: Ints) -> _Involved | None:
        """None unless each of these actions needs one of the atoms, and leaves one."""
        is_member = marked(self._subjects.atom_count, atoms)
        needs = self.actions.precondition.take(rows)
        effects = self.actions.effect.take(rows)
        needed = needs.where(is_member[needs.items >> 1] & (needs.items & 1 == 1))
        added = effects.where(is_member[effects.items >> 1] & (effects.items & 1 == 1))
        if (needed.lengths != 1).any() or (added.lengths > 1).any():
            return None
        origins = needed.items >> 1
        targets = origins.copy()
        targets[added.lengths == 1] = added.items >> 1
        leaves_origin = needed._replace(items=needed.items ^ 1).among(effects)
        if (leaves_origin != (origins != targets)).any():
            return None
        other_needs = needs.where(~is_member[needs.items >> 1])
        return _Involved(rows, origins, targets, other_needs, effects.where(~is_member[effects.items >> 1]))

    def _folded_exactly(self, atoms: Ints, involved: _Involved) -> _Traveller | None:
        does_more = (involved.other_effects.lengths > 0) | self.actions.is_numeric[involved.rows]
        is_move = ~does_more & (involved.origins != involved.targets)
        guard = distinct(involved.other_needs.take(np.flatnonzero(is_move)).items)
        if not is_move.any() or not self._subjects.is_core[guard >> 1].all() or self._is_position[guard >> 1].any():
            return None
        if not _all_have(involved.other_needs.take(np.flatnonzero(is_move | does_more)), guard).all():
            return None
        return _Traveller(atoms, involved.rows[is_move], guard)

    def _folded_with_gates(self, atoms: Ints, involved: _Involved) -> _Traveller | None:
        """None if a move needs what the robot cannot see to on the spot, such as a key, which a heuristic must see."""
        is_foreign = (self._subjects.things_of_atom.lengths > 0) | self._is_position
        is_local = ~involved.other_effects.any(is_foreign[involved.other_effects.items >> 1])
        is_local &= ~involved.other_needs.any(is_foreign[involved.other_needs.items >> 1])
        goes = involved.origins != involved.targets
        moves = np.flatnonzero(is_local & goes)
        if not len(moves):
            return None

        gates = involved.other_needs.take(moves)
        needed = distinct(gates.items)
        users = involved.other_needs.take(np.flatnonzero(~(is_local & goes)))
        if users.size:  # what all of them need too is seen to before the trip
            gates = gates.where(~np.isin(gates.items, needed[_all_have(users, needed)]))
        enablers = self._enablers(gates, involved.origins[moves], involved, is_local & ~goes, is_foreign)
        if (enablers.lengths == 0).any():
            return None
        by_move = Lists(enablers.starts[gates.starts], enablers.items)
        return _Traveller(atoms, involved.rows[moves], zeros(0), by_move)

    def _enablers(self, gates: Lists, origins: Ints, involved: _Involved, stays: Bools, is_foreign: Bools) -> Lists:
        """For each fact that a move needs, the actions that bring it about where the move starts, or from anywhere."""
        table = self.actions
        where = np.full(len(table), NOWHERE)
        where[involved.rows] = involved.origins
        is_local = ~table.effect.any(is_foreign[table.effect.items >> 1])
        is_local &= ~table.precondition.any(is_foreign[table.precondition.items >> 1])
        is_local[involved.rows] = stays

        achievers = table.effect.where(is_local[table.effect.owners]).transposed(2 * self._subjects.atom_count)
        enablers = achievers.take(gates.items)
        needed_at = origins[gates.owners][enablers.owners]
        return enablers.where((where[enablers.items] == NOWHERE) | (where[enablers.items] == needed_at))

    def _stops(self) -> tuple[Lists, Ints]:
        position_of = np.full(2 * self._subjects.atom_count, NOWHERE)
        position_of[2 * self.places + 1] = np.arange(len(self.places))
        needs = _positions_in(self.actions.precondition, position_of)
        arrivals = _positions_in(self.actions.effect, position_of)
        ends = np.full((len(self.actions), len(self.travellers)), NOWHERE)
        for stops in (needs, arrivals):
            ends[stops.owners, self.traveller[stops.items]] = stops.items
        return needs, ends[needs.owners, self.traveller[needs.items]]

    def _trips(self) -> Ints:
        """The rows of the actions that do more than travel. A move that changes another atom is a trip as well."""
        table = self.actions
        changes_atoms = (self.effect.lengths > 0) | (table.conditional.lengths > 0)
        changes_position = self.needs.any(self.needs.items != self.ends)
        is_move = marked(len(table), self.moves)
        return np.flatnonzero(changes_atoms | ~is_move & (changes_position | (table.updates.lengths > 0)))


def find_switches(actions: ActionTable, groups: Groups, subjects: Subjects, written: int) -> int:
    """The atoms that enable a move and that these actions do not change, such as a robot's being on duty.

    `written` has all that any robot's actions change. Unless it is in the core, such an atom would change too often.
    """
    is_grouped = marked(subjects.atom_count, groups.lists.items) & subjects.is_core
    effects = actions.effect
    is_about_things = subjects.things_of_atom.lengths > 0
    may_be_move = effects.any(is_grouped[effects.items >> 1]) & ~effects.any(is_about_things[effects.items >> 1])
    needed = marked(subjects.atom_count, actions.precondition.take(np.flatnonzero(may_be_move)).items >> 1)
    steady = subjects.core | subjects.everything & ~written
    return atoms_where(needed & ~is_grouped & ~is_about_things) & steady & ~actions.writes


def _given(actions: ActionTable, switches: Condition) -> ActionTable:
    """Those that the switches allow, without the switches in their preconditions."""
    if not switches.atoms:
        return actions
    count = actions.source.atom_count
    is_switch = truth_table(switches.atoms, count)
    facts = actions.precondition.items
    is_barred = is_switch[facts >> 1] & (truth_table(switches.true, count)[facts >> 1] != facts & 1)
    allowed = actions.where(~actions.precondition.any(is_barred))
    return replace(allowed, precondition=allowed.precondition.where(~is_switch[allowed.precondition.items >> 1]))


def _all_have(conditions: Lists, facts: Ints) -> Bools:
    """For each of some facts, whether it is in every condition."""
    counts = np.bincount(conditions.items, minlength=facts.max(initial=0) + 1)
    is_in_all: Bools = counts[facts] == conditions.size
    return is_in_all


def _positions_in(facts: Lists, position_of: Ints) -> Lists:
    positions = facts._replace(items=position_of[facts.items])
    return positions.where(positions.items != NOWHERE)
