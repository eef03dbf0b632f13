"""Lays a task out as the arrays of `transitions.Model`. Only `model` depends on costs."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import ActionTable, Source
from courteous.domains.grounding.numeric import WIDTH, NumericCondition
from courteous.domains.grounding.states import Condition, State, Strata, atoms_at, indices, union
from courteous.domains.pddl.arithmetic import ASSIGN
from courteous.planners.search.numerics import Numerics
from courteous.planners.search.transforms.routes import Routes
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.travel import Travel
from courteous.planners.search.transitions import Model, Roads, Rules
from courteous.system.arrays import Bools, Ints, Lists, concatenated, distinct, marked


class Things(NamedTuple):
    """How trips and atoms fall to things, which go by their numbers among the objects. The core is one more."""

    of_trip: Lists  # those that it changes or needs
    trips: Lists  # by the first of their things
    watchers: Lists  # for each atom, a thing of each trip that reads it. A numeric fluent counts as its first bit
    of_atom: Lists
    fluents: int


class Columns(NamedTuple):
    """The columns of a state that a search must keep for each node. The others do not change within it."""

    of_rule: Lists
    always: Ints  # the positions, and what travel and axioms change


class Encoding:
    def __init__(
        self, travel: Travel, strata: Strata, subjects: Subjects, goal_tests: Sequence[NumericCondition]
    ) -> None:
        """Each of `goal_tests` gets a derived atom of its own."""
        self.travel = travel
        self.subjects = subjects
        self.goal_tests = {test: subjects.atom_count + number for number, test in enumerate(goal_tests)}
        self.atoms = subjects.atom_count + len(goal_tests)
        self.words = self.atoms // 64 + 1
        self.width = self.words + len(travel.travellers)
        self.fluents = subjects.numeric.bit_length() // WIDTH
        self.rows = np.concatenate([travel.trips, travel.moves])
        """For each operator, its row in the travel's actions."""

        layers = [[(head.bit_length() - 1, body) for head, body in layer] for layer in strata]
        if goal_tests:
            layers.append([(atom, test) for test, atom in self.goal_tests.items()])
        self._further_tests = [body for layer in layers for _, body in layer if isinstance(body, NumericCondition)]
        self._rules = self._lay_out_rules(layers)
        self.needs = Lists.stacked([travel.needs.take(self.rows), Lists.empty(self._rules.pre.size - len(self.rows))])
        self._ends = travel.needs._replace(items=travel.ends).take(self.rows).items

        trip_of_row = np.full(len(travel.actions), -1)
        trip_of_row[travel.trips] = np.arange(len(travel.trips))
        self.trip_of_row = trip_of_row
        self._enablers = travel.enablers._replace(items=trip_of_row[travel.enablers.items])
        self.navigation = distinct(np.concatenate([self._enablers.items, np.arange(len(travel.trips), len(self.rows))]))
        """The operators that travel may take."""

        self._is_read = self._fluents_read()
        self.things = self._things()
        self.columns = self._columns()
        self.is_refill = self._refills()

    @property
    def rule_count(self) -> int:
        return self._rules.pre.size

    @property
    def pre(self) -> Lists:
        return self._rules.pre

    @property
    def post(self) -> Lists:
        return self._rules.post

    @property
    def fact_count(self) -> int:
        """With the tests."""
        return self._rules.first_test + len(self.travel.actions.source.tests.signs) + len(self._further_tests)

    def model(self, source: Source, routes: Routes) -> Model:
        """With the costs and constants of `source`."""
        rules = self._rules
        travel = self.travel
        costs = np.append(source.costs[travel.actions.call[self.rows]], 0.0)  # which an axiom's -1 finds
        tests = distinct(rules.pre.items[rules.pre.items >= rules.first_test]) - rules.first_test
        roads = Roads(
            self.needs,
            self._ends,
            travel.places,
            travel.traveller,
            routes.distance,
            routes.nearness,
            routes.first_move,
            self._enablers,
            travel.guards,
            travel.may_lose_guard,
            travel.is_exact,
        )
        numerics = Numerics.of(source, self._further_tests, tests, self.fluents)
        return Model(rules._replace(cost=costs[rules.operator]), roads, numerics)

    def words_of(self, states: Iterable[State]) -> Ints:
        """A row for each. Kernels find the positions."""
        packed = bytearray().join([state.to_bytes(8 * self.words, "little") for state in states])
        return np.frombuffer(packed, np.int64).reshape(-1, self.words)

    def _lay_out_rules(self, layers: Sequence[Sequence[tuple[int, Condition | NumericCondition]]]) -> Rules:
        travel = self.travel
        actions = travel.actions
        source = actions.source
        first_test = 2 * self.atoms
        tests = actions.tests.take(self.rows)
        pre = travel.precondition.take(self.rows).beside(tests._replace(items=first_test + tests.items))

        # Travel is folded only where there are no conditional effects.
        conditional = actions.conditional.take(self.rows)
        effect_pre = pre.take(conditional.owners).beside(source.conditional.condition.take(conditional.items))
        effect_post = Lists(np.arange(len(conditional.items) + 1), source.conditional.fact[conditional.items])

        axioms = [axiom for layer in layers for axiom in layer]
        further = count(first_test + len(source.tests.signs))
        axiom_pre = Lists.of([body.facts if isinstance(body, Condition) else [next(further)] for _, body in axioms])
        axiom_post = Lists.of([[2 * head + 1] for head, _ in axioms])

        others = effect_pre.size + len(axioms)
        first_axiom = len(self.rows) + effect_pre.size
        return Rules(
            pre=Lists.stacked([pre, effect_pre, axiom_pre]),
            post=Lists.stacked([travel.effect.take(self.rows), effect_post, axiom_post]),
            updates=Lists.stacked([actions.updates.take(self.rows), Lists.empty(others)]),
            cost=np.zeros(0),
            price=np.concatenate(
                [actions.price[self.rows], actions.price[self.rows][conditional.owners], np.full(len(axioms), -1)]
            ),
            operator=np.concatenate([np.arange(len(self.rows)), conditional.owners, np.full(len(axioms), -1)]),
            conditional=len(self.rows) + conditional.starts,
            layers=first_axiom + np.cumsum([0, *map(len, layers)]),
            derived=self.words_of([atoms_at([head for head, _ in axioms])])[0],
            fires=np.zeros(first_axiom, np.bool_),
            trips=len(travel.trips),
            first_test=first_test,
        )

    def _fluents_read(self) -> Bools:
        """One that nothing reads, such as an odometer, need not tell two nodes apart, unless it may lack a value."""
        actions = self.travel.actions
        updates = actions.source.updates
        assigned = actions.updates.items[updates.operator[actions.updates.items] == ASSIGN]
        tested = indices(union(test.atoms for test in self._further_tests)) // WIDTH
        return marked(self.fluents, concatenated([actions.fluents_read.items, updates.fluent[assigned], tested]))

    def _things(self) -> Things:
        subjects = self.subjects
        actions = self.travel.actions
        trips = self.travel.trips
        core = len(subjects.names)

        needed = actions.precondition.take(trips)
        needed = needed.where(needed.items & 1 == 1)
        touched = needed._replace(items=needed.items >> 1).beside(actions.atoms_written.take(trips))
        named = touched.through(subjects.things_of_atom)
        of_trip = Lists.sets(len(trips), named.owners, named.items)
        first_thing = of_trip.firsts(core)

        # An atom is watched by its own thing if that is one of the trip's, since the trip is then used only with it.
        read = actions.atoms_read.take(trips)
        own_thing = read._replace(items=subjects.things_of_atom.firsts(core)[read.items])
        watchers = np.where(own_thing.among(of_trip), own_thing.items, first_thing[read.owners])
        by_core = concatenated([actions.atoms_read.take(self.rows[self.navigation]).items, self._read_by_axioms()])
        atoms = np.concatenate([read.items, by_core])
        watchers = np.concatenate([watchers, np.full(len(by_core), core)])
        is_idle = marked(self.atoms, concatenated([self.travel.places, WIDTH * np.flatnonzero(~self._is_read)]))
        return Things(
            of_trip,
            Lists.grouped(core + 1, first_thing, np.arange(len(trips))),
            Lists.sets(64 * self.words, atoms[~is_idle[atoms]], watchers[~is_idle[atoms]]),
            subjects.things_of_atom,
            self.fluents,
        )

    def _read_by_axioms(self) -> Ints:
        rules = self._rules
        facts = rules.pre.items[rules.pre.starts[rules.layers[0]] :]
        tested = indices(union(test.atoms for test in self._further_tests))
        return np.concatenate([facts[facts < rules.first_test] >> 1, tested[tested % WIDTH == 0]])

    def _columns(self) -> Columns:
        rules = self._rules
        fluents = rules.updates._replace(items=self.travel.actions.source.updates.fluent[rules.updates.items])
        of_rule = rules.post._replace(items=rules.post.items >> 7).beside(fluents.where(self._is_read[fluents.items]))
        always = [of_rule.take(self.navigation).items, np.flatnonzero(rules.derived), np.arange(self.words, self.width)]
        return Columns(of_rule, distinct(concatenated(always)))

    def _refills(self) -> Bools:
        """For each trip, whether its point is to change a number, as with recharging."""
        actions: ActionTable = self.travel.actions
        trips = self.travel.trips
        updates = actions.updates.take(trips)
        assigns = updates.any(actions.source.updates.operator[updates.items] == ASSIGN)
        changes_no_atom = self.travel.effect.lengths[trips] == 0
        is_refill: Bools = (updates.lengths > 0) & (changes_no_atom | assigns & (self.things.of_trip.lengths == 0))
        return is_refill
