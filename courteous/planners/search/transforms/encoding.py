"""A whole task as arrays, for the compiled searches that need no projection.

A fact is twice an atom's index, plus one if the atom is true. A state is a row of 64-bit words of atoms, followed by
each traveller's position. A rule is a trip, a conditional effect of one, or an axiom, and they are numbered in that
order. A test of registers is no rule: the machine sets its atom, which relaxed plans get from any trip that may help.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.registers import Test
from courteous.domains.grounding.states import Action, Condition, Goal, State, Strata, When, bits, union
from courteous.planners.search.transforms import machine
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.travel import NOWHERE, Travel
from courteous.system.kernels import Floats, Ints, Lists, ints, kernel, listed

_TIE = 1e-3  # of a typical action's cost


class Rules(NamedTuple):
    pre: Lists  # facts, but for positions
    post: Lists  # the same
    needs: Lists  # positions
    ends: Ints  # beside each of those, where the traveller is afterwards
    cost: Floats
    trip: Ints  # -1 for an axiom
    conditional: Ints  # the conditional effects of trip `t` are the rules from `conditional[t]` to the next trip's
    layers: Ints  # the same for each layer of axioms
    derived: Ints  # words of the atoms that axioms set
    code: Ints  # for the machine
    tie: float  # added to each cost in a relaxed plan, so that free actions count too


class Roads(NamedTuple):
    atom: Ints  # of each position
    traveller: Ints
    distance: Floats
    nearness: Floats  # a lower bound on the cost of getting there by any means
    guards: Lists  # for each traveller, the facts that its moves need


class Things(NamedTuple):
    """Numbered, with the core as the last."""

    of_trip: Lists  # those that it changes or needs
    trips: Lists  # by the first of their things
    watchers: Lists  # for each atom, a thing of each trip that reads it


class Goals(NamedTuple):
    cases: Ints  # those of goal `g` run from `cases[g]` to the next goal's
    facts: Lists  # of each case, but for positions
    legs: Ints  # of each case, its row in `stops`
    stops: Ints  # for each position, the nearest that the case allows
    codes: Ints  # a hash of each row of `stops`


class Encoding:
    def __init__(self, travel: Travel, strata: Strata, subjects: Subjects) -> None:
        self.travel, self._subjects = travel, subjects
        trips, bodies = travel.actions, [axiom for layer in strata for axiom in layer]
        derived, tests = union(head for head, _ in bodies), [(h, body) for h, body in bodies if isinstance(body, Test)]
        axioms = [[(head, body) for head, body in layer if isinstance(body, Condition)] for layer in strata]
        self.atoms = (subjects.everything | derived).bit_length()
        self.words = self.atoms // 64 + 1

        # Each rule with its trip. Travel is folded only where there are no conditional effects.
        rules = [
            (n, When(trip.precondition, trip.add | _helped(trip, tests), trip.delete)) for n, trip in enumerate(trips)
        ]
        rules += [
            (n, When(trip.precondition.also(when), add, delete))
            for n, trip in enumerate(trips)
            for when, add, delete in trip.conditional
        ]
        conditional = ints(accumulate((len(trip.conditional) for trip in trips), initial=len(trips)))
        layers = ints(accumulate(map(len, axioms), initial=len(rules)))
        rules += [(-1, When(body, head, 0)) for layer in axioms for head, body in layer]
        stops = travel.stops + [((), ())] * (len(rules) - len(trips))
        paid = [trip.cost for trip in (*trips, *travel.moves) if trip.cost]
        self.rules = Rules(
            Lists.of([self.facts(rule.condition) for _, rule in rules]),
            Lists.of([self.facts(Condition(rule.add, rule.delete)) for _, rule in rules]),
            Lists.of([[place for place in needs if place != NOWHERE] for needs, _ in stops]),
            ints(place for _, ends in stops for place in ends if place != NOWHERE),
            np.array([trips[n].cost if n >= 0 else 0.0 for n, _ in rules]),
            ints(n for n, _ in rules),
            conditional,
            layers,
            self.rows([derived])[0],
            machine.assemble(trips, tests, self.facts),
            _TIE * float(np.median(paid or [1.0])),
        )
        guards = Lists.of([self.facts(guard) for guard in travel.guards])
        self.roads = Roads(ints(travel.places), travel.traveller, travel.distance, travel.nearness, guards)
        self.numbers = {name: number for number, name in enumerate(subjects.whereabouts)}
        self.things = self._things(union(body.atoms for _, body in bodies))

    def facts(self, condition: Condition) -> list[int]:
        """The false ones first, so that adding wins over deleting."""
        true, false = condition.within(~self.travel.atoms)
        return [2 * atom for atom in bits(false)] + [2 * atom + 1 for atom in bits(true)]

    def rows(self, states: Iterable[State]) -> Ints:
        """Words alone: kernels find the positions."""
        packed = bytearray().join([state.to_bytes(8 * self.words, "little") for state in states])
        return np.frombuffer(packed, "<i8").reshape(-1, self.words)

    def goals(self, goals: Sequence[Goal]) -> Goals:
        cases = [case for goal in goals for case in goal.cases]
        rows = {Condition(): 0}
        legs = ints([rows.setdefault(case.within(self.travel.atoms), len(rows)) for case in cases])
        stops = list(map(self.travel.last_stops, rows))
        return Goals(
            ints(accumulate((len(goal.cases) for goal in goals), initial=0)),
            Lists.of(list(map(self.facts, cases))),
            legs,
            np.array(stops, np.int64).reshape(len(rows), -1),
            ints(map(hash, stops)),
        )

    def _things(self, read_by_axioms: int) -> Things:
        core, subjects = len(self.numbers), self._subjects
        of_trip, trips = [], [list[int]() for _ in range(core + 1)]
        watched: defaultdict[int, int] = defaultdict(int, {core: read_by_axioms})
        for number, trip in enumerate(self.travel.actions):
            names = sorted(subjects.things(trip.add | trip.delete | trip.precondition.true))
            of_trip.append([self.numbers[name] for name in names])
            first, unclaimed = min(of_trip[-1], default=core), trip.reads
            trips[first].append(number)
            for name in names:
                watched[self.numbers[name]] |= unclaimed & subjects.about[name]
                unclaimed &= ~subjects.about[name]
            watched[first] |= unclaimed
        watchers = [list[int]() for _ in range(self.atoms)]
        for thing, atoms in watched.items():
            for atom in bits(atoms & ~self.travel.atoms):
                watchers[atom].append(thing)
        return Things(Lists.of(of_trip), Lists.of(trips), Lists.of(watchers))


def _helped(trip: Action, tests: Sequence[tuple[int, Test]]) -> int:
    return union(head for write in trip.updates for head, test in tests if test.may_gain(*write[:3]))


@kernel
def holds(state: Ints, fact: int) -> bool:
    return bool((state[fact >> 7] >> (fact >> 1 & 63) ^ fact) & 1 == 0)


@kernel
def all_hold(state: Ints, facts: Ints) -> bool:
    at = 0
    while at < len(facts) and holds(state, facts[at]):
        at += 1
    return at == len(facts)


@kernel
def _bring_about(state: Ints, fact: int) -> None:
    state[fact >> 7] = state[fact >> 7] & ~(1 << (fact >> 1 & 63)) | (fact & 1) << (fact >> 1 & 63)


@kernel
def _derive(rules: Rules, state: Ints) -> None:
    for word in range(len(rules.derived)):
        state[word] &= ~rules.derived[word]
    if len(rules.code):
        machine.run(rules.code, machine.TESTS, state, state)
    for layer in range(len(rules.layers) - 1):
        grew = True
        while grew:
            grew = False
            for rule in range(rules.layers[layer], rules.layers[layer + 1]):
                head = rules.post.items[rules.post.starts[rule]]
                if not holds(state, head) and all_hold(state, listed(rules.pre, rule)):
                    _bring_about(state, head)
                    grew = True


@kernel
def load(rules: Rules, roads: Roads, words: Ints, state: Ints) -> None:
    """Fills `state` from words of basic atoms. Positions move from the words to their own columns."""
    for word in range(len(words)):
        state[word] = words[word]
    for position in range(len(roads.atom)):
        if holds(state, 2 * roads.atom[position] + 1):
            state[len(words) + roads.traveller[position]] = position
            _bring_about(state, 2 * roads.atom[position])
    _derive(rules, state)


@kernel
def travelled(needs: Lists, traveller: Ints, distance: Floats, positions: Ints, rule: int) -> float:
    """The cost of bringing the travellers to where a rule needs them."""
    total = 0.0
    for at in range(needs.starts[rule], needs.starts[rule + 1]):
        total += distance[positions[traveller[needs.items[at]]], needs.items[at]]
    return total


@kernel
def fare(cost: Floats, code: Ints, state: Ints, trip: int) -> float:
    """What a trip costs in this state, without its travel."""
    return float(cost[trip] + (machine.run(code, machine.TRIPS + 2 * trip + 1, state, state) if len(code) else 0.0))


@kernel
def advance(rules: Rules, traveller: Ints, before: Ints, trip: int, after: Ints) -> None:
    post = rules.post
    for column in range(len(before)):
        after[column] = before[column]
    for value in range(2):
        for at in range(post.starts[trip], post.starts[trip + 1]):
            if post.items[at] & 1 == value:
                _bring_about(after, post.items[at])
        for rule in range(rules.conditional[trip], rules.conditional[trip + 1]):
            for at in range(post.starts[rule], post.starts[rule + 1]):
                if post.items[at] & 1 == value and all_hold(before, listed(rules.pre, rule)):
                    _bring_about(after, post.items[at])
    for at in range(rules.needs.starts[trip], rules.needs.starts[trip + 1]):
        after[len(rules.derived) + traveller[rules.ends[at]]] = rules.ends[at]
    if len(rules.code):
        machine.run(rules.code, machine.TRIPS + 2 * trip, before, after)
    if len(rules.layers) > 1:
        _derive(rules, after)


@kernel
def last_legs(roads: Roads, stops: Ints, state: Ints, words: int) -> float:
    """The cost of the moves to the positions that a case allows; NaN if a guard forbids one."""
    total = 0.0
    for traveller in range(len(roads.guards.starts) - 1):
        here = state[words + traveller]
        if stops[here] == NOWHERE:
            return np.inf
        if stops[here] != here:
            total += roads.distance[here, stops[here]] if all_hold(state, listed(roads.guards, traveller)) else np.nan
    return total
