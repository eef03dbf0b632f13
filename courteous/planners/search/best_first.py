"""Weighted A*, greedy search and uniform-cost search, as one best-first search over whole states.

Evaluation is deferred, and trips that are not helpful wait in a second queue. With a weight of 0 there is no heuristic,
and the plan is optimal. A node keeps only the columns of the state that the chosen rules can change, so its size
follows the things in play and not the size of the site.
"""

import math
from typing import NamedTuple

import numpy as np

from courteous.planners.search.config import BEST_FIRST
from courteous.planners.search.goals import Goals, case_holds
from courteous.planners.search.heuristics.ff import COLUMNS, RULES, Relaxation, credit
from courteous.planners.search.heuristics.guides import FOR_LOOKAHEAD, estimate
from courteous.planners.search.transforms.travel import NOWHERE
from courteous.planners.search.transitions import Model, cost_in, is_applicable, take_last_legs, take_trip, way_to
from courteous.planners.search.workspace import (
    EXHAUSTED,
    OUT_OF_TIME,
    OUT_OF_WORK,
    SO_FAR,
    Workspace,
    close,
    open_root,
    relax,
    room_for,
    slots_for,
)
from courteous.system.arrays import Bools, Ints
from courteous.system.kernels import RowSet, inlined, is_late, pop, push, row_at, subroutine


class SearchConfig(NamedTuple):
    weight: float  # of the heuristic. At 0 it is not used, and the search is optimal
    period: int  # one node in so many comes from the trips that are not helpful; at 1, both kinds share a queue
    work: int
    restarts: int = 0  # if the work runs out, each with more weight and more work
    purpose: int = FOR_LOOKAHEAD  # which picks the heuristic


RARELY = 2**30  # a period: only when no helpful trip is left
SKIP = SearchConfig(weight=0.0, period=1, work=0)


class Target(NamedTuple):
    """One case of one goal, for less than a ceiling."""

    goal: int
    case: int
    ceiling: float
    deadline: float


@inlined
def search(
    model: Model,
    is_refill: Bools,
    memory: Relaxation,
    space: Workspace,
    goals: Goals,
    target: Target,
    config: SearchConfig,
    state: Ints,
) -> tuple[int, float, bool]:
    """From `state`, which is left as it was, with the rules that `memory` is restricted to.

    Returns the goal's node or else why there is none, the cost, and whether these rules allow nothing cheaper.
    """
    columns = memory.columns[: memory.counts[COLUMNS]]
    nodes = RowSet(space.words, len(columns), len(columns), space.slots)
    gather(state, columns, row_at(nodes, 0))
    while True:
        # An unweighted try pays only where nodes are cheap.
        if config.weight > 1 or not config.restarts or config.work >= BEST_FIRST.least_nodes * memory.counts[RULES]:
            result = _search_once(model, is_refill, memory, space, nodes, goals, target, config, state)
            scatter(row_at(nodes, 0), columns, state)
            if result[0] != OUT_OF_WORK or not config.restarts:
                return result
        weight = BEST_FIRST.restart_weight * config.weight
        config = SearchConfig(
            weight, config.period, BEST_FIRST.restart_work * config.work, config.restarts - 1, config.purpose
        )


@inlined
def gather(state: Ints, columns: Ints, row: Ints) -> None:
    for place in range(len(columns)):
        row[place] = state[columns[place]]


@inlined
def scatter(row: Ints, columns: Ints, state: Ints) -> None:
    for place in range(len(columns)):
        state[columns[place]] = row[place]


@inlined
def cost_to_finish(model: Model, goals: Goals, goal: int, case: int, state: Ints) -> float:
    """That of the last legs, which it takes, if the case holds before and after them. Else as in `take_last_legs`."""
    if not case_holds(goals, goal, case, state):
        return np.inf
    cost = take_last_legs(model, goals.stops[goals.legs[case]], state, state[:0])
    return cost if model.roads.is_exact or case_holds(goals, goal, case, state) else np.inf


@inlined
def _length_of_last_legs(model: Model, stops: Ints, state: Ints) -> float:
    total = 0.0
    for position in state[len(model.rules.derived) :]:
        total += np.inf if stops[position] == NOWHERE else model.roads.distance[position, stops[position]]
    return total


