"""Best-first search over whole states, with deferred evaluation by the FF heuristic and a queue for helpful trips."""

from typing import NamedTuple

import numpy as np

from courteous.planners.search.heuristics.ff import RULES, STAMP, Relaxation, additive, explore, extract, tour
from courteous.planners.search.transforms.encoding import Roads, Rules, advance, all_hold, fare, last_legs, travelled
from courteous.planners.search.workspace import EXHAUSTED, OUT_OF_TIME, OUT_OF_WORK, Workspace
from courteous.system.kernels import Ints, index_rows, is_late, kernel, listed, pop, push, slot_of

_LEAST_NODES = 100  # however large the world
_NODE_WORK = 20


class Tactic(NamedTuple):
    weight: float  # of the heuristic. At 0 it is not used, and the search is optimal
    period: int  # one node in so many comes from the trips that are not helpful; at 1, both kinds share a queue
    work: int
    restarts: int = 0  # if the work runs out, each with more weight and three times the work


RARELY = 2**30  # a period: only when no helpful trip is left
SKIP = Tactic(0.0, 1, 0)


@kernel
def _credit(rules: Rules, memory: Relaxation, trip: int) -> float:
    """What a trip takes off the relaxed plan. It is helpful if that is anything."""
    credit, rule = 0.0, trip
    while rule < rules.conditional[trip + 1]:
        for fact in listed(rules.post, rule):
            if memory.needed[fact] == memory.counts[STAMP]:
                credit = max(credit, memory.cost[fact])
        rule = max(rule + 1, rules.conditional[trip])
    return credit


@kernel
def search(
    rules: Rules,
    roads: Roads,
    memory: Relaxation,
    space: Workspace,
    facts: Ints,
    stops: Ints,
    tactic: Tactic,
    ceiling: float,
    deadline: float,
) -> tuple[int, float, bool]:
    """From `space.rows[0]` to one case, with the rules that `memory` is restricted to, for less than `ceiling`.

    Returns the goal's node or else why there is none, the cost, and whether these rules allow nothing cheaper.
    """
    while True:
        # An unweighted try pays only where nodes are cheap.
        if tactic.weight > 1 or not tactic.restarts or tactic.work >= _LEAST_NODES * memory.counts[RULES]:
            result = _search_once(rules, roads, memory, space, facts, stops, tactic, ceiling, deadline)
            if result[0] != OUT_OF_WORK or not tactic.restarts:
                return result
        tactic = Tactic(1.7 * tactic.weight, tactic.period, 3 * tactic.work, tactic.restarts - 1)


@kernel
def _search_once(
    rules: Rules,
    roads: Roads,
    memory: Relaxation,
    space: Workspace,
    facts: Ints,
    stops: Ints,
    tactic: Tactic,
    ceiling: float,
    deadline: float,
) -> tuple[int, float, bool]:
    rows, links, costs, slots = space.rows, space.links, space.costs, space.slots
    words, width, trips, count = len(rules.derived), rows.shape[1], len(rules.conditional) - 1, 1
    size, queued, backlog = index_rows(rows, 1, width, slots), 0, 0
    node_work = _NODE_WORK + width + (memory.counts[RULES] if tactic.weight else memory.counts[RULES] // 8)
    last_work = space.work[0] + max(tactic.work, _LEAST_NODES * node_work)
    best, least, is_sure = EXHAUSTED, ceiling, tactic.weight == 0 or ceiling == np.inf
    costs[0, 0] = 0.0

    while True:
        node = count - 1
        state, so_far, positions = rows[node], costs[node, 0], rows[node, words:]
        space.work[0] += node_work
        if all_hold(state, facts):
            total = so_far + last_legs(roads, stops, state, words)
            is_sure &= not np.isnan(total)  # the moves might have been allowed earlier
            if total < least:
                best, least = node, total
                if tactic.weight:
                    return best, least, False

        to_go = 0.0
        if tactic.weight:
            explore(rules, roads, memory, state)
            to_go = additive(rules.derived, memory.first, memory.cost, state, facts)
            if to_go < np.inf:
                to_go = extract(rules, memory, state, facts) + tour(rules, roads, memory, positions, stops)
        if space.work[0] > last_work or count == len(rows) or max(queued, backlog) + trips > len(space.queue.keys):
            return (best if best >= 0 else OUT_OF_WORK), least, False
        for trip in memory.rules[: memory.counts[RULES] if to_go < np.inf else 0]:
            if trip >= trips or not all_hold(state, listed(rules.pre, trip)):
                continue
            cost = fare(rules.cost, rules.code, state, trip)
            cost += travelled(rules.needs, roads.traveller, roads.distance, positions, trip)
            if so_far + cost < least:
                credit = _credit(rules, memory, trip) if tactic.weight else 0.0
                priority = so_far + cost + tactic.weight * max(0.0, to_go - credit)
                if credit or tactic.period == 1:
                    queued = push(space.queue, queued, priority, node * trips + trip)
                else:
                    backlog = push(space.backlog, backlog, priority, node * trips + trip)

        while count == node + 1:
            if backlog and (not queued or count % tactic.period == 0):
                edge, backlog = space.backlog.items[0], pop(space.backlog, backlog)
            elif queued and (best < 0 or space.queue.keys[0] < least):
                edge, queued = space.queue.items[0], pop(space.queue, queued)
            else:
                return best, least, is_sure
            parent, trip = edge // trips, edge % trips
            advance(rules, roads.traveller, rows[parent], trip, rows[count])
            slot = slot_of(rows, count, width, slots, size)
            space.work[0] += _NODE_WORK
            if slots[slot] < 0:
                way = travelled(rules.needs, roads.traveller, roads.distance, rows[parent, words:], trip)
                slots[slot], links[count, 0], links[count, 1] = count, parent, trip
                costs[count, 0], count = (
                    costs[parent, 0] + fare(rules.cost, rules.code, rows[parent], trip) + way,
                    count + 1,
                )
        if 2 * count > size:
            size = index_rows(rows, count, width, slots)
        if count % 32 == 0 and is_late(deadline, space.clock):
            return OUT_OF_TIME, least, False
