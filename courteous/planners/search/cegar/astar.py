"""Optimal search on a projection, by A* with pattern databases.

A node is a row of 64-bit words of the projection's atoms, followed by each traveller's position.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import Condition, State
from courteous.planners.budget import Budget, OutOfTimeError
from courteous.planners.search.cegar.pattern_databases import Pattern
from courteous.planners.search.cegar.projection import Abstraction, AbstractTrips
from courteous.planners.search.config import BEST_FIRST, CEGAR
from courteous.planners.search.transforms.routes import Routes
from courteous.planners.search.transforms.travel import NOWHERE, Travel
from courteous.planners.search.workspace import (
    EXHAUSTED,
    OUT_OF_TIME,
    OUT_OF_WORK,
    SO_FAR,
    TO_GO,
    Workspace,
    close,
    open_root,
    relax,
    room_for,
    slots_for,
    workspace,
    write_path,
)
from courteous.system.arrays import Floats, Ints, zeros
from courteous.system.kernels import (
    RowSet,
    copy,
    inlined,
    is_late,
    kernel,
    lowest_bit,
    pop,
    push,
    row_at,
)

_TIE_BREAK = 1 + 2**-40  # on the estimate, so that of equal totals the one nearest the goal comes first


class Found(NamedTuple):
    """What a search of a projection gives."""

    trips: list[int] | None  # None if no plan was found
    bound: float  # no plan costs less
    work: int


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


class _Task(NamedTuple):
    start: Ints
    true: Ints  # words of the goal
    false: Ints
    last_leg: Floats  # from each position to one that the goal allows
    distance: Floats
    path: Ints  # for the plan, as `write_path` leaves it


class AStar:
    def __init__(self, abstraction: Abstraction, travel: Travel, routes: Routes) -> None:
        self._abstraction = abstraction
        self._travel = travel
        self._routes = routes

    def search(
        self, start: State, goal: Condition, patterns: Sequence[Pattern], ceiling: float, work: int, budget: Budget
    ) -> Found:
        """Only plans that cost less than `ceiling` count."""
        pack = self._abstraction.pack
        distance = self._routes.distance
        stops = self._routes.last_stops(goal)
        last_leg = np.where(stops == NOWHERE, math.inf, distance[np.arange(len(stops)), stops])
        first_node = np.concatenate([pack(start), self._travel.positions(start)])
        path = np.empty(BEST_FIRST.longest_plan, np.int64)
        task = _Task(first_node, pack(goal.true), pack(goal.false), last_leg, distance, path)

        space = workspace()
        heuristic = self._heuristic(patterns)
        node, bound = _astar(self._abstraction.trips, heuristic, task, space, float(ceiling), work, budget.deadline)
        if node == OUT_OF_TIME:
            raise OutOfTimeError
        if node < 0:
            return Found(None, bound, int(space.work[0]))
        return Found(task.path[1 : task.path[0] + 1].tolist(), bound, int(space.work[0]))

    def _heuristic(self, patterns: Sequence[Pattern]) -> _Heuristic:
        atoms = self._abstraction.atoms
        weights = np.zeros((len(atoms), len(patterns)), np.int64)
        offsets = zeros(len(patterns))
        size = 0
        for column, pattern in enumerate(patterns):
            weights[atoms.searchsorted(pattern.atoms), column] = pattern.weights * pattern.values.shape[1]
            offsets[column] = size
            size += pattern.values.size
        values = np.concatenate([np.empty(0), *(pattern.values.ravel() for pattern in patterns)])
        summed = sum(pattern.is_summed for pattern in patterns)
        return _Heuristic(values, offsets, weights, summed, offsets.copy(), offsets.copy())


@inlined
def _shift_rows(heuristic: _Heuristic, atoms: int, word: int, direction: int, rows: Ints) -> None:
    """Adds to `rows` the weights of the atoms in one word, or with a direction of -1 takes them off."""
    while atoms:
        atom = 64 * word + lowest_bit(atoms)
        for pattern in range(len(rows)):
            rows[pattern] += direction * heuristic.weights[atom, pattern]
        atoms &= atoms - 1


@inlined
def _find_rows(heuristic: _Heuristic, state: Ints, words: int) -> None:
    """Fills `heuristic.here`."""
    copy(heuristic.offsets, heuristic.here)
    for word in range(words):
        _shift_rows(heuristic, state[word], word, 1, heuristic.here)


@inlined
def _estimate(heuristic: _Heuristic, parent: Ints, child: Ints, words: int) -> float:
    """Of a child, once `heuristic.here` has its parent's rows."""
    rows = heuristic.there
    copy(heuristic.here, rows)
    for word in range(words):
        _shift_rows(heuristic, child[word] & ~parent[word], word, 1, rows)
        _shift_rows(heuristic, parent[word] & ~child[word], word, -1, rows)

    estimate = 0.0
    for pattern in range(heuristic.summed, len(rows)):
        estimate = max(estimate, heuristic.values[rows[pattern]])
    for pattern in range(heuristic.summed):
        highest = heuristic.values[rows[pattern]] if len(child) == words else 0.0
        for position in child[words:]:
            highest = max(highest, heuristic.values[rows[pattern] + position])
        estimate += highest
    return estimate


