"""The sums that every action keeps, such as a truck's load plus its free room."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.linalg import lsqr

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.invariants.groups import Groups
from courteous.domains.grounding.states import State, atoms_where, truth_table
from courteous.system.arrays import Bools, Lists, marked
from courteous.system.memo import Memo


class Sums:
    """A change keeps every such sum if and only if it is a linear combination of the actions' changes."""

    def __init__(self, grounding: Grounding, groups: Groups) -> None:
        """Actions whose preconditions break one of the `groups` do not count."""
        count = len(grounding.atoms)
        changes, is_unsure = _sure_changes(grounding.actions, groups, count)
        changes = changes.where(~is_unsure[changes.items >> 1])
        self._counted = atoms_where(marked(count, changes.items >> 1))
        signs = 2.0 * (changes.items & 1) - 1
        self._changes = coo_array(
            (signs, (changes.items >> 1, changes.owners)), shape=(count, changes.size + 1)
        ).tocsr()
        self._tied = Memo(self._find_tied, 1024)

    def tied(self, before: State, after: State) -> int:
        """The atoms of the sums that a change breaks."""
        changed = (before ^ after) & self._counted
        return self._tied(changed & after, changed & before) if changed else 0

    def _find_tied(self, added: int, deleted: int) -> int:
        count = self._changes.shape[0]
        wanted = 1.0 * truth_table(added, count) - truth_table(deleted, count)
        combination = lsqr(self._changes, wanted, atol=1e-10, btol=1e-10)[0]
        return atoms_where(np.abs(wanted - self._changes @ combination) > 1e-5)


def _sure_changes(actions: ActionTable, groups: Groups, count: int) -> tuple[Lists, Bools]:
    """For each action that mutexes allow, the facts that it brings about and that cannot have held before.

    With them come the atoms that some action may or may not change, and which so are in no sum.
    """
    needed = actions.precondition.where(actions.precondition.items & 1 == 1)
    needed_groups = needed._replace(items=needed.items >> 1).through(groups.of_atom)
    is_possible = Lists.sets(len(actions), needed_groups.owners, needed_groups.items).lengths == needed_groups.lengths
    actions = actions.where(is_possible)
    needed_groups = needed_groups.take(np.flatnonzero(is_possible))

    effect = actions.effect
    held = effect.among(actions.precondition)
    opposite_held = effect._replace(items=effect.items ^ 1).among(actions.precondition)
    groups_of = groups.of_atom.take(effect.items >> 1)
    by_action = Lists(groups_of.starts[effect.starts], groups_of.items)
    has_needed_rival = groups_of.any(by_action.among(needed_groups)) & ~held & ~opposite_held
    is_added = effect.items & 1 == 1

    is_unsure = marked(count, effect.items[~held & ~opposite_held & ~has_needed_rival] >> 1)
    is_unsure[actions.source.conditional.fact[actions.conditional.items] >> 1] = True
    return effect.where(opposite_held | has_needed_rival & is_added), is_unsure
