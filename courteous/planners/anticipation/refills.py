"""Finds the actions whose point is to change a number, as recharging or emptying a bin does."""

from collections import defaultdict

from courteous.domains.grounding.states import Action, union
from courteous.domains.pddl.atoms import Atom
from courteous.domains.scenarios.layout import Layout


def refills(layout: Layout) -> dict[Atom, list[Action]]:
    """By each lasting number: those that change it, and move no robot and no thing."""
    grounding, found = layout.grounding, defaultdict[Atom, list[Action]](list)
    if not grounding.numeric:
        return {}
    whereabouts = union(
        group for group in grounding.mutex_groups if not group & grounding.numeric and group.bit_count() > 2
    )
    whereabouts |= union(layout.places.values())
    for action in grounding.actions:
        if not action.writes & whereabouts:
            for term, atoms in grounding.numbers.items():
                found[term] += [action] * bool(action.writes & atoms & ~layout.reset)
    return {term: actions for term, actions in found.items() if actions}
