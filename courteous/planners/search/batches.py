"""Plans for many goals from many states in one compiled call.

One relaxed exploration of a state serves all its goals. A goal's relaxed plan names the things that matter, and the
first search uses only the trips that concern no others. Its result then depends on the atoms that those trips read,
and is remembered by a hash of them, so states that differ in one thing share most of their searches.

The exploration itself looks only at the things in play: those that the goals name, those that their relaxed plans need
in an anchor state, and those in which the state differs from that one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from courteous.planners.search.best_first import SKIP, SearchConfig, Target, search
from courteous.planners.search.config import BEST_FIRST
from courteous.planners.search.encoding import Columns, Encoding, Things
from courteous.planners.search.goals import Goals
from courteous.planners.search.heuristics.ff import (
    PLANNED,
    RULES,
    Relaxation,
    add_wants,
    additive,
    explore,
    extract,
    rate_heads,
    restrict,
)
from courteous.planners.search.transitions import Model, holds, load, take_last_legs, take_trip, unload
from courteous.planners.search.workspace import EXHAUSTED, OUT_OF_TIME, Path, Workspace, write_path
from courteous.system.arrays import Bools, Floats, Ints, Lists, zeros
from courteous.system.kernels import inlined, is_late, kernel, listed, lowest_bit, mix, subroutine

_KEY, _WORK, _ROUND, IS_SURE = range(4)


class Strategy(NamedTuple):
    narrow: SearchConfig  # with the things that matter
    wide: SearchConfig  # with all trips, if that finds no plan
    cases: int  # a goal's cases are searched from the most promising on, until so many have ended with no proof


class Records(NamedTuple):
    """Remembered searches, each in the one row that its key picks.

    A search is charged once in each round, whether it is run or recalled, so no budget depends on what came before.
    """

    facts: Ints  # _KEY, _WORK, _ROUND and IS_SURE
    costs: Floats
    paths: NDArray[np.int32]  # as `write_path` leaves them. One that does not fit is left empty

    @classmethod
    def of(cls, size: int, width: int) -> "Records":
        return cls(np.zeros((size, 4), np.int64), np.zeros(size), np.zeros((size, width), np.int32))


class Batch(NamedTuple):
    states: Ints  # a row of words for each
    asked: Lists  # by state, the numbers of its goals
    anchor: Ints  # the words of the anchor state
    in_play: Bools  # by thing, from `survey` of the anchor
    ceiling: float
    round: int
    deadline: float
    costs: Floats  # the answers, beside the items of `asked`; infinite with no plan under the ceiling
    is_proven: Bools
    cases: Ints  # the one that is met
    paths: Ints  # with no columns, only costs are wanted
    latest_path: Ints  # working memory, as wide as those


class Scratch(NamedTuple):
    """All that searches need of an encoding, besides its model."""

    things: Things
    columns: Columns
    is_refill: Bools
    root: Relaxation  # for the things in play, as explored from the state at hand
    part: Relaxation  # for a search
    state: Ints
    codes: Ints  # by thing, a hash of the atoms that it watches
    is_chosen: Bools  # by thing
    is_in_play: Bools  # by thing, whether `root` is restricted to it

    @classmethod
    def of(cls, encoding: Encoding) -> "Scratch":
        count = encoding.things.trips.size
        return cls(
            encoding.things,
            encoding.columns,
            encoding.is_refill,
            root=Relaxation.of(encoding),
            part=Relaxation.of(encoding),
            state=zeros(encoding.width),
            codes=zeros(count),
            is_chosen=np.zeros(count, np.bool_),
            is_in_play=np.zeros(count, np.bool_),
        )


@subroutine
def _restrict_to(model: Model, scratch: Scratch, is_chosen: Bools, memory: Relaxation) -> None:
    """Restricts a relaxation to the trips that concern only chosen things."""
    rules = model.rules
    count = 0
    for first in range(len(is_chosen)):
        if not is_chosen[first]:
            continue
        for trip in listed(scratch.things.trips, first):
            is_allowed = True
            for thing in listed(scratch.things.of_trip, trip):
                is_allowed &= is_chosen[thing]
            if is_allowed:
                memory.rules[count] = trip
                count += 1
                for effect in range(rules.conditional[trip], rules.conditional[trip + 1]):
                    memory.rules[count] = effect
                    count += 1
    for axiom in range(rules.layers[0], len(rules.cost)):
        memory.rules[count] = axiom
        count += 1
    restrict(model, scratch.columns, memory, count)


@inlined
def _explore_in_play(model: Model, scratch: Scratch, space: Workspace) -> None:
    """Explores the state with the chosen things."""
    is_changed = False
    for thing in range(len(scratch.is_chosen)):
        is_changed |= scratch.is_in_play[thing] != scratch.is_chosen[thing]
        scratch.is_in_play[thing] = scratch.is_chosen[thing]
    if is_changed:
        _restrict_to(model, scratch, scratch.is_in_play, scratch.root)
    explore(model, scratch.root, scratch.state)
    space.work[0] += scratch.root.counts[RULES]


@inlined
def _is_all_in_play(scratch: Scratch) -> bool:
    count = 0
    for is_in_play in scratch.is_in_play:
        count += is_in_play
    return count == len(scratch.is_in_play)


@inlined
def _choose_all(scratch: Scratch) -> None:
    for thing in range(len(scratch.is_chosen)):
        scratch.is_chosen[thing] = True


@inlined
def _choose_in_play(scratch: Scratch, goals: Goals, batch: Batch, row: int) -> None:
    things = scratch.things
    for thing in range(len(scratch.is_chosen)):
        scratch.is_chosen[thing] = batch.in_play[thing]
    for goal in listed(batch.asked, row):
        for thing in listed(goals.things, goal):
            scratch.is_chosen[thing] = True
    for word in range(len(batch.anchor)):
        differing = batch.anchor[word] ^ batch.states[row, word]
        while differing:
            for thing in listed(things.of_atom, 64 * word + lowest_bit(differing)):
                scratch.is_chosen[thing] = True
            differing &= differing - 1


@inlined
def _choose_planned(model: Model, scratch: Scratch, is_chosen: Bools) -> int:
    """Marks the things of the latest relaxed plan. Returns a hash of all that the newly marked ones watch."""
    code = 0
    for rule in scratch.root.plan[: scratch.root.counts[PLANNED]]:
        trip = model.rules.operator[rule]
        if trip < 0:
            continue
        for thing in listed(scratch.things.of_trip, trip):
            if not is_chosen[thing]:
                is_chosen[thing] = True
                code += mix(scratch.codes[thing] + mix(-thing))
    return code


@inlined
def _hash_things(things: Things, state: Ints, words: int, codes: Ints) -> int:
    """Fills `codes`, and returns a hash of all that any thing watches."""
    for thing in range(len(codes)):
        codes[thing] = thing
    for fluent in range(things.fluents):
        for thing in listed(things.watchers, 64 * fluent):
            codes[thing] += mix(mix(state[fluent]) + fluent)
    for word in range(things.fluents, words):
        remaining = state[word]
        while remaining:
            atom = 64 * word + lowest_bit(remaining)
            for thing in listed(things.watchers, atom):
                codes[thing] += mix(atom)
            remaining &= remaining - 1
    for position in state[words:]:
        codes[-1] = mix(codes[-1] + position)
    whole = 0
    for code in codes:
        whole = mix(whole + code)
    return whole


@inlined
def _hash_case(goals: Goals, goal: int, case: int, state: Ints) -> int:
    """Of the case, and of the values that its facts have, which no trip need read."""
    code = goals.codes[case]
    for fact in listed(goals.facts, case):
        code += mix(2 * fact + holds(state, fact)) if fact >= 0 else 0
    bodies = (
        goals.facts.starts[goals.bodies[goals.heads[goal]]],
        goals.facts.starts[goals.bodies[goals.heads[goal + 1]]],
    )
    for fact in goals.facts.items[bodies[0] : bodies[1]]:
        code += mix(2 * fact + holds(state, fact)) if fact >= 0 else 0
    return mix(code)


@inlined
def _rate_cases(model: Model, scratch: Scratch, goals: Goals, goal: int) -> int:
    """Finds each case's promise, which is its additive cost. Returns the best case, or -1 if none can be reached."""
    rate_heads(model, scratch.root, goals, goal, scratch.state)
    for case in range(goals.cases[goal], goals.cases[goal + 1]):
        goals.promise[case] = additive(model, scratch.root, goals, case, scratch.state)
    return _most_promising(goals, goal)


