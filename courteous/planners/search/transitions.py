"""How compiled searches apply actions. Each function works in place on one state.

A state is a row of 64-bit words, as in `State`, followed by each traveller's position. The positions' own bits are 0.
An operator is a trip or a move. A rule is an operator, a conditional effect or an axiom, numbered in that order.
"""

import math
from typing import NamedTuple

import numpy as np

from courteous.planners.search.numerics import Numerics, calculate, evaluate, fluent_value, passes, set_fluent
from courteous.planners.search.transforms.travel import NOWHERE
from courteous.system.arrays import Bools, Floats, Ints, Lists
from courteous.system.kernels import copy, inlined, kernel, listed, subroutine


class Rules(NamedTuple):
    pre: Lists  # facts but for positions, and then `first_test` plus the number of each test
    post: Lists  # facts but for positions
    updates: Lists
    cost: Floats
    price: Ints  # the expression for a cost that depends on the state, or -1
    operator: Ints  # that the rule belongs to; -1 for an axiom
    conditional: Ints  # the conditional effects of operator `o` are the rules from `conditional[o]` to the next's
    layers: Ints  # the same for each layer of axioms
    derived: Ints  # words of the atoms that axioms set
    fires: Bools  # working memory, by rule
    trips: int  # so many of the operators come first
    first_test: int


class Roads(NamedTuple):
    needs: Lists  # by rule, the positions that it needs
    ends: Ints  # beside each of those, where it leaves the traveller
    atom: Ints  # by position
    traveller: Ints
    distance: Floats  # by origin and target
    nearness: Floats  # a lower bound on the cost of getting there by any means
    first_move: Ints  # counted from the first operator that is a move
    enablers: Lists  # by move, counted so
    guards: Lists  # by traveller, the facts that its moves need
    may_lose_guard: Bools  # by traveller
    is_exact: bool  # travel is folded exactly, so a distance tells all


class Model(NamedTuple):
    rules: Rules
    roads: Roads
    numerics: Numerics


@inlined
def holds(state: Ints, fact: int) -> bool:
    return bool((state[fact >> 7] >> (fact >> 1 & 63) ^ fact) & 1 == 0)


@inlined
def all_hold(state: Ints, facts: Ints) -> bool:
    place = 0
    while place < len(facts) and holds(state, facts[place]):
        place += 1
    return place == len(facts)


@inlined
def bring_about(state: Ints, fact: int) -> None:
    shift = fact >> 1 & 63
    state[fact >> 7] = state[fact >> 7] & ~(1 << shift) | (fact & 1) << shift


@inlined
def is_applicable(model: Model, rule: int, state: Ints) -> bool:
    """Wherever its travellers are."""
    rules = model.rules
    for place in range(rules.pre.starts[rule], rules.pre.starts[rule + 1]):
        fact = rules.pre.items[place]
        if fact >= rules.first_test:
            if not passes(model.numerics, fact - rules.first_test, state):
                return False
        elif not holds(state, fact):
            return False
    return True


@inlined
def cost_in(model: Model, operator: int, state: Ints) -> float:
    """Without its travel."""
    price = model.rules.price[operator]
    return float(model.rules.cost[operator]) if price < 0 else evaluate(model.numerics, price, state)


@inlined
def position_column(model: Model, position: int) -> int:
    """Where a state has the position of the traveller whose this one is."""
    return int(len(model.rules.derived) + model.roads.traveller[position])


@inlined
def way_to(model: Model, distance: Floats, rule: int, state: Ints) -> float:
    """The cost of bringing the travellers to where a rule needs them, by a table of distances."""
    needs = model.roads.needs
    total = 0.0
    for place in range(needs.starts[rule], needs.starts[rule + 1]):
        target = needs.items[place]
        total += distance[state[position_column(model, target)], target]
    return total


@subroutine
def derive(model: Model, state: Ints) -> None:
    rules = model.rules
    for word in range(len(rules.derived)):
        state[word] &= ~rules.derived[word]
    for layer in range(len(rules.layers) - 1):
        has_grown = True
        while has_grown:
            has_grown = False
            for axiom in range(rules.layers[layer], rules.layers[layer + 1]):
                head = rules.post.items[rules.post.starts[axiom]]
                if not holds(state, head) and is_applicable(model, axiom, state):
                    bring_about(state, head)
                    has_grown = True


@subroutine
def load(model: Model, words: Ints, state: Ints) -> None:
    """Fills `state` from words of basic atoms. Positions move from the words to their own columns."""
    copy(words, state)
    for position in range(len(model.roads.atom)):
        atom = model.roads.atom[position]
        if holds(state, 2 * atom + 1):
            state[position_column(model, position)] = position
            bring_about(state, 2 * atom)
    if len(model.rules.layers) > 1:
        derive(model, state)


@inlined
def unload(model: Model, state: Ints, words: Ints) -> None:
    """The inverse of `load`."""
    for word in range(len(words)):
        words[word] = state[word] & ~model.rules.derived[word]
    for position in state[len(words) :]:
        bring_about(words, 2 * model.roads.atom[position] + 1)


