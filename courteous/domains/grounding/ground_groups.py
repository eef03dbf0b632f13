"""Mutex groups that hold for some objects only, as when water can be in two places and a cup cannot.

The translator's invariants speak of all objects, so it misses these.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from courteous.domains.grounding.states import Action, bits
from courteous.domains.pddl.atoms import Atom


def ground_groups(atoms: Sequence[Atom], actions: Sequence[Action], known: Sequence[int]) -> Iterator[int]:
    """Grown from each object's atoms of one binary predicate, unless a `known` group has them all."""
    seeds: defaultdict[tuple[str, int, str], int] = defaultdict(int)
    naming: defaultdict[str, int] = defaultdict(int)
    for index, (predicate, *names) in enumerate(atoms):
        for position, name in enumerate(names):
            naming[name] |= 1 << index
            if len(names) == 2:
                seeds[predicate, position, name] |= 1 << index
    adders = defaultdict(list)
    for action in actions:
        for atom in bits(action.may_add):
            adders[atom].append(action)
    for (*_, name), seed in seeds.items():
        is_new = seed.bit_count() > 1 and all(seed & ~group for group in known)
        if is_new and (group := _grown(seed, naming[name], adders)):
            yield group


def _grown(group: int, allowed: int, adders: Mapping[int, Sequence[Action]]) -> int | None:
    """With the atoms that make each action which adds one of the group use another up."""
    checked = 0
    while pending := group & ~checked:
        checked = group
        for action in (action for atom in bits(pending) for action in adders.get(atom, ())):
            if (action.add & group).bit_count() > 1 or any(effect.add & group for effect in action.conditional):
                return None
            if not (used := action.precondition.true & (action.delete | action.add)) & group:
                if (used & allowed).bit_count() != 1:
                    return None
                group |= used & allowed
    return group