@inlined
def _most_promising(goals: Goals, goal: int) -> int:
    best = -1
    least = np.inf
    for case in range(goals.cases[goal], goals.cases[goal + 1]):
        if goals.promise[case] < least:
            best = case
            least = goals.promise[case]
    return best


@kernel
def survey(
    model: Model,
    scratch: Scratch,
    space: Workspace,
    goals: Goals,
    weights: Floats,
    words: Ints,
    wants: Floats,
    in_play: Bools,
) -> float:
    """Takes the relaxed plans of the goals that have a weight. Adds to `wants` as `add_wants` does, and marks their
    things as in play. Returns the additive cost of the dearest goal that has one.
    """
    load(model, words, scratch.state)
    _choose_all(scratch)
    _explore_in_play(model, scratch, space)
    in_play[-1] = True
    dearest = 0.0
    for goal in range(len(weights)):
        case = _rate_cases(model, scratch, goals, goal) if weights[goal] else -1
        if case >= 0:
            dearest = max(dearest, goals.promise[case])
            extract(model, scratch.root, goals, goal, case, scratch.state)
            add_wants(model, scratch.root, weights[goal], scratch.state, wants)
            _choose_planned(model, scratch, in_play)
    return dearest


@kernel
def solve(
    model: Model, scratch: Scratch, space: Workspace, records: Records, goals: Goals, strategy: Strategy, batch: Batch
) -> bool:
    """Returns whether all was answered before the deadline."""
    narrow = strategy.narrow
    hasty = Strategy(SearchConfig(narrow.weight + 1, narrow.period, narrow.work, 0, narrow.purpose), SKIP, 1)
    for row in range(len(batch.states)):
        if is_late(batch.deadline, space.clock):
            return False
        load(model, batch.states[row], scratch.state)
        whole_code = _hash_things(scratch.things, scratch.state, len(model.rules.derived), scratch.codes)
        _choose_in_play(scratch, goals, batch, row)
        _explore_in_play(model, scratch, space)

        failures = 0
        for answer in range(batch.asked.starts[row], batch.asked.starts[row + 1]):
            goal = batch.asked.items[answer]
            if _rate_cases(model, scratch, goals, goal) < 0 and not _is_all_in_play(scratch):
                _choose_all(scratch)  # since only all things together show that it is out of reach
                _explore_in_play(model, scratch, space)
                _rate_cases(model, scratch, goals, goal)
            is_hasty = failures >= BEST_FIRST.most_failures and _is_remembered(records, batch)
            own = hasty if is_hasty else strategy
            if not _solve_goal(model, scratch, space, records, goals, own, batch, answer, whole_code, is_hasty):
                return False
            if batch.costs[answer] == np.inf and not batch.is_proven[answer]:
                failures += 1
            elif batch.costs[answer] > 0:
                failures = 0
    return True


