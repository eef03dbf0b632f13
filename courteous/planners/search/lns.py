"""Large-neighbourhood search: every way to plan one thing's trips anew within a plan.

The plan's other trips keep their order, and the thing's own are free. So an errand is priced by what it adds to this
plan, whether on the way, in the other hand or in the same load, and each end is a state that a real plan reaches.
The search is by uniform cost, in one layer for each of the plan's other trips.
"""

from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import atoms_at
from courteous.planners.search.best_first import cost_to_finish, gather, scatter
from courteous.planners.search.config import BEST_FIRST
from courteous.planners.search.encoding import Encoding
from courteous.planners.search.goals import Goals
from courteous.planners.search.heuristics.ff import COLUMNS, keep_column, restrict
from courteous.planners.search.things_in_play import Scratch
from courteous.planners.search.transitions import (
    Model,
    cost_in,
    is_applicable,
    load,
    take_trip,
    unload,
    way_to,
)
from courteous.planners.search.workspace import (
    SO_FAR,
    Workspace,
    close,
    open_root,
    relax,
    room_for,
    slots_for,
    write_path,
)
from courteous.system.arrays import Floats, Ints, Lists, ints, marked, zeros
from courteous.system.kernels import (
    RowSet,
    inlined,
    is_late,
    kernel,
    listed,
    mix,
    mixed,
    pop,
    push,
    row_at,
)


class Neighbourhoods(NamedTuple):
    free: Lists  # by thing: the trips that move it or change it alone, and the core's that those need. Then all trips
    kind: Ints  # by trip. Those of a kind do the same to things, as when a truck is loaded with more or less room
    alike: Lists  # by kind
    telling: Ints  # words of the atoms that tell two nodes apart. Numbers and doors do not, or each detour would
    lasting: Ints  # the same for two ends

    @classmethod
    def of(cls, encoding: Encoding, reset: int) -> "Neighbourhoods":
        subjects = encoding.subjects
        trips = np.arange(len(encoding.travel.trips))
        effects = encoding.post.take(trips)
        kind = _kinds(encoding, effects)
        by_travel = atoms_at(encoding.post.take(encoding.navigation).items >> 1)
        telling = subjects.everything & ~subjects.numeric & ~by_travel
        words = encoding.words_of([telling, telling & ~reset])
        alike = Lists.grouped(int(kind.max(initial=-1)) + 1, kind, trips)
        free = Lists.stacked([_free_trips(encoding, effects), Lists(ints([0, len(trips)]), trips)])
        return cls(free, kind, alike, words[0], words[1])


def _kinds(encoding: Encoding, effects: Lists) -> Ints:
    of_things = effects.where(encoding.subjects.things_of_atom.lengths[effects.items >> 1] > 0)
    codes = zeros(effects.size)
    np.add.at(codes, of_things.owners, mixed(of_things.items))
    calls = encoding.travel.actions.call[encoding.travel.trips]
    kinds: Ints = np.unique(np.where(of_things.lengths > 0, codes, mixed(-1 - calls)), return_inverse=True)[1]
    return kinds


def _free_trips(encoding: Encoding, effects: Lists) -> Lists:
    subjects = encoding.subjects
    count = len(subjects.names)
    atoms = effects._replace(items=effects.items >> 1)
    things = atoms.through(subjects.things_of_atom)
    changed = Lists.sets(effects.size, things.owners, things.items)
    moved = atoms.through(subjects.placed_by_atom)
    is_own = (changed.lengths[changed.owners] == 1) | changed.among(moved)
    own = changed.where(is_own).transposed(count)

    is_core = (changed.lengths == 0) & ~marked(encoding.rule_count, encoding.navigation)[: effects.size]
    achievers = effects.where(is_core[effects.owners]).transposed(encoding.fact_count)
    needed = own.through(encoding.pre)
    needed = needed.where(achievers.lengths[needed.items] > 0)
    helpers = Lists.sets(count, needed.owners, needed.items).through(achievers)
    return own.beside(Lists.sets(count, helpers.owners, helpers.items))


class Request(NamedTuple):
    start: Ints  # words
    plan: Ints  # trips
    things: Ints
    ceiling: float
    work: int  # once this is spent, no further thing is begun
    deadline: float
    most_nodes: int  # that are expanded between two trips of the plan
    most_ends: int  # for one thing


class Ends(NamedTuple):
    """Filled with what is found, thing by thing."""

    words: Ints
    costs: Floats
    things: Ints
    cases: Ints
    paths: Ints
    codes: Ints


@kernel
def replan(
    model: Model, scratch: Scratch, sets: Neighbourhoods, space: Workspace, goals: Goals, request: Request, ends: Ends
) -> int:
    """Finds ends that meet a case of the one goal for at most the ceiling, and returns how many."""
    found = 0
    for thing in request.things:
        if space.work[0] > request.work or is_late(request.deadline, space.clock):
            break
        load(model, request.start, scratch.state)
        space.work[0] += len(request.start)
        first = found
        found = _replan_thing(model, scratch, sets, space, goals, request, listed(sets.free, thing), ends, first)
        for end in range(first, found):
            ends.things[end] = thing
    return found


@inlined
def _keep_columns(model: Model, scratch: Scratch, sets: Neighbourhoods, plan: Ints, free: Ints) -> None:
    """Lists in `scratch.part` all that may change, with every number, since the ends must be exact."""
    memory = scratch.part
    restrict(model, scratch.columns, memory, 0)
    for fluent in range(scratch.things.fluents):
        keep_column(memory, fluent)
    for place in range(len(plan) + 1):
        for trip in listed(sets.alike, sets.kind[plan[place]]) if place < len(plan) else free:
            for column in listed(scratch.columns.of_rule, trip):
                keep_column(memory, column)
            for effect in range(model.rules.conditional[trip], model.rules.conditional[trip + 1]):
                keep_column(memory, model.rules.post.items[model.rules.post.starts[effect]] >> 7)