@inlined
def _queue_edges(
    model: Model,
    is_refill: Bools,
    memory: Relaxation,
    space: Workspace,
    config: SearchConfig,
    node: int,
    to_go: float,
    ceiling: float,
    sizes: tuple[int, int],
    state: Ints,
) -> tuple[int, int]:
    """Queues each applicable trip as its node times the number of trips, plus its own. Returns both queues' sizes."""
    queued, waiting = sizes
    trips = model.rules.trips
    so_far = space.costs[node, SO_FAR]
    for trip in memory.rules[: memory.counts[RULES]]:
        if trip >= trips or not is_applicable(model, trip, state):
            continue
        cost = so_far + cost_in(model, trip, state) + way_to(model, model.roads.distance, trip, state)
        if not cost < ceiling:
            continue
        saved = credit(model, memory, trip, state) if config.weight > 0 else 0.0
        priority = cost + config.weight * max(0.0, to_go - saved)
        # A relaxed plan cannot see that travel will drain a battery, so a refill always counts as helpful.
        if saved or config.period == 1 or is_refill[trip]:
            queued = push(space.queue, queued, priority, node * trips + trip)
        else:
            waiting = push(space.backlog, waiting, priority, node * trips + trip)
    return queued, waiting


@inlined
def _follow(
    model: Model, space: Workspace, nodes: RowSet, columns: Ints, edge: int, new: int, slots: int, state: Ints
) -> bool:
    """Leaves an edge's successor in `state`. If that was not met before, it becomes the `new` node."""
    parent, trip = divmod(edge, model.rules.trips)
    scatter(row_at(nodes, parent), columns, state)
    cost = take_trip(model, trip, state, state[:0])
    if cost == np.inf:
        return False
    gather(state, columns, row_at(nodes, new))
    return relax(space, nodes, new, slots, parent, trip, space.costs[parent, SO_FAR] + cost) == new


@subroutine
def _search_once(
    model: Model,
    is_refill: Bools,
    memory: Relaxation,
    space: Workspace,
    nodes: RowSet,
    goals: Goals,
    target: Target,
    config: SearchConfig,
    state: Ints,
) -> tuple[int, float, bool]:
    """An edge is evaluated only when it leaves its queue, which is what "deferred" means."""
    columns = memory.columns[: memory.counts[COLUMNS]]
    chosen = memory.rules[: memory.counts[RULES]]
    is_guided = config.weight > 0
    node_work = BEST_FIRST.node_work + len(columns) + (len(chosen) if is_guided else len(chosen) // 8)
    edge_work = BEST_FIRST.node_work + len(columns) + (0 if model.roads.is_exact else BEST_FIRST.walk_work)
    last_work = space.work[0] + max(config.work, BEST_FIRST.least_nodes * node_work * is_guided)
    next_look = space.work[0] + BEST_FIRST.clock_work
    room = room_for(space, len(columns))

    best = EXHAUSTED
    least = target.ceiling
    is_sure = not is_guided or target.ceiling == np.inf
    doubtful = np.inf  # the least cost of a plan that may be real if its last legs are taken sooner
    slots = open_root(space, nodes)
    count = 1
    queued = 0
    waiting = 0

    while True:
        # The newest node is expanded. `state` holds it.
        node = count - 1
        close(space, node)
        so_far = space.costs[node, SO_FAR]
        space.work[0] += node_work
        last_legs = cost_to_finish(model, goals, target.goal, target.case, state)
        scatter(row_at(nodes, node), columns, state)
        if math.isnan(last_legs):
            doubtful = min(doubtful, so_far + _length_of_last_legs(model, goals.stops[goals.legs[target.case]], state))
        elif so_far + last_legs < least:
            best = node
            least = so_far + last_legs
            if is_guided:
                return best, least, False

        if space.work[0] > last_work or count + 1 >= room or max(queued, waiting) + len(chosen) > len(space.queue.keys):
            return (best if best >= 0 else OUT_OF_WORK), least, False
        if space.work[0] > next_look:
            next_look = space.work[0] + BEST_FIRST.clock_work
            if is_late(target.deadline, space.clock):
                return OUT_OF_TIME, least, False

        to_go = estimate(config.purpose, model, memory, goals, target.goal, target.case, state) if is_guided else 0.0
        if to_go < np.inf:
            sizes = _queue_edges(model, is_refill, memory, space, config, node, to_go, least, (queued, waiting), state)
            queued, waiting = sizes

        # Edges are followed until one leads to a new state.
        while count == node + 1:
            if waiting and (not queued or count % config.period == 0):
                edge = space.backlog.items[0]
                waiting = pop(space.backlog, waiting)
            elif queued and (best < 0 or space.queue.keys[0] < least):
                edge = space.queue.items[0]
                queued = pop(space.queue, queued)
            else:
                return best, least, is_sure and doubtful >= least
            space.work[0] += edge_work
            count += _follow(model, space, nodes, columns, edge, count, slots, state)
        slots = slots_for(nodes, count, slots)
