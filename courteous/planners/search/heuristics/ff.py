"""The FF heuristic (Hoffmann and Nebel, 2001), with additive best supporters (Keyder and Geffner, 2008).

Travel is no part of the relaxed plan. It is added as a tour of the positions that the plan needs, nearest first.
A comparison that fails is achieved by repeating an action until its gap is closed, as in the subgoaling relaxation of
Scala, Haslum and Thiebaux (2016). So the heuristic sees how far a number has to go.
"""

import math
from typing import NamedTuple

import numpy as np

from courteous.domains.pddl.arithmetic import ADD, POSITIVE, SUBTRACT, ZERO
from courteous.planners.search.config import BEST_FIRST
from courteous.planners.search.encoding import Columns, Encoding
from courteous.planners.search.goals import Goals
from courteous.planners.search.numerics import EITHER, calculate, evaluate, fluent_value, sign
from courteous.planners.search.transitions import Model, cost_in, holds, position_column, way_to
from courteous.system.arrays import Floats, Ints, zeros
from courteous.system.kernels import Heap, inlined, listed, pop, push, subroutine

RULES, FACTS, COLUMNS, PLANNED, STAMP = range(5)

_UNUSED = -2  # in place of a fact's first reader: no chosen rule reads or writes it


class Relaxation(NamedTuple):
    """The working memory for a chosen set of rules."""

    counts: Ints  # of RULES, FACTS, COLUMNS and PLANNED in the four lists below, and the STAMP of the latest plan
    rules: Ints
    facts: Ints  # those that the rules read or write
    columns: Ints  # of a state, that the rules may change
    plan: Ints
    has_column: Ints
    first_reader: Ints  # by fact, the first entry of `pre` that has it, or -1
    next_reader: Ints  # by entry of `pre`
    rule_of: Ints  # the same
    missing: Ints  # by rule, how many of its conditions are not reached yet
    total: Floats  # by rule, the additive cost of applying it
    used: Ints  # by rule, the stamp of the latest plan that has it
    cost: Floats  # by fact
    supporter: Ints
    needed: Ints  # by fact, the stamp of the latest plan that needs it
    value: Floats  # by test, that of its expression
    further_cost: Floats  # by test, that of all but the first use of its supporter
    toured: Ints  # by position, a stamp
    heap: Heap
    tie: Floats  # one number

    @classmethod
    def of(cls, encoding: Encoding) -> "Relaxation":
        rules = encoding.rule_count
        facts = encoding.fact_count
        return cls(
            counts=zeros(5),
            rules=zeros(rules),
            facts=zeros(facts),
            columns=zeros(encoding.width),
            plan=zeros(rules),
            has_column=zeros(encoding.width),
            first_reader=np.full(facts, _UNUSED),
            next_reader=zeros(len(encoding.pre.items)),
            rule_of=zeros(len(encoding.pre.items)),
            missing=zeros(rules),
            total=np.zeros(rules),
            used=zeros(rules),
            cost=np.zeros(facts),
            supporter=zeros(facts),
            needed=zeros(facts),
            value=np.zeros(facts - 2 * encoding.atoms),
            further_cost=np.zeros(facts - 2 * encoding.atoms),
            toured=zeros(len(encoding.travel.places)),
            heap=Heap.of(len(encoding.post.items) + 2 * facts),
            tie=np.zeros(1),
        )

    def for_costs(self, costs: Floats) -> "Relaxation":
        paid = costs[costs > 0]
        typical = np.partition(paid, len(paid) // 2)[len(paid) // 2] if len(paid) else 1.0
        return self._replace(tie=np.array([BEST_FIRST.tie * typical]))


@inlined
def restrict(model: Model, columns: Columns, memory: Relaxation, count: int) -> None:
    """From now on, only the first `count` of `memory.rules` are used."""
    for place in range(memory.counts[FACTS]):
        memory.first_reader[memory.facts[place]] = _UNUSED
    for place in range(memory.counts[COLUMNS]):
        memory.has_column[memory.columns[place]] = False
    memory.counts[RULES] = count
    memory.counts[FACTS] = 0
    memory.counts[COLUMNS] = 0

    pre = model.rules.pre
    for column in columns.always:
        keep_column(memory, column)
    for rule in memory.rules[:count]:
        for entry in range(pre.starts[rule], pre.starts[rule + 1]):
            fact = pre.items[entry]
            _keep_fact(memory, fact)
            memory.rule_of[entry] = rule
            memory.next_reader[entry] = memory.first_reader[fact]
            memory.first_reader[fact] = entry
        for fact in listed(model.rules.post, rule):
            _keep_fact(memory, fact)
        for column in listed(columns.of_rule, rule):
            keep_column(memory, column)


@inlined
def _keep_fact(memory: Relaxation, fact: int) -> None:
    if memory.first_reader[fact] == _UNUSED:
        memory.first_reader[fact] = -1
        memory.facts[memory.counts[FACTS]] = fact
        memory.counts[FACTS] += 1


@inlined
def keep_column(memory: Relaxation, column: int) -> None:
    if not memory.has_column[column]:
        memory.has_column[column] = True
        memory.columns[memory.counts[COLUMNS]] = column
        memory.counts[COLUMNS] += 1


@inlined
def _is_free(model: Model, state: Ints, fact: int) -> bool:
    """No rule makes a derived atom false, so that is taken to come for nothing."""
    return holds(state, fact) or (fact & 1 == 0 and holds(model.rules.derived, fact + 1))


@inlined
def _own_cost(model: Model, memory: Relaxation, rule: int, state: Ints) -> float:
    """A cost that depends on the state is taken as it is now, or as 0 if it has no proper value yet."""
    cost = cost_in(model, rule, state)
    return float(memory.tie[0] + (cost if cost > 0 else 0.0))


@subroutine
def explore(model: Model, memory: Relaxation, state: Ints) -> None:
    """Finds each fact's additive cost from `state`, and its best supporter, by a generalised Dijkstra's algorithm."""
    rules = model.rules
    cost = memory.cost
    for fact in memory.facts[: memory.counts[FACTS]]:
        if fact < rules.first_test:
            is_met = _is_free(model, state, fact)
        else:
            test = fact - rules.first_test
            memory.value[test] = evaluate(model.numerics, model.numerics.test_expression[test], state)
            is_met = sign(memory.value[test]) & model.numerics.test_signs[test] > 0
        cost[fact] = 0.0 if is_met else np.inf

    chosen = memory.rules[: memory.counts[RULES]]
    for rule in chosen:
        missing = 0
        for entry in range(rules.pre.starts[rule], rules.pre.starts[rule + 1]):
            missing += cost[rules.pre.items[entry]] > 0
        memory.missing[rule] = missing
        memory.total[rule] = 0.0

    size = 0
    for rule in chosen:
        if not memory.missing[rule]:
            size = _fire(model, memory, rule, state, size)
    while size:
        reached = memory.heap.keys[0]
        fact = memory.heap.items[0]
        size = pop(memory.heap, size)
        if reached > cost[fact]:
            continue  # it was reached more cheaply since
        entry = memory.first_reader[fact]
        while entry >= 0:
            rule = memory.rule_of[entry]
            memory.missing[rule] -= 1
            memory.total[rule] += reached
            if not memory.missing[rule]:
                size = _fire(model, memory, rule, state, size)
            entry = memory.next_reader[entry]


@inlined
def _fire(model: Model, memory: Relaxation, rule: int, state: Ints, size: int) -> int:
    """Offers a rule whose conditions are reached as the supporter of its effects. Returns the heap's new size."""
    rules = model.rules
    own = _own_cost(model, memory, rule, state)
    total = memory.total[rule] + own + way_to(model, model.roads.nearness, rule, state)
    for entry in range(rules.post.starts[rule], rules.post.starts[rule + 1]):
        fact = rules.post.items[entry]
        if total < memory.cost[fact]:
            memory.cost[fact] = total
            memory.supporter[fact] = rule
            if _leads_on(model, memory, fact):
                size = push(memory.heap, size, total, fact)

    numerics = model.numerics
    for entry in range(rules.updates.starts[rule], rules.updates.starts[rule + 1]):
        update = rules.updates.items[entry]
        key = _change(model, update)
        for pair in range(numerics.helped.starts[key], numerics.helped.starts[key + 1]):
            test = numerics.helped.items[pair]
            fact = rules.first_test + test
            if memory.first_reader[fact] < 0 or memory.cost[fact] <= total:
                continue
            further = own * (_repetitions(model, update, test, numerics.slopes[pair], memory.value[test], state) - 1)
            if total + further < memory.cost[fact] and size < len(memory.heap.keys) - len(rules.post.items):
                memory.cost[fact] = total + further
                memory.supporter[fact] = rule
                memory.further_cost[test] = further
                size = push(memory.heap, size, total + further, fact)
    return size


@inlined
def _leads_on(model: Model, memory: Relaxation, fact: int) -> bool:
    """Whether a rule that reads a newly reached fact may make anything cheaper.

    Most facts say that a thing has been put down somewhere, which only lets it be picked up again.
    """
    rules = model.rules
    entry = memory.first_reader[fact]
    while entry >= 0:
        rule = memory.rule_of[entry]
        for effect in range(rules.post.starts[rule], rules.post.starts[rule + 1]):
            if memory.cost[rules.post.items[effect]] > memory.cost[fact]:
                return True
        for place in range(rules.updates.starts[rule], rules.updates.starts[rule + 1]):
            helped = _change(model, rules.updates.items[place])
            if model.numerics.helped.starts[helped] < model.numerics.helped.starts[helped + 1]:
                return True
        entry = memory.next_reader[entry]
    return False


@inlined
def _change(model: Model, update: int) -> int:
    """The number of the list in `Numerics.helped` that an update goes by."""
    return int(3 * model.numerics.update_fluent[update] + model.numerics.update_direction[update])


@inlined
def _repetitions(model: Model, update: int, test: int, slope: float, value: float, state: Ints) -> float:
    """How often an update must take place for a failing test to pass. Infinite only if that surely cannot help."""
    numerics = model.numerics
    operator = numerics.update_operator[update]
    before = fluent_value(state, numerics.update_fluent[update])
    after = calculate(operator, before, evaluate(numerics, numerics.update_amount[update], state))
    signs = numerics.test_signs[test]
    rise = slope * (after - before)
    must_rise = value < 0 or (value == 0 and signs & POSITIVE > 0)
    progress = rise if must_rise else -rise

    if not progress > 0:
        is_known = numerics.update_direction[update] != EITHER and not math.isnan(progress) and value != 0
        return np.inf if is_known and not math.isnan(value) else 2.0  # it may help later, but counts for more
    if operator not in (ADD, SUBTRACT):
        return 1.0 if progress >= abs(value) else 2.0
    steps = abs(value) / progress
    return max(1.0, np.ceil(steps - 1e-9) if signs & ZERO else np.floor(steps + 1e-9) + 1)


@inlined
def _conjunction_cost(model: Model, memory: Relaxation, goals: Goals, conjunction: int, state: Ints) -> float:
    total = 0.0
    for fact in listed(goals.facts, conjunction):
        if fact < 0:
            total += goals.head_cost[-1 - fact]
        elif not _is_free(model, state, fact):
            total += np.inf if memory.first_reader[fact] == _UNUSED else memory.cost[fact]
    return total


@inlined
def rate_heads(model: Model, memory: Relaxation, goals: Goals, goal: int, state: Ints) -> None:
    """Finds the additive cost of a goal's named disjunctions, once `state` is explored."""
    for head in range(goals.heads[goal], goals.heads[goal + 1]):
        goals.head_cost[head] = np.inf
        for body in range(goals.bodies[head], goals.bodies[head + 1]):
            cost = _conjunction_cost(model, memory, goals, body, state)
            if cost < goals.head_cost[head]:
                goals.head_cost[head] = cost
                goals.head_body[head] = body


@inlined
def additive(model: Model, memory: Relaxation, goals: Goals, case: int, state: Ints) -> float:
    """The additive cost of a case, after `rate_heads`. If it is infinite, the chosen rules give no plan."""
    return _conjunction_cost(model, memory, goals, case, state)


@inlined
def extract(model: Model, memory: Relaxation, goals: Goals, goal: int, case: int, state: Ints) -> float:
    """Lists the relaxed plan for a case whose additive cost is finite. Returns its cost without travel."""
    memory.counts[STAMP] += 1
    memory.counts[PLANNED] = 0
    heads = range(goals.heads[goal], goals.heads[goal + 1])
    for head in heads:
        goals.head_stamp[head] = 0
    total = _need(model, memory, goals, listed(goals.facts, case), state)
    for head in range(heads.stop - 1, heads.start - 1, -1):
        if goals.head_stamp[head] and goals.head_cost[head] > 0:
            total += _need(model, memory, goals, listed(goals.facts, goals.head_body[head]), state)
    done = 0
    while done < memory.counts[PLANNED]:
        total += _need(model, memory, goals, listed(model.rules.pre, memory.plan[done]), state)
        done += 1
    return total


@inlined
def _need(model: Model, memory: Relaxation, goals: Goals, facts: Ints, state: Ints) -> float:
    """Adds the supporters of some facts to the relaxed plan. Returns what that adds to its cost."""
    stamp = memory.counts[STAMP]
    first_test = model.rules.first_test
    total = 0.0
    for fact in facts:
        if fact < 0:
            goals.head_stamp[-1 - fact] = 1
            continue
        is_met = memory.cost[fact] == 0 if fact >= first_test else _is_free(model, state, fact)
        if is_met or memory.needed[fact] == stamp:
            continue
        memory.needed[fact] = stamp
        if fact >= first_test:
            total += memory.further_cost[fact - first_test]
        rule = memory.supporter[fact]
        if memory.used[rule] != stamp:
            memory.used[rule] = stamp
            memory.plan[memory.counts[PLANNED]] = rule
            memory.counts[PLANNED] += 1
            total += _own_cost(model, memory, rule, state)
    return total


@inlined
def tour(model: Model, memory: Relaxation, stops: Ints, state: Ints) -> float:
    """The travel of the latest relaxed plan, with each traveller's last leg."""
    roads = model.roads
    stamp = memory.counts[STAMP]
    total = 0.0
    for traveller in range(len(roads.guards.starts) - 1):
        start = state[len(model.rules.derived) + traveller]
        here = start
        while True:
            memory.toured[here] = stamp
            nearest = -1
            for rule in memory.plan[: memory.counts[PLANNED]]:
                for place in listed(roads.needs, rule):
                    is_due = roads.traveller[place] == traveller and memory.toured[place] != stamp
                    if is_due and (nearest < 0 or roads.nearness[here, place] < roads.nearness[here, nearest]):
                        nearest = place
            if nearest < 0:
                break
            # Roads may be one-way, and a tour in the wrong order must not look like a dead end.
            leg = roads.nearness[here, nearest]
            total += leg if leg < np.inf else roads.nearness[start, nearest]
            here = nearest
        if stops[here] >= 0:
            total += roads.nearness[here, stops[here]]
    return total


@inlined
def estimate(model: Model, memory: Relaxation, goals: Goals, goal: int, case: int, state: Ints) -> float:
    """The cost of a relaxed plan for one case of a goal, with its travel."""
    explore(model, memory, state)
    rate_heads(model, memory, goals, goal, state)
    if additive(model, memory, goals, case, state) == np.inf:
        return np.inf
    actions = extract(model, memory, goals, goal, case, state)
    return actions + tour(model, memory, goals.stops[goals.legs[case]], state)


@inlined
def credit(model: Model, memory: Relaxation, trip: int, state: Ints) -> float:
    """What a trip takes off the latest relaxed plan. It is a helpful action if that is anything."""
    rules = model.rules
    stamp = memory.counts[STAMP]
    most = 0.0
    for fact in listed(rules.post, trip):
        if memory.needed[fact] == stamp:
            most = max(most, memory.cost[fact])
    for rule in range(rules.conditional[trip], rules.conditional[trip + 1]):
        fact = rules.post.items[rules.post.starts[rule]]
        if memory.needed[fact] == stamp:
            most = max(most, memory.cost[fact])
    if not most and memory.used[trip] == stamp:  # it is there for a number
        return _own_cost(model, memory, trip, state) + way_to(model, model.roads.nearness, trip, state)
    return most


@inlined
def add_wants(model: Model, memory: Relaxation, weight: float, state: Ints, wants: Floats) -> None:
    """Adds to `wants`, for each fact and position that the latest relaxed plan must bring about, its weighted cost."""
    for rule in memory.plan[: memory.counts[PLANNED]]:
        for fact in listed(model.rules.post, rule):
            if memory.needed[fact] == memory.counts[STAMP] and memory.supporter[fact] == rule and fact < len(wants):
                wants[fact] += weight * memory.cost[fact]
        for place in listed(model.roads.needs, rule):
            here = state[position_column(model, place)]
            wants[2 * model.roads.atom[place] + 1] += weight * model.roads.nearness[here, place]
