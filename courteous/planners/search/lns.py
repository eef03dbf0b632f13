"""A large-neighbourhood search: every way to weave one thing's trips into a plan.

The plan's other trips keep their order, and the thing's own are free. So an errand is priced by what it adds to this
plan, whether on the way, in the other hand or in the same load, and each end is a state that a real plan reaches.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import Condition, union
from courteous.planners.search.transforms.encoding import (
    Encoding,
    Goals,
    Roads,
    Rules,
    advance,
    all_hold,
    fare,
    last_legs,
    load,
    travelled,
)
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.workspace import Workspace, write_path
from courteous.system.kernels import (
    Floats,
    Ints,
    Lists,
    index_rows,
    ints,
    is_late,
    kernel,
    listed,
    mix,
    pop,
    push,
    slot_of,
)

_NODES_PER_TRIP = 600  # expanded between two of the plan's trips
ENDS_PER_THING = 64


class Loom(NamedTuple):
    free: Lists  # by thing: the trips that move it or change it alone, and the core's trips that those need
    kind: Ints  # by trip. Those of a kind do the same to things, as when a truck is loaded with more or less room
    alike: Lists  # by kind
    lasting: Ints  # words of the atoms by which ends differ. Numbers are not, or each detour would give an end
    registers: int  # so many of a state's first words

    @classmethod
    def of(cls, encoding: Encoding, subjects: Subjects, reset: int) -> "Loom":
        trips = encoding.travel.actions
        own: dict[str, list[int]] = {name: [] for name in subjects.whereabouts}
        kinds: defaultdict[object, list[int]] = defaultdict(list)
        core = []
        for number, trip in enumerate(trips):
            changed = subjects.things(trip.add | trip.delete)
            for name in changed:
                if len(changed) == 1 or trip.writes & subjects.whereabouts[name]:
                    own[name].append(number)
            kinds[Condition(trip.add, trip.delete).within(subjects.of_things) if changed else trip.call].append(number)
            core += [] if changed else [number]
        for numbers in own.values():
            true, false = (union(trips[n].precondition[side] for n in numbers) & ~subjects.numeric for side in (0, 1))
            numbers += [n for n in core if trips[n].add & true or trips[n].delete & false]
        kind = {number: index for index, numbers in enumerate(kinds.values()) for number in numbers}
        lasting = encoding.rows([subjects.everything & ~reset & ~subjects.numeric])[0]
        alike = Lists.of(list(kinds.values()))
        return cls(
            Lists.of(list(own.values())),
            ints(map(kind.__getitem__, range(len(trips)))),
            alike,
            lasting,
            subjects.registers.bit_length() // 64,
        )


class Ends(NamedTuple):
    """Filled with what is found, for each thing in the order of cost."""

    words: Ints
    costs: Floats
    things: Ints
    cases: Ints
    paths: Ints
    codes: Ints


@kernel
def weave(
    rules: Rules,
    roads: Roads,
    loom: Loom,
    space: Workspace,
    start: Ints,
    plan: Ints,
    things: Ints,
    goals: Goals,
    ceiling: float,
    deadline: float,
    ends: Ends,
) -> int:
    """Finds ends that meet a case of `goals` for at most `ceiling`, and returns how many.

    A row is the words of atoms, how many trips of `plan` are behind it, where the last trip ended, the positions and
    the registers. Rows that agree but for those two are taken for the same, which is exact for one traveller and keeps
    many cheap.
    """
    rows, links, costs, slots = space.rows, space.links, space.costs, space.slots
    words, found = len(start), 0
    state, after, skip = rows[-1], rows[-2], loom.registers
    width = words - skip + 2
    for thing in things:
        free, first_end, count, done = listed(loom.free, thing), found, 1, 0
        load(rules, roads, start, after)
        _store(after, rows[0], words, skip, 0, -1)
        costs[0, 0], links[0, 2], size = 0.0, 0, index_rows(rows, 1, width, slots)
        queue, backlog, queued, waiting = space.backlog, space.queue, 0, push(space.queue, 0, 0.0, 0)
        while waiting and not is_late(deadline, space.clock):
            while done < len(plan) and plan[done] in free:
                done += 1
            queue, backlog, queued, waiting, expanded = backlog, queue, waiting, 0, 0
            following = listed(loom.alike, loom.kind[plan[done]]) if done < len(plan) else plan[:0]
            while queued and expanded < _NODES_PER_TRIP and count + len(free) + len(following) < len(rows) - 2:
                node, queued = queue.items[0], pop(queue, queued)
                if links[node, 2]:
                    continue
                links[node, 2], expanded, so_far = 1, expanded + 1, costs[node, 0]
                space.work[0] += len(free) + len(following)
                for column in range(len(state) - 2):
                    state[column] = rows[node, _column(column, words, skip, len(state))]

                if done == len(plan):
                    found = _finish(roads, goals, loom.lasting, space, state, node, ceiling, ends, first_end, found)

                for number in range(len(free) + len(following)):
                    is_next = number >= len(free)
                    trip = following[number - len(free)] if is_next else free[number]
                    if not all_hold(state, listed(rules.pre, trip)):
                        continue
                    way = travelled(rules.needs, roads.traveller, roads.distance, state[words:], trip)
                    cost, stops = so_far + fare(rules.cost, rules.code, state, trip) + way, listed(rules.needs, trip)
                    if cost > ceiling or cost == np.inf:
                        continue
                    advance(rules, roads.traveller, state, trip, after)
                    last = after[words + roads.traveller[stops[0]]] if len(stops) else rows[node, width - 1]
                    _store(after, rows[count], words, skip, rows[node, width - 2] + is_next, last)
                    slot = slot_of(rows, count, width, slots, size)
                    child = slots[slot] + 0
                    if child < 0:
                        child, slots[slot], links[count, 2], count = count, count, 0, count + 1
                        size = index_rows(rows, count, width, slots) if 2 * count > size else size
                    elif links[child, 2] or cost >= costs[child, 0]:
                        continue
                    else:
                        _store(after, rows[child], words, skip, rows[child, width - 2], last)
                    links[child, 0], links[child, 1], costs[child, 0] = node, trip, cost
                    if is_next:
                        waiting = push(backlog, waiting, cost, child)
                    else:
                        queued = push(queue, queued, cost, child)
            done += 1
        for at in range(first_end, found):
            ends.things[at] = thing
    return found


@kernel
def _column(column: int, words: int, skip: int, width: int) -> int:
    """Where a row has this column of a state."""
    return width - skip + column if column < skip else column - skip + 2 * (column >= words)


@kernel
def _store(state: Ints, row: Ints, words: int, skip: int, behind: int, last: int) -> None:
    for column in range(len(row) - 2):
        row[_column(column, words, skip, len(row))] = state[column]
    row[words - skip], row[words - skip + 1] = behind, last


@kernel
def _finish(
    roads: Roads,
    goals: Goals,
    lasting: Ints,
    space: Workspace,
    state: Ints,
    node: int,
    ceiling: float,
    ends: Ends,
    first: int,
    count: int,
) -> int:
    """Records a state that meets a case, in place of a dearer end like it since `first`. Returns the new count."""
    words, code, at = len(lasting), 0, first
    for word in range(words):
        code = mix(code + (state[word] & lasting[word]))
    while at < count and ends.codes[at] != code:
        at += 1
    for case in range(len(goals.legs) if at < first + ENDS_PER_THING else 0):
        stops = goals.stops[goals.legs[case]]
        if not all_hold(state, listed(goals.facts, case)):
            continue
        cost = space.costs[node, 0] + last_legs(roads, stops, state, words)
        is_better = cost <= ceiling and cost < (ends.costs[at] if at < count else np.inf)
        if is_better and write_path(space.links, node, ends.paths[at]):
            ends.costs[at], ends.cases[at], ends.codes[at], count = cost, case, code, max(count, at + 1)
            for word in range(words):
                ends.words[at, word] = state[word]
            for traveller in range(len(roads.guards.starts) - 1):
                atom = roads.atom[stops[state[words + traveller]]]
                ends.words[at, atom >> 6] |= 1 << (atom & 63)
    return count
