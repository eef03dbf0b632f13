"""The FF heuristic: a plan for the task without deletions, by the additive heuristic's best supporters.

Travel is no part of the relaxed plan. It is added as a tour of the positions that the plan needs, nearest first.
"""

from typing import NamedTuple

import numpy as np

from courteous.planners.search.transforms.encoding import Encoding, Goals, Roads, Rules, holds, load, travelled
from courteous.system.kernels import Floats, Heap, Ints, ints, kernel, listed, pop, push

_UNUSED = -2
RULES, _FACTS, PLANNED, STAMP = range(4)


class Relaxation(NamedTuple):
    """The working memory for a chosen set of rules."""

    counts: Ints  # RULES, _FACTS and PLANNED in the three lists below, and the STAMP of the latest plan
    rules: Ints
    facts: Ints  # those that the rules read or write
    plan: Ints
    first: Ints  # for each fact, the first entry of `pre` that reads it, or -1; or _UNUSED
    link: Ints  # for each entry of `pre`, the next one
    reader: Ints  # for each entry of `pre`, its rule
    missing: Ints  # by rule
    total: Floats
    cost: Floats  # by fact
    support: Ints
    needed: Ints  # by fact, the stamp of the latest plan that needs it
    used: Ints  # the same by rule
    tour: Ints  # and by position
    heap: Heap

    @classmethod
    def of(cls, encoding: Encoding) -> "Relaxation":
        pre, post = encoding.rules.pre, encoding.rules.post
        rules, facts = len(encoding.rules.cost), 2 * encoding.atoms

        def zeros(size: int) -> Ints:
            return np.zeros(size, np.int64)

        return cls(
            counts=ints([0] * 4),
            rules=zeros(rules),
            facts=zeros(facts),
            plan=zeros(rules),
            first=np.full(facts, _UNUSED, np.int64),
            link=zeros(len(pre.items)),
            reader=np.repeat(np.arange(rules), np.diff(pre.starts)),
            missing=zeros(rules),
            total=np.zeros(rules),
            cost=np.zeros(facts),
            support=zeros(facts),
            needed=zeros(facts),
            used=zeros(rules),
            tour=zeros(len(encoding.roads.atom)),
            heap=Heap.of(len(post.items) + facts),
        )


@kernel
def restrict(rules: Rules, memory: Relaxation, count: int) -> None:
    """From now on, only the first `count` of `memory.rules` are used."""
    first, facts, known = memory.first, memory.facts, 0
    for at in range(memory.counts[_FACTS]):
        first[facts[at]] = _UNUSED
    for number in range(count):
        rule = memory.rules[number]
        for side, lists in enumerate((rules.pre, rules.post)):
            for at in range(lists.starts[rule], lists.starts[rule + 1]):
                fact = lists.items[at]
                if first[fact] == _UNUSED:
                    first[fact], facts[known], known = -1, fact, known + 1
                if side == 0:
                    memory.link[at], first[fact] = first[fact], at
    memory.counts[RULES], memory.counts[_FACTS] = count, known


@kernel
def _is_free(derived: Ints, state: Ints, fact: int) -> bool:
    """No rule makes a derived atom false, so that is taken to come for nothing."""
    return holds(state, fact) or (fact & 1 == 0 and holds(derived, fact + 1))


@kernel
def explore(rules: Rules, roads: Roads, memory: Relaxation, state: Ints) -> None:
    """Finds each fact's additive cost from `state`, and its best supporter."""
    pre, post, cost, total, missing = rules.pre, rules.post, memory.cost, memory.total, memory.missing
    positions, heap, size = state[len(rules.derived) :], memory.heap, 0
    for at in range(memory.counts[_FACTS]):
        fact = memory.facts[at]
        cost[fact] = 0.0 if _is_free(rules.derived, state, fact) else np.inf
    for number in range(memory.counts[RULES]):
        rule, unmet = memory.rules[number], 0
        for at in range(pre.starts[rule], pre.starts[rule + 1]):
            unmet += cost[pre.items[at]] > 0
        missing[rule] = unmet
        total[rule] = (
            rules.cost[rule] + rules.tie + travelled(rules.needs, roads.traveller, roads.nearness, positions, rule)
        )

    # The rules that are ready at once come first, and then those that each fact completes, cheapest fact first.
    number, entry, reached = 0, -1, 0.0
    while True:
        if number < memory.counts[RULES]:
            rule, number = memory.rules[number], number + 1
        elif entry >= 0:
            rule, entry = memory.reader[entry], memory.link[entry]
            missing[rule], total[rule] = missing[rule] - 1, total[rule] + reached
        elif size:
            reached, fact, size = heap.keys[0], heap.items[0], pop(heap, size)
            entry = memory.first[fact] if reached == cost[fact] else -1
            continue
        else:
            return
        if missing[rule] == 0:
            for at in range(post.starts[rule], post.starts[rule + 1]):
                fact = post.items[at]
                if total[rule] < cost[fact]:
                    cost[fact], memory.support[fact] = total[rule], rule
                    if memory.first[fact] >= 0:
                        size = push(heap, size, total[rule], fact)


