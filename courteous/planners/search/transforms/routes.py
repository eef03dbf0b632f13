"""Shortest paths between the positions of travellers, by Floyd and Warshall's algorithm."""

import math
from collections.abc import Iterator

import numpy as np

from courteous.domains.grounding.states import Condition, truth_table
from courteous.planners.search.transforms.travel import NOWHERE, Travel
from courteous.system.arrays import Floats, Ints
from courteous.system.kernels import kernel


class Routes:
    def __init__(self, travel: Travel, costs: Floats) -> None:
        """`costs` has one for each row of the travel's actions."""
        self._travel = travel
        stops = travel.needs.starts[travel.moves]
        self._origins = travel.needs.items[stops]
        self._targets = travel.ends[stops]
        self.distance, self.first_move = _shortest_paths(travel, self._origins, self._targets, costs[travel.moves])
        """By origin and target: the cost, and the number among the travel's moves of the one to take first."""

        self.nearness = self.distance
        """The distance if the actions that also move a traveller, such as a push, could be taken at will."""
        goes = travel.needs.items != travel.ends
        if goes.sum() > len(travel.moves):
            lengths = costs[travel.needs.owners[goes]]
            self.nearness, _ = _shortest_paths(travel, travel.needs.items[goes], travel.ends[goes], lengths)
        self._last_stops: dict[Condition, Ints] = {}

    def last_stops(self, goal: Condition) -> Ints:
        """For each position, the nearest one that `goal` allows, or NOWHERE."""
        goal = goal.within(self._travel.atoms)
        if goal not in self._last_stops:
            self._last_stops[goal] = self._find_last_stops(goal)
        return self._last_stops[goal]

    def route(self, origin: int, target: int) -> Iterator[int]:
        """The rows of the moves."""
        while origin != target:
            move = self.first_move[origin, target]
            yield int(self._travel.moves[move])
            origin = int(self._targets[move])

    def _find_last_stops(self, goal: Condition) -> Ints:
        travel = self._travel
        own = np.arange(len(travel.places))
        if not goal.atoms:
            return own
        is_asked = truth_table(goal.true, travel.atoms.bit_length())[travel.places]
        asked = np.bincount(travel.traveller[is_asked], minlength=len(travel.travellers))[travel.traveller]
        is_allowed = (asked == is_asked) & ~truth_table(goal.false, travel.atoms.bit_length())[travel.places]
        distance = np.where(is_allowed, self.distance, math.inf)
        nearest = np.where(distance.min(axis=1) < math.inf, distance.argmin(axis=1), NOWHERE)
        return np.where(is_allowed, own, nearest)


def _shortest_paths(travel: Travel, origins: Ints, targets: Ints, lengths: Floats) -> tuple[Floats, Ints]:
    size = len(travel.places)
    distance = np.full((size, size), math.inf)
    first_edge = np.full((size, size), NOWHERE)
    _floyd_warshall(origins, targets, lengths, distance, first_edge)
    return distance, first_edge


@kernel
def _floyd_warshall(origins: Ints, targets: Ints, lengths: Floats, distance: Floats, first_edge: Ints) -> None:
    """SciPy's takes longer to import than a decision takes."""
    for position in range(len(distance)):
        distance[position, position] = 0.0
    for edge in range(len(origins)):
        if lengths[edge] < distance[origins[edge], targets[edge]]:
            distance[origins[edge], targets[edge]] = lengths[edge]
            first_edge[origins[edge], targets[edge]] = edge
    for via in range(len(distance)):
        for origin in range(len(distance)):
            if distance[origin, via] == np.inf:
                continue
            for target in range(len(distance)):
                if distance[origin, via] + distance[via, target] < distance[origin, target]:
                    distance[origin, target] = distance[origin, via] + distance[via, target]
                    first_edge[origin, target] = first_edge[origin, via]
