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

from courteous.domains.grounding.states import Action, Condition, State, bits, union
from courteous.system.kernels import Floats, Ints, kernel

NOWHERE = -1
_MAX_POSITIONS = 1024

Positions = tuple[int, ...]
"""A position number, or NOWHERE, for each traveller."""


class Travel:
    def __init__(self, actions: Sequence[Action], groups: Iterable[int], core: int, fixed: Condition) -> None:
        """For states in which `groups` each have exactly one true atom, and `fixed`, which no action changes, holds.

        Moves may depend on `core` atoms only.
        """
        self._fixed = fixed
        if fixed.atoms:
            possible = (a for a in actions if not a.precondition.true & fixed.false | a.precondition.false & fixed.true)
            actions = [a._replace(precondition=a.precondition.within(~fixed.atoms)) for a in possible]
        self.travellers: list[int] = []
        self.guards: list[Condition] = []
        """For each traveller, all that its moves need besides its position."""
        self.atoms = 0
        self.moves: list[Action] = []
        for group in groups:
            own = _moves(actions, group, core & ~self.atoms)
            taken = self.atoms | union(guard.atoms for guard in self.guards)
            if own and not group & taken and (self.atoms | group).bit_count() <= _MAX_POSITIONS:
                self.travellers.append(group)
                self.guards.append(_guard(own, group))
                self.atoms |= group
                self.moves += own
        self.actions = tuple(a for a in actions if not any(not a.writes & ~group for group in self.travellers))
        """The actions that are not moves."""

        self.places = [atom for group in self.travellers for atom in bits(group)]
        """The index of each position's atom."""
        self._atom = [1 << atom for atom in self.places]
        self._number = {atom: number for number, atom in enumerate(self._atom)}
        self.traveller = np.repeat(np.arange(len(self.travellers)), [g.bit_count() for g in self.travellers])
        self._edges: dict[tuple[int, int], Action] = {}
        lengths = np.full((max(len(self._atom), 1),) * 2, math.inf)
        for move in sorted(self.moves, key=lambda move: move.cost):
            edge = self._number[move.precondition.true & self.atoms], self._number[move.add]
            lengths[edge] = self._edges.setdefault(edge, move).cost
        self.distance, self._previous = _shortest_paths(lengths)
        self.stops = [
            (self.positions(a.precondition.true), self.positions(a.apply(a.precondition.true))) for a in self.actions
        ]
        """For each action, where it needs each traveller to be, and where it leaves it."""
        self.nearness = self.distance
        """The same if the actions that also move a traveller, such as a push, could be taken at will."""
        if shortcuts := [
            (action.cost, origin, target)
            for action, (needs, ends) in zip(self.actions, self.stops, strict=True)
            for origin, target in zip(needs, ends, strict=True)
            if origin != target
        ]:
            for cost, origin, target in shortcuts:
                lengths[origin, target] = min(lengths[origin, target], cost)
            self.nearness = _shortest_paths(lengths)[0]
        self._last_stops: dict[Condition, tuple[int, ...]] = {}

    def fits(self, state: State) -> bool:
        return not self._fixed.unmet(state) and all((state & group).bit_count() == 1 for group in self.travellers)

    def positions(self, atoms: int) -> Positions:
        return tuple([self._number.get(atoms & group, NOWHERE) for group in self.travellers])

    def last_stops(self, goal: Condition) -> tuple[int, ...]:
        """For each position, the nearest one that `goal` allows, or NOWHERE."""
        if (goal := goal.within(self.atoms)) not in self._last_stops:
            stops = []
            for group in self.travellers:
                own = [self._number[1 << atom] for atom in bits(group)]
                allowed = [number for number in own if not goal.within(group).unmet(self._atom[number])]
                for origin in own:
                    near = (to for to in allowed if self.distance[origin, to] < math.inf)
                    is_allowed = not goal.within(group).unmet(self._atom[origin])
                    stops.append(origin if is_allowed else min(near, key=self.distance[origin].item, default=NOWHERE))
            self._last_stops[goal] = tuple(stops)
        return self._last_stops[goal]

    def last_leg(self, state: State, goal: Condition) -> list[Action] | None:
        """The moves to the nearest positions that `goal` allows, if they can be made."""
        here = self.positions(state)
        there = tuple(self.last_stops(goal)[position] for position in here)
        moves = list(self.route(here, there))
        is_barred = NOWHERE in there or any(move.precondition.unmet(state) & ~self.atoms for move in moves)
        return None if is_barred else moves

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


def switches(actions: Sequence[Action], groups: Sequence[int], core: int) -> int:
    """The core atoms that enable a move and that no action changes, such as a robot's being on duty."""
    own = [group for group in groups if not group & ~core]
    moves = (action for action in actions if any(not action.writes & ~group for group in own))
    return union(move.precondition.atoms for move in moves) & core & ~union(own) & ~union(a.writes for a in actions)


def _moves(actions: Sequence[Action], group: int, core: int) -> list[Action]:
    """The moves within `group`; none if they cannot be folded."""
    involved = [action for action in actions if (action.precondition.atoms | action.writes) & group]

    def keeps_one_position(action: Action) -> bool:
        here: State = action.precondition.true & group
        return here.bit_count() == 1 and (action.apply(here) & group).bit_count() == 1

    if not all(map(keeps_one_position, involved)):
        return []
    moves = [a for a in involved if not a.writes & ~group and a.add & ~a.precondition.true]
    guard = _guard(moves, group)
    users = (action.precondition for action in involved if action.writes & ~group)
    return moves if not guard.atoms & ~core and all(user.also(guard) == user for user in users) else []


def _guard(moves: Sequence[Action], group: int) -> Condition:
    conditions = [move.precondition for move in moves]
    return Condition(union(each.true for each in conditions), union(each.false for each in conditions)).within(~group)


def _shortest_paths(lengths: Floats) -> tuple[Floats, Ints]:
    """By origin and target, the distance and the last position but one."""
    distance, previous = lengths.copy(), np.indices(lengths.shape)[0].copy()
    np.fill_diagonal(distance, 0.0)
    _floyd_warshall(distance, previous)
    return distance, previous


@kernel
def _floyd_warshall(distance: Floats, previous: Ints) -> None:
    """SciPy's takes longer to import than a decision takes."""
    for via in range(len(distance)):
        for origin in range(len(distance)):
            for target in range(len(distance) if distance[origin, via] < np.inf else 0):
                if distance[origin, via] + distance[via, target] < distance[origin, target]:
                    distance[origin, target] = distance[origin, via] + distance[via, target]
                    previous[origin, target] = previous[via, target]
