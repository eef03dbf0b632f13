"""The relaxed exploration that all the goals of a state share.

It looks only at the things in play: those that the goals name, those that their relaxed plans need in an anchor state,
and those in which the state differs from that one.
"""

from typing import NamedTuple

import numpy as np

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
from courteous.planners.search.transitions import Model, load
from courteous.planners.search.workspace import Workspace
from courteous.system.arrays import Bools, Floats, Ints, zeros
from courteous.system.kernels import inlined, kernel, listed, mix, subroutine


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
def restrict_to(model: Model, scratch: Scratch, is_chosen: Bools, memory: Relaxation) -> None:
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
def explore_in_play(model: Model, scratch: Scratch, space: Workspace) -> None:
    """Explores the state with the chosen things."""
    is_changed = False
    for thing in range(len(scratch.is_chosen)):
        is_changed |= scratch.is_in_play[thing] != scratch.is_chosen[thing]
        scratch.is_in_play[thing] = scratch.is_chosen[thing]
    if is_changed:
        restrict_to(model, scratch, scratch.is_in_play, scratch.root)
    explore(model, scratch.root, scratch.state)
    space.work[0] += scratch.root.counts[RULES]


@inlined
def is_all_in_play(scratch: Scratch) -> bool:
    count = 0
    for is_in_play in scratch.is_in_play:
        count += is_in_play
    return count == len(scratch.is_in_play)


@inlined
def choose_all(scratch: Scratch) -> None:
    for thing in range(len(scratch.is_chosen)):
        scratch.is_chosen[thing] = True


@inlined
def choose_planned(model: Model, scratch: Scratch, is_chosen: Bools) -> int:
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
def rate_cases(model: Model, scratch: Scratch, goals: Goals, goal: int) -> int:
    """Finds each case's promise, which is its additive cost. Returns the best case, or -1 if none can be reached."""
    rate_heads(model, scratch.root, goals, goal, scratch.state)
    for case in range(goals.cases[goal], goals.cases[goal + 1]):
        goals.promise[case] = additive(model, scratch.root, goals, case, scratch.state)
    return most_promising(goals, goal)


@inlined
def most_promising(goals: Goals, goal: int) -> int:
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
    choose_all(scratch)
    explore_in_play(model, scratch, space)
    in_play[-1] = True
    dearest = 0.0
    for goal in range(len(weights)):
        case = rate_cases(model, scratch, goals, goal) if weights[goal] else -1
        if case >= 0:
            dearest = max(dearest, goals.promise[case])
            extract(model, scratch.root, goals, goal, case, scratch.state)
            add_wants(model, scratch.root, weights[goal], scratch.state, wants)
            choose_planned(model, scratch, in_play)
    return dearest