@kernel
def additive(derived: Ints, first: Ints, cost: Floats, state: Ints, facts: Ints) -> float:
    """The additive cost of some facts, once `state` is explored. If it is infinite, these rules give no plan."""
    total = 0.0
    for fact in facts:
        if not _is_free(derived, state, fact):
            total += np.inf if first[fact] == _UNUSED else cost[fact]
    return total


@kernel
def extract(rules: Rules, memory: Relaxation, state: Ints, facts: Ints) -> float:
    """Lists the relaxed plan for facts whose additive cost is finite. Returns its cost without travel."""
    memory.counts[STAMP] += 1
    stamp, count, done, total = memory.counts[STAMP], 0, 0, 0.0
    while True:
        for fact in facts:
            if not _is_free(rules.derived, state, fact):
                rule, memory.needed[fact] = memory.support[fact], stamp
                if memory.used[rule] != stamp:
                    memory.used[rule], memory.plan[count], count = stamp, rule, count + 1
                    total += rules.cost[rule] + rules.tie
        if done == count:
            memory.counts[PLANNED] = count
            return total
        rule, done = memory.plan[done], done + 1
        facts = listed(rules.pre, rule)


@kernel
def tour(rules: Rules, roads: Roads, memory: Relaxation, positions: Ints, stops: Ints) -> float:
    """The travel of the latest relaxed plan, with each traveller's last leg."""
    needs, stamp, total = rules.needs, memory.counts[STAMP], 0.0
    for traveller in range(len(roads.guards.starts) - 1):
        start = here = positions[traveller]
        while True:
            memory.tour[here], nearest = stamp, -1
            for rule in memory.plan[: memory.counts[PLANNED]]:
                for place in listed(needs, rule):
                    is_due = roads.traveller[place] == traveller and memory.tour[place] != stamp
                    if is_due and (nearest < 0 or roads.nearness[here, place] < roads.nearness[here, nearest]):
                        nearest = place
            if nearest < 0:
                break
            # Roads may be one-way, and a tour in the wrong order must not look like a dead end.
            leg = roads.nearness[here, nearest]
            total, here = total + (leg if leg < np.inf else roads.nearness[start, nearest]), nearest
        if stops[here] >= 0:
            total += roads.nearness[here, stops[here]]
    return total


@kernel
def survey(
    rules: Rules,
    roads: Roads,
    memory: Relaxation,
    goals: Goals,
    weights: Floats,
    words: Ints,
    state: Ints,
    wants: Floats,
) -> float:
    """Adds to `wants`, for each fact that a goal's relaxed plan must bring about, its cost times the goal's weight.

    Returns the additive cost of the dearest goal that has one.
    """
    load(rules, roads, words, state)
    explore(rules, roads, memory, state)
    dearest = 0.0
    for goal in range(len(weights)):
        least, best = np.inf, 0
        for case in range(goals.cases[goal], goals.cases[goal + 1]):
            facts = listed(goals.facts, case)
            cost = additive(rules.derived, memory.first, memory.cost, state, facts)
            if cost < least:
                least, best = cost, case
        if least == np.inf:
            continue
        dearest = max(dearest, least)
        extract(rules, memory, state, listed(goals.facts, best))
        for rule in memory.plan[: memory.counts[PLANNED]]:
            for fact in listed(rules.post, rule):
                if memory.needed[fact] == memory.counts[STAMP] and memory.support[fact] == rule:
                    wants[fact] += weights[goal] * memory.cost[fact]
            for place in listed(rules.needs, rule):
                here = state[len(words) + roads.traveller[place]]
                wants[2 * roads.atom[place] + 1] += weights[goal] * roads.nearness[here, place]
    return dearest
