"""Remembered searches. A search's key is a hash of its goal's case, and of the atoms that its trips read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from courteous.planners.search.encoding import Things
from courteous.planners.search.goals import Goals
from courteous.planners.search.transitions import holds
from courteous.planners.search.workspace import Path, Workspace, write_path
from courteous.system.arrays import Floats, Ints
from courteous.system.kernels import inlined, listed, lowest_bit, mix

_KEY, _WORK, _ROUND, IS_SURE = range(4)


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


@inlined
def is_recorded(records: Records, key: int) -> bool:
    return bool(records.facts[_place(records, key), _KEY] == key)


@inlined
def recall(records: Records, key: int, round_: int, space: Workspace, path: Path) -> tuple[float, bool]:
    """Returns the cost and whether it is sure, and fills `path`."""
    place = _place(records, key)
    record = records.facts[place]
    if record[_ROUND] != round_:
        record[_ROUND] = round_
        space.work[0] += record[_WORK]
    copy_path(records.paths[place], path)
    return records.costs[place], record[IS_SURE] == 1


@inlined
def remember(
    records: Records, key: int, round_: int, work: int, space: Workspace, node: int, cost: float, is_sure: bool
) -> None:
    """For the search that has just ended at this node, and whose work has been charged."""
    place = _place(records, key)
    record = records.facts[place]
    record[_KEY] = key
    record[_WORK] = work
    record[_ROUND] = round_
    record[IS_SURE] = is_sure
    records.costs[place] = cost
    records.paths[place, 0] = 0
    if node >= 0:
        write_path(space.links, node, records.paths[place])


@inlined
def _place(records: Records, key: int) -> int:
    return key & (len(records.costs) - 1)


@inlined
def hash_things(things: Things, state: Ints, words: int, codes: Ints) -> int:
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
def hash_case(goals: Goals, goal: int, case: int, state: Ints) -> int:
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
def copy_path(source: Path, target: Path) -> None:
    if len(target):
        for place in range(source[0] + 1):
            target[place] = source[place]