@inlined
def _meets(true: Ints, false: Ints, state: Ints) -> bool:
    unmet = 0
    for word in range(len(true)):
        unmet |= true[word] & ~state[word] | false[word] & state[word]
    return not unmet


@inlined
def _take(trips: AbstractTrips, trip: int, distance: Floats, parent: Ints, child: Ints) -> float:
    """Writes the successor. Returns the cost with travel, or infinity if the trip does nothing but travel."""
    words = trips.true.shape[1]
    cost = trips.cost[trip]
    does_more = False
    for word in range(words):
        child[word] = parent[word] & ~trips.delete[trip, word] | trips.add[trip, word]
        does_more |= child[word] != parent[word]
    for traveller in range(trips.needs.shape[1]):
        position = parent[words + traveller]
        needed = trips.needs[trip, traveller]
        if needed != NOWHERE:
            cost += distance[position, needed]
            position = trips.ends[trip, traveller]
            does_more |= position != needed
        child[words + traveller] = position
    return float(cost) if does_more else np.inf


@inlined
def _with_last_legs(task: _Task, state: Ints, cost: float) -> float:
    for position in state[len(task.true) :]:
        cost += task.last_leg[position]
    return cost


@inlined
def _is_hopeless(early_bound: float, bound: float, ceiling: float) -> bool:
    """From the bounds after a sixteenth and a quarter of the work. Each fourfold adds about as much as the last."""
    return ceiling - bound > max(CEGAR.hope * (bound - early_bound), CEGAR.near * ceiling)


@kernel
def _astar(
    trips: AbstractTrips,
    heuristic: _Heuristic,
    task: _Task,
    space: Workspace,
    ceiling: float,
    work: int,
    deadline: float,
) -> tuple[int, float]:
    """Returns the goal's node or else why there is none, and a lower bound on a plan's cost."""
    words = len(task.true)
    nodes = RowSet(space.words, len(task.start), len(task.start), space.slots)
    room = room_for(space, len(task.start))
    copy(task.start, row_at(nodes, 0))
    slots = open_root(space, nodes)
    space.costs[0, TO_GO] = 0.0
    count = 1
    queued = push(space.queue, 0, 0.0, 0)
    expanded = 0
    best = EXHAUSTED
    least = ceiling
    early_bound = 0.0
    next_review = work // 16 if work >= CEGAR.long_search_work and ceiling < np.inf else work + 1

    while queued:
        node = space.queue.items[0]
        queued = pop(space.queue, queued)
        if not close(space, node):
            continue
        state = row_at(nodes, node)
        so_far = space.costs[node, SO_FAR]
        bound = so_far + space.costs[node, TO_GO]
        if bound >= least:
            break

        if _meets(task.true, task.false, state):
            total = _with_last_legs(task, state, so_far)
            if total < least:
                best = node
                least = total
            if total == so_far:
                break

        expanded += 1
        if space.work[0] > work or max(count, queued) + len(trips.cost) >= room:
            return OUT_OF_WORK, bound
        if space.work[0] > next_review:
            if early_bound and _is_hopeless(early_bound, bound, least):
                return OUT_OF_WORK, bound
            next_review = work + 1 if early_bound else work // 4
            early_bound = bound
        if expanded % CEGAR.clock_nodes == 0 and is_late(deadline, space.clock):
            return OUT_OF_TIME, bound
        space.work[0] += 4 + (len(trips.cost) + len(heuristic.weights)) // 16

        _find_rows(heuristic, state, words)
        for trip in range(len(trips.cost)):
            if not _meets(trips.true[trip], trips.false[trip], state):
                continue
            # The successor is built in the first free row, and stays there only if it is new.
            successor = row_at(nodes, count)
            cost = so_far + _take(trips, trip, task.distance, state, successor)
            if cost >= least:
                continue
            space.work[0] += 1
            estimate = _estimate(heuristic, state, successor, words)
            if cost + estimate >= least:
                continue

            space.work[0] += 3
            child = relax(space, nodes, count, slots, node, trip, cost)
            if child < 0:
                continue
            if child == count:
                space.costs[child, TO_GO] = estimate
                count += 1
                slots = slots_for(nodes, count, slots)
            queued = push(space.queue, queued, cost + _TIE_BREAK * estimate, child)
    if best >= 0 and not write_path(space.links, best, task.path):
        return OUT_OF_WORK, least
    return best, least
