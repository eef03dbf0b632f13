"""Optimal search on a projection, by A* with pattern databases.

A node is a row of 64-bit words of the projection's atoms, followed by each traveller's position.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import Condition, State, bits
from courteous.planners.budget import Budget, OutOfTimeError
from courteous.planners.search.cegar.pattern_databases import Pattern
from courteous.planners.search.cegar.projection import Found, Projection
from courteous.planners.search.transforms.travel import NOWHERE
from courteous.planners.search.workspace import EXHAUSTED, OUT_OF_TIME, OUT_OF_WORK, Workspace, workspace
from courteous.system.kernels import Floats, Ints, Lists, index_rows, is_late, kernel, listed, pop, push, slot_of


class _Trips(NamedTuple):
    """One row for each."""

    true: Ints
    false: Ints
    add: Ints
    delete: Ints
    written: Lists  # the numbers of the atoms added or deleted
    needs: Ints
    ends: Ints
    cost: Floats


class _Heuristic(NamedTuple):
    """The sum of the first `summed` patterns, plus the greatest of the rest.

    A state's row in pattern `p` starts at `offsets[p]` plus `weights[atom, p]` for each true atom. Summed patterns
    have a column for each position, of which the highest for any traveller counts.
    """

    values: Floats
    offsets: Ints
    weights: Ints
    summed: int
    here: Ints  # working memory for the rows of a state
    there: Ints  # and of its successor


class _Target(NamedTuple):
    true: Ints
    false: Ints
    last_leg: Floats  # from each position to one that the goal allows


class AStar:
    def __init__(self, projection: Projection) -> None:
        self._travel = travel = projection.structure.travel
        self._atoms = projection.atoms & ~travel.atoms
        self._local = {atom: number for number, atom in enumerate(bits(self._atoms))}
        self._words = len(self._local) // 64 + 1
        trips, shape = projection.trips, (len(projection.trips), len(travel.travellers))
        self._trips = _Trips(
            self._pack([trip.precondition.true for trip in trips]),
            self._pack([trip.precondition.false for trip in trips]),
            self._pack([trip.add for trip in trips]),
            self._pack([trip.delete for trip in trips]),
            Lists.of([[self._local[atom] for atom in bits(trip.add | trip.delete)] for trip in trips]),
            np.array([trip.needs for trip in trips], np.int64).reshape(shape),
            np.array([trip.ends for trip in trips], np.int64).reshape(shape),
            np.array([choices[0].cost for choices in projection.choices], np.float64),
        )

    def search(
        self, start: State, goal: Condition, patterns: Sequence[Pattern], ceiling: float, work: int, budget: Budget
    ) -> Found:
        """Only plans that cost less than `ceiling` count."""
        travel = self._travel
        state, true, false = self._pack([start, goal.true, goal.false])
        stops = np.array(travel.last_stops(goal), np.int64)
        last_leg = np.where(stops == NOWHERE, math.inf, travel.distance[np.arange(len(stops)), stops])
        space = workspace(self._words + len(travel.travellers))
        space.rows[0] = [*state, *travel.positions(start)]
        task = self._trips, self._heuristic(patterns), _Target(true, false, last_leg), travel.distance
        node, bound = _best_first(*task, space, float(ceiling), work, budget.deadline)
        if node == OUT_OF_TIME:
            raise OutOfTimeError
        trips = []
        while node > 0:
            node, trip, _ = space.links[node].tolist()
            trips.append(trip)
        return Found(trips[::-1] if node == 0 else None, bound, int(space.work[0]))

    def _pack(self, sets: Sequence[int]) -> Ints:
        local, size = self._local, 8 * self._words
        packed = (sum([1 << local[atom] for atom in bits(atoms & self._atoms)]) for atoms in sets)
        return np.frombuffer(bytearray().join([each.to_bytes(size, "little") for each in packed]), "<i8").reshape(
            len(sets), self._words
        )

    def _heuristic(self, patterns: Sequence[Pattern]) -> _Heuristic:
        weights = np.zeros((len(self._local), len(patterns)), np.int64)
        offsets, size = np.empty(len(patterns), np.int64), 0
        for column, pattern in enumerate(patterns):
            width = pattern.values.shape[1]
            for atom, weight in pattern.weights.items():
                weights[self._local[atom], column] = weight * width
            offsets[column], size = size, size + pattern.values.size
        values = np.concatenate([np.empty(0), *(pattern.values.ravel() for pattern in patterns)])
        summed = sum(pattern.is_summed for pattern in patterns)
        return _Heuristic(values, offsets, weights, summed, offsets.copy(), offsets.copy())


@kernel
def _estimate(values: Floats, rows: Ints, summed: int, positions: Ints) -> float:
    estimate = 0.0
    for pattern in range(summed, len(rows)):
        estimate = max(estimate, values[rows[pattern]])
    for pattern in range(summed):
        highest = 0.0 if len(positions) else values[rows[pattern]]
        for position in positions:
            highest = max(highest, values[rows[pattern] + position])
        estimate += highest
    return estimate


@kernel
def _best_first(
    trips: _Trips,
    heuristic: _Heuristic,
    target: _Target,
    distance: Floats,
    space: Workspace,
    ceiling: float,
    work: int,
    deadline: float,
) -> tuple[int, float]:
    """From `space.rows[0]`. Returns the goal's node or else why there is none, and a lower bound on a plan's cost."""
    true, false, add, delete, written, needs, ends, trip_cost = trips
    values, offsets, weights, summed, here, there = heuristic
    nodes, links, costs, slots, queue = space.rows, space.links, space.costs, space.slots, space.queue
    words, width, travellers, patterns = true.shape[1], nodes.shape[1], needs.shape[1], len(offsets)
    count, expanded, size = 1, 0, index_rows(nodes, 1, width, slots)
    links[0, 2], costs[0, 0], costs[0, 1] = 0, 0.0, 0.0
    queued, best, least = push(queue, 0, 0.0, 0), EXHAUSTED, ceiling

    while queued:
        node, queued = queue.items[0], pop(queue, queued)
        if links[node, 2]:
            continue
        links[node, 2], so_far, expanded = 1, costs[node, 0], expanded + 1
        bound = so_far + costs[node, 1]
        if bound >= least:
            break

        unmet = 0
        for word in range(words):
            unmet |= target.true[word] & ~nodes[node, word] | target.false[word] & nodes[node, word]
        if not unmet:
            total = so_far
            for traveller in range(travellers):
                total += target.last_leg[nodes[node, words + traveller]]
            if total < least:
                best, least = node, total
            if total == so_far:
                break
        if space.work[0] > work or max(count, queued) + len(true) >= len(nodes):
            return OUT_OF_WORK, bound
        if expanded % 256 == 0 and is_late(deadline, space.clock):
            return OUT_OF_TIME, bound
        space.work[0] += 4 + (len(true) + len(weights)) // 16

        for pattern in range(patterns):
            here[pattern] = offsets[pattern]
        for atom in range(len(weights)):
            if nodes[node, atom >> 6] >> (atom & 63) & 1:
                for pattern in range(patterns):
                    here[pattern] += weights[atom, pattern]

        for trip in range(len(true)):
            unmet = 0
            for word in range(words):
                unmet |= true[trip, word] & ~nodes[node, word] | false[trip, word] & nodes[node, word]
            if unmet:
                continue

            # The successor is built in the first free row, and stays there only if it is new.
            cost, matters = so_far + trip_cost[trip], False
            for word in range(words):
                nodes[count, word] = nodes[node, word] & ~delete[trip, word] | add[trip, word]
                matters |= nodes[count, word] != nodes[node, word]
            for traveller in range(travellers):
                position = nodes[node, words + traveller]
                if needs[trip, traveller] >= 0:
                    cost += distance[position, needs[trip, traveller]]
                    position = ends[trip, traveller]
                    matters |= position != needs[trip, traveller]
                nodes[count, words + traveller] = position
            if not matters or cost >= least:
                continue

            space.work[0] += 1
            for pattern in range(patterns):
                there[pattern] = here[pattern]
            for atom in listed(written, trip):
                change = (nodes[count, atom >> 6] >> (atom & 63) & 1) - (nodes[node, atom >> 6] >> (atom & 63) & 1)
                for pattern in range(patterns):
                    there[pattern] += change * weights[atom, pattern]
            estimate = _estimate(values, there, summed, nodes[count, words:])
            if cost + estimate >= least:
                continue

            space.work[0] += 3
            slot = slot_of(nodes, count, width, slots, size)
            child = slots[slot] + 0  # widened to 64 bits
            if child < 0:
                child, slots[slot], costs[count, 1], links[count, 2], count = count, count, estimate, 0, count + 1
                size = index_rows(nodes, count, width, slots) if 2 * count > size else size
            elif links[child, 2] or cost >= costs[child, 0]:
                continue
            links[child, 0], links[child, 1], costs[child, 0] = node, trip, cost
            # Of equal totals, the one nearest the goal comes first.
            queued = push(queue, queued, cost + estimate * (1 + 2**-40), child)
    return best, least
