"""The compiled loops. A node is a row of 64-bit words of atoms, followed by each traveller's position."""

import heapq
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

EXHAUSTED = -1  # no plan costs less than the ceiling
OUT_OF_ROOM = -2


class Steps(NamedTuple):
    """One row for each step."""

    true: Ints
    false: Ints
    add: Ints
    delete: Ints
    written: Ints  # the numbers of the atoms added or deleted, then -1
    needs: Ints
    ends: Ints
    cost: Floats


class Heuristic(NamedTuple):
    """Tables of lower bounds: the sum of the first `summed`, plus the greatest of the rest.

    A state's row in table `t` starts at `offsets[t]` plus `weights[atom, t]` for each true atom. Summed tables
    have a column for each position, of which the highest for any traveller counts.
    """

    values: Floats
    offsets: Ints
    weights: Ints
    summed: int


class Target(NamedTuple):
    true: Ints
    false: Ints
    last_leg: Floats  # from each position to one that the goal allows


@njit(cache=True)  # type: ignore[untyped-decorator]
def fill_table(
    values: Floats,
    edges: Ints,
    costs: Floats,
    needs: Ints,
    ends: Ints,
    charged: Ints,
    traveller: Ints,
    distance: Floats,
) -> None:
    """Lower `values[state, position]`, which is 0 at goals and infinite elsewhere, to the cost of reaching one.

    Each edge is (state, next state, step). Only one traveller's position is known at a time, and only
    `charged` steps pay for the trip to them; one that involves another traveller makes that one the known one.
    """
    changed = True
    while changed:
        changed = False
        for edge in range(len(edges)):
            source, target, step = edges[edge, 0], edges[edge, 1], edges[edge, 2]
            for position in range(values.shape[1]):
                cost, after = costs[step], position
                if needs.shape[1] and needs[step, traveller[position]] >= 0:
                    trip = distance[position, needs[step, traveller[position]]]
                    cost += trip if charged[step] or trip == np.inf else 0.0
                    after = ends[step, traveller[position]]
                elif charged[step]:
                    for other in range(ends.shape[1]):
                        after = ends[step, other] if ends[step, other] >= 0 else after
                if cost + values[target, after] < values[source, position]:
                    values[source, position] = cost + values[target, after]
                    changed = True


@njit(cache=True, inline="always")  # type: ignore[untyped-decorator]
def _slot(nodes: Ints, node: int, slots: NDArray[np.int32], size: int) -> int:
    """Where the first `size` slots hold a node equal to this one, or else where they would."""
    code = 0
    for column in range(nodes.shape[1]):
        code = (code ^ nodes[node, column]) * 0x2545F4914F6CDD1D
        code ^= code >> 29
    slot = (code * 0x2545F4914F6CDD1D >> 32) & (size - 1)
    while slots[slot] >= 0:
        column = 0
        while column < nodes.shape[1] and nodes[slots[slot], column] == nodes[node, column]:
            column += 1
        if column == nodes.shape[1]:
            break
        slot = (slot + 1) & (size - 1)
    return slot


@njit(cache=True)  # type: ignore[untyped-decorator]
def best_first(
    steps: Steps,
    heuristic: Heuristic,
    target: Target,
    distance: Floats,
    weight: float,
    ceiling: float,
    nodes: Ints,
    links: NDArray[np.int32],
    costs: Floats,
    slots: NDArray[np.int32],
) -> int:
    """Weighted A* from `nodes[0]`, within the rows that `nodes` has. Optimal if `weight` is 1.

    Returns the goal's node, from which `links` leads back as (parent, step, is closed), or else why not.
    """
    true, false, add, delete, written, needs, ends, step_cost = steps
    values, offsets, weights, summed = heuristic
    words, travellers, tables = true.shape[1], needs.shape[1], len(offsets)
    rows, next_rows = np.empty(tables, np.int64), np.empty(tables, np.int64)
    count, size = 1, 256
    slots[:size] = -1
    slots[_slot(nodes, 0, slots, size)] = 0
    links[0, 0], links[0, 2], costs[0, 0] = -1, 0, 0.0
    queue = [(0.0, 0.0, 0)]
    best, best_cost = EXHAUSTED, ceiling

    while queue:
        priority, _, node = heapq.heappop(queue)
        if best >= 0 and priority >= best_cost:
            break
        if links[node, 2]:
            continue
        links[node, 2] = 1
        so_far = costs[node, 0]

        unmet = 0
        for word in range(words):
            unmet |= target.true[word] & ~nodes[node, word] | target.false[word] & nodes[node, word]
        if not unmet:
            total = so_far
            for traveller in range(travellers):
                total += target.last_leg[nodes[node, words + traveller]]
            if total < best_cost:
                best, best_cost = node, total
            if total == so_far:
                break

        rows[:] = offsets
        for atom in range(len(weights)):
            if nodes[node, atom >> 6] >> (atom & 63) & 1:
                for table in range(tables):
                    rows[table] += weights[atom, table]

        for step in range(len(true)):
            unmet = 0
            for word in range(words):
                unmet |= true[step, word] & ~nodes[node, word] | false[step, word] & nodes[node, word]
            if unmet:
                continue
            if count == len(nodes):
                return OUT_OF_ROOM

            # The successor is built in the first free row, and stays there only if it is new.
            cost, matters = so_far + step_cost[step], False
            for word in range(words):
                nodes[count, word] = nodes[node, word] & ~delete[step, word] | add[step, word]
                matters |= nodes[count, word] != nodes[node, word]
            for traveller in range(travellers):
                position = nodes[node, words + traveller]
                if needs[step, traveller] >= 0:
                    cost += distance[position, needs[step, traveller]]
                    position = ends[step, traveller]
                    matters |= position != needs[step, traveller]
                nodes[count, words + traveller] = position
            if not matters or cost == np.inf:
                continue

            slot = _slot(nodes, count, slots, size)
            child: int = slots[slot] + 0  # widened to 64 bits, as the queue needs
            if child < 0:
                for table in range(tables):
                    next_rows[table] = rows[table]
                for column in range(written.shape[1]):
                    atom = written[step, column]
                    if atom < 0:
                        break
                    change = (nodes[count, atom >> 6] >> (atom & 63) & 1) - (nodes[node, atom >> 6] >> (atom & 63) & 1)
                    for table in range(tables):
                        next_rows[table] += change * weights[atom, table]
                estimate = 0.0
                for table in range(summed, tables):
                    estimate = max(estimate, values[next_rows[table]])
                for table in range(summed):
                    highest = 0.0 if travellers else values[next_rows[table]]
                    for traveller in range(travellers):
                        highest = max(highest, values[next_rows[table] + nodes[count, words + traveller]])
                    estimate += highest
                if cost + estimate >= ceiling:
                    continue
                child, slots[slot], costs[count, 1], links[count, 2] = count, count, estimate, 0
                count += 1
                if 2 * count > size:
                    size *= 4
                    slots[:size] = -1
                    for known in range(count):
                        slots[_slot(nodes, known, slots, size)] = known
            elif links[child, 2] or cost >= costs[child, 0]:
                continue
            links[child, 0], links[child, 1], costs[child, 0] = node, step, cost
            heapq.heappush(queue, (cost + weight * costs[child, 1], costs[child, 1], child))
    return best