@inlined
def _store(sets: Neighbourhoods, state: Ints, columns: Ints, layer: int, last_stop: int, row: Ints) -> None:
    """A row has the telling atoms, the layer and where the last trip ended, which are its key; and then the state.

    To take only the last stop for the positions is exact for one traveller, and keeps many cheap.
    """
    for place in range(len(columns)):
        column = columns[place]
        row[place] = state[column] & sets.telling[column] if column < len(sets.telling) else 0
    row[len(columns)] = layer
    row[len(columns) + 1] = last_stop
    gather(state, columns, row[len(columns) + 2 :])


@inlined
def _is_affordable(model: Model, trip: int, state: Ints, so_far: float, ceiling: float) -> bool:
    if not is_applicable(model, trip, state):
        return False
    return not so_far + cost_in(model, trip, state) + way_to(model, model.roads.distance, trip, state) > ceiling


@inlined
def _last_stop(model: Model, trip: int, earlier: int) -> int:
    """Where a trip leaves its first traveller. One that needs no position leaves the earlier stop."""
    needs = model.roads.needs.starts
    return int(model.roads.ends[needs[trip]]) if needs[trip] < needs[trip + 1] else earlier


@inlined
def _replan_thing(
    model: Model,
    scratch: Scratch,
    sets: Neighbourhoods,
    space: Workspace,
    goals: Goals,
    request: Request,
    free: Ints,
    ends: Ends,
    first_end: int,
) -> int:
    """Returns the new number of ends."""
    plan = request.plan
    state = scratch.state
    _keep_columns(model, scratch, sets, plan, free)
    columns = scratch.part.columns[: scratch.part.counts[COLUMNS]]
    key_width = len(columns) + 2
    nodes = RowSet(space.words, key_width + len(columns), key_width, space.slots)
    room = room_for(space, nodes.width)
    trip_work = len(columns) + (0 if model.roads.is_exact else BEST_FIRST.walk_work)

    _store(sets, state, columns, 0, -1, row_at(nodes, 0))
    slots = open_root(space, nodes)
    count = 1
    found = first_end
    queue = space.backlog
    next_queue = space.queue
    waiting = push(next_queue, 0, 0.0, 0)
    layer = 0
    while waiting:
        while layer < len(plan) and plan[layer] in free:
            layer += 1
        following = listed(sets.alike, sets.kind[plan[layer]]) if layer < len(plan) else plan[:0]
        queue, next_queue = next_queue, queue
        queued = waiting
        waiting = 0
        expanded = 0
        while queued and expanded < request.most_nodes and count + len(free) + len(following) < room:
            node = queue.items[0]
            queued = pop(queue, queued)
            if not close(space, node):
                continue
            expanded += 1
            space.work[0] += len(free) + len(following)
            row = row_at(nodes, node)
            so_far = space.costs[node, SO_FAR]
            if layer >= len(plan):
                found = _finish(model, sets, space, goals, request, state, columns, row, node, ends, first_end, found)

            scatter(row[key_width:], columns, state)
            for number in range(len(free) + len(following)):
                is_next = number >= len(free)
                trip = following[number - len(free)] if is_next else free[number]
                if not _is_affordable(model, trip, state, so_far, request.ceiling):
                    continue
                space.work[0] += trip_work
                cost = so_far + take_trip(model, trip, state, state[:0])
                last_stop = _last_stop(model, trip, row[key_width - 1])
                _store(sets, state, columns, row[key_width - 2] + is_next, last_stop, row_at(nodes, count))
                scatter(row[key_width:], columns, state)
                if cost > request.ceiling or cost == np.inf:
                    continue

                child = relax(space, nodes, count, slots, node, trip, cost)
                if child < 0:
                    continue
                if child == count:
                    count += 1
                    slots = slots_for(nodes, count, slots)
                if is_next:
                    waiting = push(next_queue, waiting, cost, child)
                else:
                    queued = push(queue, queued, cost, child)
        layer += 1
    return found


@inlined
def _finish(
    model: Model,
    sets: Neighbourhoods,
    space: Workspace,
    goals: Goals,
    request: Request,
    state: Ints,
    columns: Ints,
    row: Ints,
    node: int,
    ends: Ends,
    first: int,
    count: int,
) -> int:
    """Records a node that meets a case, in place of a dearer end like it since `first`. Returns the new count."""
    code = 0
    for place in range(len(columns)):
        if columns[place] < len(sets.lasting):
            code = mix(code + (row[place] & sets.lasting[columns[place]]))
    end = first
    while end < count and ends.codes[end] != code:
        end += 1
    if end == first + request.most_ends:
        return count

    for case in range(len(goals.legs)):
        least = ends.costs[end] if end < count else np.inf
        if space.costs[node, SO_FAR] >= least:
            break
        scatter(row[len(columns) + 2 :], columns, state)
        cost = space.costs[node, SO_FAR] + cost_to_finish(model, goals, 0, case, state)
        if cost <= request.ceiling and cost < least and write_path(space.links, node, ends.paths[end]):
            ends.costs[end] = cost
            ends.cases[end] = case
            ends.codes[end] = code
            count = max(count, end + 1)
            unload(model, state, ends.words[end])
            space.work[0] += len(sets.lasting)
    return count
