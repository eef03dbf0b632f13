"""Reachability in the delete relaxation of a ground task, where a fact that has held once holds for ever."""

from courteous.system.arrays import Bools, Lists


def reachable(holds: Bools, preconditions: Lists, effects: Lists) -> Bools:
    """For each fact, whether it `holds` or some sequence of rules brings it about. A rule has one list in each."""
    is_reached = holds.copy()
    while True:
        is_usable = ~preconditions.any(~is_reached[preconditions.items])
        new = effects.items[is_usable[effects.owners] & ~is_reached[effects.items]]
        if not len(new):
            return is_reached
        is_reached[new] = True
