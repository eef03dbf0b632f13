"""Plans for many goals from many states in one compiled call.

One relaxed exploration of a state serves all its goals. A goal's relaxed plan names the things that matter, and the
first search uses only the trips that concern no others. Its result then depends on the atoms that those trips read,
and is remembered by a hash of them, so states that differ in one thing share most of their searches.
"""

from typing import NamedTuple

import numpy as np

from courteous.planners.search.best_first import Tactic, search
from courteous.planners.search.heuristics.ff import PLANNED, Relaxation, additive, explore, extract, restrict
from courteous.planners.search.transforms.encoding import Goals, Roads, Rules, Things, holds, load
from courteous.planners.search.workspace import EXHAUSTED, OUT_OF_TIME, Workspace, write_path
from courteous.system.kernels import Floats, Ints, is_late, kernel, listed, mix

_KEY, _WORK, _ROUND, IS_SURE = range(4)
_MOST_CASES = 8  # that are searched in vain before a goal is given up


class Strategy(NamedTuple):
    narrow: Tactic  # with the things that matter
    wide: Tactic  # with all trips, if that finds no plan
    cases: int  # of a goal's cases, so many are searched, the most promising first


class Records(NamedTuple):
    """Remembered searches, each in the one row that its key picks.

    A search is charged once in each round, whether it is run or recalled, so no budget depends on what came before.
    """

    facts: Ints  # _KEY, _WORK, _ROUND and IS_SURE
    costs: Floats

    @classmethod
    def of(cls, size: int) -> "Records":
        return cls(np.zeros((size, 4), np.int64), np.zeros(size))


class Order(NamedTuple):
    states: Ints
    goals: Goals
    ceiling: float
    round: int
    deadline: float
    costs: Floats  # the answers, by state and goal; infinite with no plan under the ceiling
    is_proven: Ints
    paths: Ints  # by goal, for an order of one state; with no rows, only costs are wanted


class Scratch(NamedTuple):
    whole: Relaxation  # over all rules
    root: Relaxation  # the same, as explored from the state at hand
    part: Relaxation
    state: Ints
    codes: Ints  # by thing, a hash of the atoms that it watches
    chosen: Ints  # by thing, the stamp of the latest case to which it matters
    promise: Floats  # by case


@kernel
def _hash_things(things: Things, state: Ints, words: int, codes: Ints) -> int:
    """Returns a hash of the whole state."""
    whole = 0
    for thing in range(len(codes)):
        codes[thing] = thing
    for column in range(len(state)):
        whole = mix(whole + state[column])
        if column >= words:
            codes[-1] = mix(codes[-1] + state[column])
        elif state[column]:
            for atom in range(64 * column, min(64 * column + 64, len(things.watchers.starts) - 1)):
                if holds(state, 2 * atom + 1):
                    for thing in listed(things.watchers, atom):
                        codes[thing] += mix(atom)
    return whole


@kernel
def _choose_things(rules: Rules, things: Things, scratch: Scratch, stamp: int) -> int:
    """Marks those of the latest relaxed plan, and returns a hash of all that their trips read."""
    code = scratch.codes[-1]
    scratch.chosen[-1] = stamp
    for rule in scratch.root.plan[: scratch.root.counts[PLANNED]]:
        if rules.trip[rule] >= 0:
            for thing in listed(things.of_trip, rules.trip[rule]):
                if scratch.chosen[thing] != stamp:
                    scratch.chosen[thing] = stamp
                    code += mix(scratch.codes[thing] + mix(-thing))
    return int(code)


