"""Plans for many goals from many states in one compiled call.

One relaxed exploration of a state serves all its goals. A goal's relaxed plan names the things that matter, and the
first search uses only the trips that concern no others. Its result then depends on the atoms that those trips read,
and is remembered by a hash of them, so states that differ in one thing share most of their searches.
"""

from typing import NamedTuple

import numpy as np

from courteous.planners.search.best_first import SKIP, SearchConfig, Target, search
from courteous.planners.search.config import BEST_FIRST
from courteous.planners.search.goals import Goals
from courteous.planners.search.heuristics.ff import (
    RULES,
    extract,
    rate_heads,
)
from courteous.planners.search.records import Records, copy_path, hash_case, hash_things, is_recorded, recall, remember
from courteous.planners.search.things_in_play import (
    Scratch,
    choose_all,
    choose_planned,
    explore_in_play,
    is_all_in_play,
    most_promising,
    rate_cases,
    restrict_to,
)
from courteous.planners.search.transitions import Model, load, take_last_legs, take_trip, unload
from courteous.planners.search.workspace import EXHAUSTED, OUT_OF_TIME, Workspace, write_path
from courteous.system.arrays import Bools, Floats, Ints, Lists
from courteous.system.kernels import inlined, is_late, kernel, listed, lowest_bit, mix


class Strategy(NamedTuple):
    narrow: SearchConfig  # with the things that matter
    wide: SearchConfig  # with all trips, if that finds no plan
    cases: int  # a goal's cases are searched from the most promising on, until so many have ended with no proof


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
        whole_code = hash_things(scratch.things, scratch.state, len(model.rules.derived), scratch.codes)
        _choose_in_play(scratch, goals, batch, row)
        explore_in_play(model, scratch, space)

        failures = 0
        for answer in range(batch.asked.starts[row], batch.asked.starts[row + 1]):
            goal = batch.asked.items[answer]
            if rate_cases(model, scratch, goals, goal) < 0 and not is_all_in_play(scratch):
                choose_all(scratch)  # since only all things together show that it is out of reach
                explore_in_play(model, scratch, space)
                rate_cases(model, scratch, goals, goal)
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
    is_proven = model.roads.is_exact and is_all_in_play(scratch)
    unproven = 0
    best_promise = -1.0
    while least > 0:
        case = most_promising(goals, goal)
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
        case_code = hash_case(goals, goal, case, scratch.state) + is_hasty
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
            copy_path(batch.latest_path, batch.paths[answer])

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
    part_code = scratch.codes[-1] + choose_planned(model, scratch, scratch.is_chosen)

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
    is_remembered = _is_remembered(records, batch)
    if is_remembered and is_recorded(records, key):
        cost, is_sure = recall(records, key, batch.round, space, batch.latest_path)
        return 0, cost, is_sure

    before = space.work[0]
    if is_wide:
        choose_all(scratch)
    restrict_to(model, scratch, scratch.is_chosen, scratch.part)
    space.work[0] += scratch.part.counts[RULES]
    node, cost, is_sure = search(model, scratch.is_refill, scratch.part, space, goals, target, config, scratch.state)
    if node == OUT_OF_TIME or is_late(batch.deadline, space.clock):
        return OUT_OF_TIME, np.inf, False
    cost = cost if node >= 0 else np.inf
    is_sure &= is_wide == 1
    if is_remembered:
        remember(records, key, batch.round, space.work[0] - before, space, node, cost, is_sure)
        recall(records, key, batch.round, space, batch.latest_path)  # for its path
    elif node >= 0 and not write_path(space.links, node, batch.latest_path):
        return node, np.inf, False  # it is too long to hold
    return node, cost, is_sure


@inlined
def _is_remembered(records: Records, batch: Batch) -> bool:
    """A batch that wants whole plans, however long, is not."""
    return bool(len(batch.latest_path) <= records.paths.shape[1])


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