@inlined
def _solve_goal(
    model: Model,
    scratch: Scratch,
    space: Workspace,
    records: Records,
    goals: Goals,
    strategy: Strategy,
    batch: Batch,
    answer: int,
    whole_code: int,
    is_hasty: bool,
) -> bool:
    """Tries its cases, once they are rated, from the most promising on. Returns False at the deadline."""
    goal = batch.asked.items[answer]
    least = batch.ceiling
    is_proven = model.roads.is_exact and _is_all_in_play(scratch)
    unproven = 0
    best_promise = -1.0
    while least > 0:
        case = _most_promising(goals, goal)
        if case < 0:
            break
        promise = goals.promise[case]
        goals.promise[case] = np.inf
        # A case with the very promise of one that was solved nearly always differs only in a like thing.
        is_alike = promise == best_promise and strategy.narrow.work > 0
        if is_alike:
            is_proven = False
            continue
        if unproven >= (strategy.cases if least < np.inf or is_hasty else BEST_FIRST.most_cases):
            is_proven = False
            break

        # With a ceiling, the cheapest plan so far is one too.
        target = Target(goal, case, least if batch.ceiling < np.inf else np.inf, batch.deadline)
        case_code = _hash_case(goals, goal, case, scratch.state) + is_hasty
        codes = case_code, whole_code
        node, cost, is_sure = _solve_case(model, scratch, space, records, goals, strategy, batch, target, codes)
        if node == OUT_OF_TIME:
            return False
        is_proven &= is_sure
        unproven += not is_sure
        if cost < np.inf:
            best_promise = promise
        if cost < least:
            least = cost
            batch.cases[answer] = case
            _copy_path(batch.latest_path, batch.paths[answer])

    batch.costs[answer] = least if least < batch.ceiling else np.inf
    batch.is_proven[answer] = is_proven or least == 0
    return True


