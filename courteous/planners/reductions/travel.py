"""Folds travel into the actions that need it.

A traveller is a mutex group of positions, and a move is an action that changes nothing but one position.
Any move can be put off until just before an action that needs its result, provided that the action's
precondition includes whatever else the moves require. Then only shortest paths to such actions matter,
and the optimal cost is unchanged.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

from courteous.domains.ground.states import Action, Condition, State, bits, union

NOWHERE = -1
_MAX_POSITIONS = 1024

Positions = tuple[int, ...]
"""A position number, or NOWHERE, for each traveller."""


class Travel:
    def __init__(self, actions: Sequence[Action], groups: Iterable[int], core: int) -> None:
        """`groups` each have exactly one true atom. Moves may depend on `core` atoms only."""
        self.travellers: list[int] = []
        self.atoms = 0
        self.moves: list[Action] = []
        guarded = 0
        for group in groups:
            own = _moves(actions, group, core & ~self.atoms)
            if own and not group & (self.atoms | guarded) and (self.atoms | group).bit_count() <= _MAX_POSITIONS:
                self.travellers.append(group)
                self.atoms |= group
                guarded |= union(move.precondition.atoms for move in own)
                self.moves += own
        self.actions = tuple(a for a in actions if not any(not a.writes & ~group for group in self.travellers))
        """The actions that are not moves."""

        self._atom = [1 << atom for group in self.travellers for atom in bits(group)]
        self._number = {atom: number for number, atom in enumerate(self._atom)}
        self.traveller = np.repeat(np.arange(len(self.travellers)), [g.bit_count() for g in self.travellers])
        self._edges: dict[tuple[int, int], Action] = {}
        lengths = np.full((max(len(self._atom), 1),) * 2, math.inf)
        for move in sorted(self.moves, key=lambda move: move.cost):
            edge = self._number[move.precondition.true & self.atoms], self._number[move.add]
            lengths[edge] = self._edges.setdefault(edge, move).cost
        graph = csgraph_from_dense(lengths, null_value=math.inf)
        self.distance, self._previous = dijkstra(graph, return_predecessors=True)

    def positions(self, atoms: int) -> Positions:
        return tuple([self._number.get(atoms & group, NOWHERE) for group in self.travellers])

    def stops(self, action: Action) -> tuple[Positions, Positions]:
        """Where an action needs each traveller to be, and where it leaves it."""
        needs = action.precondition.true
        return self.positions(needs), self.positions(action.apply(needs))

    def last_stops(self, goal: Condition) -> list[int]:
        """For each position, the nearest one that `goal` allows. It is unreachable if none is."""
        stops = []
        for group in self.travellers:
            own = [self._number[1 << atom] for atom in bits(group)]
            allowed = [number for number in own if not goal.within(group).unmet(self._atom[number])]
            for origin in own:
                nearest = min(allowed, key=lambda to: (self.distance[origin, to], to != origin), default=NOWHERE)
                stops.append(nearest if nearest != NOWHERE and self.distance[origin, nearest] < math.inf else NOWHERE)
        return stops

    def route(self, origins: Positions, targets: Positions) -> Iterator[Action]:
        """The moves that bring each traveller that has a target there."""
        for origin, target in zip(origins, targets, strict=True):
            path = []
            while target not in (origin, NOWHERE):
                before = int(self._previous[origin, target])
                path.append(self._edges[before, target])
                target = before
            yield from reversed(path)

    def fold(self, action: Action, needs: Positions, ends: Positions) -> Iterator[Action]:
        """`action`, which says nothing of positions, once from each place where its travellers may be."""
        stops = [(need, end) for need, end in zip(needs, ends, strict=True) if need != NOWHERE]
        arrivals = union(self._atom[end] for _, end in stops)
        for origins in product(*(np.flatnonzero(self.distance[:, need] < math.inf) for need, _ in stops)):
            there = union(self._atom[origin] for origin in origins)
            travel = sum(self.distance[origin, need] for origin, (need, _) in zip(origins, stops, strict=True))
            precondition = action.precondition.also(Condition(there))
            delete = action.delete | there & ~arrivals
            yield Action(action.call, precondition, action.add | arrivals & ~there, delete, action.cost + float(travel))

    def unguarded_moves(self, atoms: int) -> Iterator[Action]:
        """The moves of the travellers that `atoms` concern, with only their positions as precondition."""
        concerned = union(group for group in self.travellers if group & atoms)
        for move in self._edges.values():
            if move.add & concerned:
                yield move._replace(precondition=Condition(move.precondition.true & concerned))


def _moves(actions: Sequence[Action], group: int, core: int) -> list[Action]:
    """The moves within `group`; none if they cannot be folded."""
    involved = [action for action in actions if (action.precondition.atoms | action.writes) & group]

    def keeps_one_position(action: Action) -> bool:
        here: State = action.precondition.true & group
        return here.bit_count() == 1 and (action.apply(here) & group).bit_count() == 1

    if not all(map(keeps_one_position, involved)):
        return []
    moves = [a for a in involved if not a.writes & ~group and a.add & ~a.precondition.true]
    guards = [move.precondition.within(~group) for move in moves]
    guard = Condition(union(each.true for each in guards), union(each.false for each in guards))
    users = (action.precondition for action in involved if action.writes & ~group)
    return moves if not guard.atoms & ~core and all(user.also(guard) == user for user in users) else []