@kernel
def _narrow(rules: Rules, things: Things, chosen: Ints, memory: Relaxation) -> None:
    count = 0
    for first in range(len(chosen)):
        if chosen[first] == chosen[-1]:
            for trip in listed(things.trips, first):
                is_allowed = True
                for thing in listed(things.of_trip, trip):
                    is_allowed &= chosen[thing] == chosen[-1]
                if is_allowed:
                    memory.rules[count], count = trip, count + 1
                    for rule in range(rules.conditional[trip], rules.conditional[trip + 1]):
                        memory.rules[count], count = rule, count + 1
    for axiom in range(rules.layers[0], len(rules.cost)):
        memory.rules[count], count = axiom, count + 1
    restrict(rules, memory, count)


@kernel
def solve(
    rules: Rules,
    roads: Roads,
    things: Things,
    scratch: Scratch,
    space: Workspace,
    records: Records,
    strategy: Strategy,
    order: Order,
) -> int:
    """Returns how many states were answered whole."""
    goals, state, root, promise = order.goals, scratch.state, scratch.root, scratch.promise
    for row in range(len(order.states)):
        if is_late(order.deadline, space.clock):
            return row
        load(rules, roads, order.states[row], state)
        explore(rules, roads, root, state)
        whole_code = _hash_things(things, state, len(rules.derived), scratch.codes)
        for goal in range(len(goals.cases) - 1):
            first, last = goals.cases[goal], goals.cases[goal + 1]
            for case in range(first, last):
                promise[case - first] = additive(rules.derived, root.first, root.cost, state, listed(goals.facts, case))
            least, is_proven, tried = order.ceiling, True, 0
            while first < last and least > 0:
                case = first
                for other in range(first, last):
                    case = other if promise[other - first] < promise[case - first] else case
                if promise[case - first] == np.inf:
                    break
                if tried >= (strategy.cases if least < order.ceiling else max(strategy.cases, _MOST_CASES)):
                    is_proven = False
                    break
                promise[case - first], tried = np.inf, tried + 1

                facts, case_code = listed(goals.facts, case), goals.codes[goals.legs[case]]
                for fact in facts:
                    case_code += mix(2 * fact + holds(state, fact))
                extract(rules, root, state, facts)
                part_code = _choose_things(rules, things, scratch, scratch.chosen[-1] + 1)
                cost, is_sure = np.inf, False
                for is_wide in range(strategy.narrow.work == 0, 1 + (strategy.wide.work > 0)):
                    key = mix(mix(case_code) + (whole_code if is_wide else part_code))
                    at = key & (len(records.costs) - 1)
                    record, before = records.facts[at], space.work[0]
                    if len(order.paths) or record[_KEY] != key:
                        if not is_wide:
                            _narrow(rules, things, scratch.chosen, scratch.part)
                        for column in range(len(state)):
                            space.rows[0, column] = state[column]
                        memory = scratch.whole if is_wide else scratch.part
                        tactic, stops = strategy.wide if is_wide else strategy.narrow, goals.stops[goals.legs[case]]
                        ceiling = least if len(order.paths) and order.ceiling < np.inf else np.inf
                        node, cost, is_sure = search(
                            rules, roads, memory, space, facts, stops, tactic, ceiling, order.deadline
                        )
                        if node == OUT_OF_TIME or is_late(order.deadline, space.clock):
                            return row
                        cost = cost if node > EXHAUSTED else np.inf
                        if not len(order.paths):
                            record[_KEY], record[_WORK], records.costs[at] = key, space.work[0] - before, cost
                            record[_ROUND], record[IS_SURE] = order.round, is_sure
                        elif cost < least and not write_path(space.links, node, order.paths[goal]):
                            cost, is_sure = np.inf, False
                    else:
                        space.work[0] += record[_WORK] if record[_ROUND] != order.round else 0
                        record[_ROUND], cost, is_sure = order.round, records.costs[at], record[IS_SURE] == 1
                    is_sure &= is_wide == 1
                    if cost < np.inf:
                        break
                least, is_proven = min(least, cost), is_proven and is_sure
            order.costs[row, goal] = least if least < order.ceiling else np.inf
            order.is_proven[row, goal] = is_proven or least == 0
    return len(order.states)