@inlined
def _solve_case(
    model: Model,
    scratch: Scratch,
    space: Workspace,
    records: Records,
    goals: Goals,
    strategy: Strategy,
    batch: Batch,
    target: Target,
    codes: tuple[int, int],
) -> tuple[int, float, bool]:
    """Narrow and then, if that finds no plan, wide. `codes` are the hashes of the case and of the whole state."""
    case_code, whole_code = codes
    rate_heads(model, scratch.root, goals, target.goal, scratch.state)
    extract(model, scratch.root, goals, target.goal, target.case, scratch.state)
    for thing in range(len(scratch.is_chosen)):
        scratch.is_chosen[thing] = False
    scratch.is_chosen[-1] = True  # the core
    part_code = scratch.codes[-1] + _choose_planned(model, scratch, scratch.is_chosen)

    result = EXHAUSTED, np.inf, False
    for is_wide in range(2):
        config = strategy.wide if is_wide else strategy.narrow
        if config.work and result[0] != OUT_OF_TIME and result[1] == np.inf:
            key = mix(mix(case_code) + (whole_code if is_wide else part_code))
            result = _search_or_recall(model, scratch, space, records, goals, config, batch, target, key, is_wide)
    return result


@inlined
def _search_or_recall(
    model: Model,
    scratch: Scratch,
    space: Workspace,
    records: Records,
    goals: Goals,
    config: SearchConfig,
    batch: Batch,
    target: Target,
    key: int,
    is_wide: int,
) -> tuple[int, float, bool]:
    """Like `search`, with an infinite cost for no plan. Only a wide one is sure, and a recalled one has no node.

    The plan is left in `batch.latest_path`, if that has any room.
    """
    place = key & (len(records.costs) - 1)
    record = records.facts[place]
    is_remembered = _is_remembered(records, batch)
    if is_remembered and record[_KEY] == key:
        if record[_ROUND] != batch.round:
            record[_ROUND] = batch.round
            space.work[0] += record[_WORK]
        _copy_path(records.paths[place], batch.latest_path)
        return 0, records.costs[place], record[IS_SURE] == 1

    before = space.work[0]
    if is_wide:
        _choose_all(scratch)
    _restrict_to(model, scratch, scratch.is_chosen, scratch.part)
    space.work[0] += scratch.part.counts[RULES]
    node, cost, is_sure = search(model, scratch.is_refill, scratch.part, space, goals, target, config, scratch.state)
    if node == OUT_OF_TIME or is_late(batch.deadline, space.clock):
        return OUT_OF_TIME, np.inf, False
    cost = cost if node >= 0 else np.inf
    is_sure &= is_wide == 1
    if is_remembered:
        record[_KEY] = key
        record[_WORK] = space.work[0] - before
        record[_ROUND] = batch.round
        record[IS_SURE] = is_sure
        records.costs[place] = cost
        records.paths[place, 0] = 0
        if node >= 0:
            write_path(space.links, node, records.paths[place])
        _copy_path(records.paths[place], batch.latest_path)
    elif node >= 0 and not write_path(space.links, node, batch.latest_path):
        return node, np.inf, False  # it is too long to hold
    return node, cost, is_sure


@inlined
def _is_remembered(records: Records, batch: Batch) -> bool:
    """A batch that wants whole plans, however long, is not."""
    return bool(len(batch.latest_path) <= records.paths.shape[1])


@inlined
def _copy_path(source: Path, target: Path) -> None:
    if len(target):
        for place in range(source[0] + 1):
            target[place] = source[place]


@kernel
def follow_paths(model: Model, goals: Goals, batch: Batch, state: Ints, ends: Ints) -> None:
    """For each answer of a solved batch, writes the words of the state in which its plan ends, if it has one."""
    for row in range(len(batch.states)):
        for answer in range(batch.asked.starts[row], batch.asked.starts[row + 1]):
            if batch.costs[answer] == np.inf:
                continue
            load(model, batch.states[row], state)
            path = batch.paths[answer]
            for trip in path[1 : path[0] + 1]:
                take_trip(model, trip, state, state[:0])
            take_last_legs(model, goals.stops[goals.legs[batch.cases[answer]]], state, state[:0])
            unload(model, state, ends[answer])
