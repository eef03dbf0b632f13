"""Finds the actions whose point is to change a number, as recharging or emptying a bin does."""

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.states import union
from courteous.domains.pddl.atoms import Atom
from courteous.domains.scenarios.layout import Layout
from courteous.planners.search.numerics import FALLS, directions
from courteous.system.arrays import Bools, Lists


def refills(layout: Layout, actions: ActionTable) -> dict[Atom, list[int]]:
    """For each lasting number, the rows of the actions that change it and move no robot and no thing.

    One that only uses the number up on the way to some other change does not count.
    """
    grounding = layout.grounding
    if not len(actions.updates.items):
        return {}
    positions = (group for group in layout.mutexes.all.sets if group.bit_count() > 2)
    stays = ~actions.writing(union([*positions, *layout.places.values()]))
    rows = actions.updates.owners
    is_refill = stays[rows] & ~_uses_up(actions)
    by_fluent = Lists.sets(len(grounding.fluents), actions.fluents_written.items[is_refill], rows[is_refill])

    terms = list(grounding.fluents)
    found: dict[Atom, list[int]] = {}
    for fluent in np.flatnonzero(by_fluent.lengths).tolist():
        if not grounding.numbers[terms[fluent]] & layout.dynamics.reset:
            found[terms[fluent]] = by_fluent.at(fluent)
    # To fill a bottle empties the stock, which is the same errand.
    return {
        term: own
        for term, own in found.items()
        if not any(set(own) < set(other) or (own == other and name < term) for name, other in found.items())
    }


def supplies(layout: Layout, actions: ActionTable) -> set[Atom]:
    """The numbers that these actions use up in their work, so that more of them is better."""
    terms = list(layout.grounding.fluents)
    return {terms[fluent] for fluent in actions.fluents_written.items[_uses_up(actions)].tolist()}


def _uses_up(actions: ActionTable) -> Bools:
    """For each numeric effect, whether it lowers its number on the way to some other change."""
    falls: Bools = directions(actions.source)[actions.updates.items] == FALLS
    return falls & (actions.possible_effects.lengths[actions.updates.owners] > 0)