@inlined
def _update(model: Model, operator: int, state: Ints) -> bool:
    """Returns whether all its numbers are defined. It must come before the operator's changes to atoms."""
    numerics = model.numerics
    updates = listed(model.rules.updates, operator)
    for place in range(len(updates)):
        numerics.amounts[place] = evaluate(numerics, numerics.update_amount[updates[place]], state)
    for place in range(len(updates)):
        update = updates[place]
        if all_hold(state, listed(numerics.update_condition, update)):
            fluent = numerics.update_fluent[update]
            value = calculate(numerics.update_operator[update], fluent_value(state, fluent), numerics.amounts[place])
            if math.isnan(value):
                return False
            set_fluent(numerics, state, fluent, value)
    return True


@inlined
def apply(model: Model, operator: int, state: Ints) -> float:
    """Applies an operator where its travellers are. Returns its cost, which is infinite if it cannot be used."""
    rules = model.rules
    cost = cost_in(model, operator, state)
    conditional = range(rules.conditional[operator], rules.conditional[operator + 1])
    for rule in conditional:
        rules.fires[rule] = is_applicable(model, rule, state)
    if len(rules.updates.items) and not _update(model, operator, state):
        return np.inf

    for fact in listed(rules.post, operator):
        bring_about(state, fact)
    if len(conditional):
        _apply_conditional(rules, operator, state)
    for place in range(model.roads.needs.starts[operator], model.roads.needs.starts[operator + 1]):
        state[position_column(model, model.roads.ends[place])] = model.roads.ends[place]
    if len(rules.layers) > 1:
        derive(model, state)
    return cost


@subroutine
def _apply_conditional(rules: Rules, operator: int, state: Ints) -> None:
    """Adding wins over deleting, so all that is added comes last."""
    for value in range(2):
        for rule in range(rules.conditional[operator], rules.conditional[operator + 1]):
            fact = rules.post.items[rules.post.starts[rule]]
            if rules.fires[rule] and fact & 1 == value:
                bring_about(state, fact)
    for fact in listed(rules.post, operator):
        if fact & 1:
            bring_about(state, fact)


@inlined
def _record(log: Ints, operator: int) -> None:
    """A log has its length first. One with no room at all is not kept."""
    if len(log):
        log[0] += 1
        if log[0] < len(log):
            log[log[0]] = operator


@subroutine
def _walk(model: Model, target: int, state: Ints, log: Ints) -> float:
    """Takes the shortest path move by move, with an enabling action where one is needed. Infinite if it is barred."""
    rules = model.rules
    column = position_column(model, target)
    if model.roads.distance[state[column], target] == np.inf:
        return np.inf
    total = 0.0
    while state[column] != target and total < np.inf:
        move = model.roads.first_move[state[column], target]
        for fact in listed(rules.pre, rules.trips + move):
            if fact < rules.first_test and not holds(state, fact):
                total += _enable(model, move, fact, state, log)
        if not is_applicable(model, rules.trips + move, state):
            return np.inf
        total += apply(model, rules.trips + move, state)
        _record(log, rules.trips + move)
    return total


@subroutine
def _enable(model: Model, move: int, fact: int, state: Ints, log: Ints) -> float:
    """Takes the cheapest action that brings about a fact for a move. Returns its cost, or infinity if there is none."""
    best = -1
    least = np.inf
    for operator in listed(model.roads.enablers, move):
        is_possible = fact in listed(model.rules.post, operator) and is_applicable(model, operator, state)
        if is_possible and cost_in(model, operator, state) < least:
            best = operator
            least = cost_in(model, operator, state)
    if best < 0:
        return np.inf
    _record(log, best)
    return apply(model, best, state)


@inlined
def take_trip(model: Model, trip: int, state: Ints, log: Ints) -> float:
    """Travels, and applies a trip whose precondition held before. Returns the cost, or infinity if it is barred."""
    if model.roads.is_exact and not len(log):
        return way_to(model, model.roads.distance, trip, state) + apply(model, trip, state)
    total = 0.0
    for target in listed(model.roads.needs, trip):
        total += _walk(model, target, state, log)
    if total == np.inf or not is_applicable(model, trip, state):
        return np.inf
    _record(log, trip)
    return total + apply(model, trip, state)


@inlined
def take_last_legs(model: Model, stops: Ints, state: Ints, log: Ints) -> float:
    """Takes each traveller to where a goal allows it, by `Routes.last_stops`.

    Returns the cost: infinite if there is no way, and NaN if the moves are not allowed now, though they may have been.
    """
    roads = model.roads
    total = 0.0
    for traveller in range(len(roads.guards.starts) - 1):
        column = len(model.rules.derived) + traveller
        target = stops[state[column]]
        if target == NOWHERE:
            return np.inf
        if target == state[column]:
            continue
        if not all_hold(state, listed(roads.guards, traveller)):
            return np.nan if roads.may_lose_guard[traveller] else np.inf
        if roads.is_exact and not len(log):
            total += roads.distance[state[column], target]
            state[column] = target
        else:
            total += _walk(model, target, state, log)
    return total


@kernel
def unfold(model: Model, words: Ints, path: Ints, stops: Ints, state: Ints, log: Ints) -> None:
    """Logs all operators of a path of trips, as `write_path` leaves it."""
    load(model, words, state)
    log[0] = 0
    for trip in path[1 : path[0] + 1]:
        take_trip(model, trip, state, log)
    take_last_legs(model, stops, state, log)
