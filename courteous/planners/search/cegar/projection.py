"""Projections: a task restricted to some atoms.

Every real plan is still a plan in a projection, so its optimal cost is a lower bound. A plan of that cost that also
runs in the full state is thus optimal.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import (
    Action,
    Condition,
    Goal,
    State,
    atoms_at,
    bits,
    indices,
    truth_table,
    union,
)
from courteous.planners.outcomes import Query
from courteous.planners.search.cegar.structure import Structure
from courteous.planners.search.transforms.routes import Routes
from courteous.planners.search.transforms.travel import NOWHERE
from courteous.system.arrays import Bools, Floats, Ints, Lists, zeros
from courteous.system.kernels import RowSet, Slots, inlined, kernel, listed, rehash, row_at, slot_of

_TRIP = "(trip)"  # the name of an abstract trip, for an outside planner


class AbstractTrips(NamedTuple):
    """A row for each. The first four are words of the projection's own atoms."""

    true: Ints
    false: Ints
    add: Ints
    delete: Ints
    needs: Ints  # by traveller
    ends: Ints
    tag: Ints
    cost: Floats  # of the cheapest real trip that looks like this


class Abstraction:
    """Some trips as they look within some atoms. Those that look the same and have the same tag become one."""

    def __init__(
        self, structure: Structure, atoms: int, trips: Ints, costs: Floats, tags: Ints, has_positions: bool = True
    ) -> None:
        """`costs` and `tags` go with `trips`."""
        self.atoms = indices(atoms & ~structure.travel.atoms)
        self.words = len(self.atoms) // 64 + 1
        self._local = np.full(structure.subjects.atom_count, -1)
        self._local[self.atoms] = np.arange(len(self.atoms))
        self._mask = atoms_at(self.atoms)

        travellers = structure.needs.shape[1] * has_positions
        width = 4 * self.words + 2 * travellers + 1
        rows = RowSet(np.empty((len(trips) + 1) * width, np.int64), width, width, _slots(len(trips)))
        self.kinds = np.empty(len(trips), np.int64)
        """For each of `trips`, its abstract trip; or -1 if mutexes rule its precondition out."""
        least = np.empty(len(trips))
        real = _RealTrips(structure.precondition, structure.effect, structure.needs, structure.ends, trips, costs, tags)
        count = _project(
            real, self._local, structure.groups.of_atom, self._group_words(structure), rows, self.kinds, least
        )

        table = rows.words[: count * width].reshape(count, width)
        bounds = np.cumsum([0, *[self.words] * 4, travellers, travellers]).tolist()
        true, false, add, delete, needs, ends = (table[:, first:last].copy() for first, last in pairwise(bounds))
        self.trips = AbstractTrips(true, false, add, delete, needs, ends, table[:, -1].copy(), least[:count].copy())

    def local(self, atom: int) -> int:
        return int(self._local[atom])

    def pack(self, atoms: int) -> Ints:
        """The words for a set."""
        packed = sum([1 << self.local(atom) for atom in bits(atoms & self._mask)])
        return np.frombuffer(bytearray(packed.to_bytes(8 * self.words, "little")), np.int64)

    def unpack(self, words: Ints) -> Bools:
        """For each row of words, a truth value for each of the atoms."""
        return np.unpackbits(words.view(np.uint8), axis=1, count=len(self.atoms), bitorder="little").view(np.bool_)

    def _group_words(self, structure: Structure) -> Ints:
        """For each mutex group, those of its atoms that are in view and in a variable."""
        grouped = self.atoms[truth_table(structure.grouped, len(self._local))[self.atoms]]
        groups = structure.groups.of_atom.take(grouped)
        places = self._local[grouped][groups.owners]
        words = np.zeros((len(structure.groups.sets), self.words), np.int64)
        np.bitwise_or.at(words, (groups.items, places >> 6), 1 << (places & 63))
        return words


def _slots(rows: int) -> Slots:
    return np.empty(max(64, 1 << (2 * rows + 2).bit_length()), np.int32)


class _RealTrips(NamedTuple):
    precondition: Lists
    effect: Lists
    needs: Ints
    ends: Ints
    chosen: Ints
    costs: Floats  # these two go with `chosen`
    tags: Ints


@kernel
def _project(
    real: _RealTrips, local: Ints, groups_of: Lists, group_words: Ints, rows: RowSet, kinds: Ints, least: Floats
) -> int:
    """Fills the last three arguments, and returns the number of abstract trips."""
    words = group_words.shape[1]
    travellers = (rows.width - 4 * words) // 2
    count = 0
    slots = rehash(rows, count)
    for place, trip in enumerate(real.chosen):
        row = row_at(rows, count)
        for column in range(4 * words):
            row[column] = 0
        for fact in listed(real.precondition, trip):
            _mark(row, words, 1 - (fact & 1), local[fact >> 1])
            if fact & 1:
                _exclude_rivals(row[words : 2 * words], listed(groups_of, fact >> 1), group_words, local[fact >> 1])
        for fact in listed(real.effect, trip):
            _mark(row, words, 3 - (fact & 1), local[fact >> 1])
        for traveller in range(travellers):
            row[4 * words + traveller] = real.needs[trip, traveller]
            row[4 * words + travellers + traveller] = real.ends[trip, traveller]
        row[-1] = real.tags[place]

        contradicted = 0
        for word in range(words):
            contradicted |= row[word] & row[words + word]
        if contradicted:
            kinds[place] = -1
            continue
        slot = slot_of(rows, count, slots)
        if rows.slots[slot] < 0:
            rows.slots[slot] = count
            least[count] = np.inf
            count += 1
        kinds[place] = rows.slots[slot]
        least[kinds[place]] = min(least[kinds[place]], real.costs[place])
        if 2 * count > slots:
            slots = rehash(rows, count)
    return count


@inlined
def _mark(row: Ints, words: int, part: int, atom: int) -> None:
    if atom >= 0:
        row[part * words + (atom >> 6)] |= 1 << (atom & 63)


@inlined
def _exclude_rivals(false: Ints, groups: Ints, group_words: Ints, atom: int) -> None:
    for group in groups:
        for word in range(len(false)):
            own = 1 << (atom & 63) if atom >> 6 == word else 0
            false[word] |= group_words[group, word] & ~own


class Projection:
    def __init__(self, structure: Structure, routes: Routes, costs: Floats, atoms: int, wanted: Condition) -> None:
        """`costs` go with the trips. `wanted` has the literals of the core that goals ask for and no action needs."""
        self._structure = structure
        self._routes = routes
        self._atoms = atoms
        self._real = np.flatnonzero(self._may_help(wanted))
        self._costs = costs[self._real]
        self.abstraction = Abstraction(structure, atoms, self._real, self._costs, zeros(len(self._real)))
        self._choices: dict[int, Sequence[int]] = {}

    def expand(self, start: State, trips: Sequence[int], goal: Condition) -> list[Sequence[int]]:
        """An abstract plan with its travel written out. Each step is the rows of the real actions that it may be."""
        abstract = self.abstraction.trips
        here = self._structure.travel.positions(start).tolist()
        steps: list[Sequence[int]] = []
        for trip in trips:
            for traveller, needed in enumerate(abstract.needs[trip].tolist()):
                if needed != NOWHERE:
                    steps += [(move,) for move in self._routes.route(here[traveller], needed)]
                    here[traveller] = int(abstract.ends[trip, traveller])
            steps.append(self._choices_for(trip))
        stops = self._routes.last_stops(goal)
        return steps + [(move,) for position in here for move in self._routes.route(position, stops[position])]

    def query(self, start: State, goal: Condition) -> Query:
        """The task for an outside planner. `trip_numbers` reads its plans."""
        travel = self._structure.travel
        groups = (*travel.travellers, *(variable for variable in self._structure.variables if variable & self._atoms))
        return Query((*self._folded, *self._last_legs(goal)), (), start, Goal((goal,)), groups)

    @staticmethod
    def trip_numbers(plan: Sequence[Action]) -> list[int]:
        return [int(action.call[1]) for action in plan if action.call[0] == _TRIP]

    def _may_help(self, wanted: Condition) -> Bools:
        """To fill a hand with something out of view, for one, can only hinder."""
        structure = self._structure
        count = structure.subjects.atom_count
        needed = structure.needed.also(wanted)
        always = self._atoms & ~(structure.core & ~structure.grouped)
        helps = np.empty(2 * count, np.bool_)
        helps[0::2] = truth_table(always | self._atoms & needed.false, count)
        helps[1::2] = truth_table(always | self._atoms & needed.true, count)
        may_help: Bools = structure.effect.any(helps[structure.effect.items]) | structure.moves_a_traveller
        return may_help

    def _choices_for(self, trip: int) -> Sequence[int]:
        """The cheapest real actions that look like it, those that need least out of view first."""
        if trip not in self._choices:
            is_like = (self.abstraction.kinds == trip) & (self._costs == self.abstraction.trips.cost[trip])
            real = self._real[is_like]
            if len(real) > 1:
                needs = self._structure.precondition.take(real)
                unseen = needs.counts(~truth_table(self._atoms, self._structure.subjects.atom_count)[needs.items >> 1])
                real = real[np.argsort(unseen, kind="stable")]
            self._choices[trip] = self._structure.travel.trips[real].tolist()
        return self._choices[trip]

    @cached_property
    def _folded(self) -> list[Action]:
        """Each abstract trip, once from each place where its travellers may be."""
        abstraction = self.abstraction
        trips = abstraction.trips
        sets = [[atoms_at(abstraction.atoms[row]) for row in abstraction.unpack(words)] for words in trips[:4]]
        actions = []
        for number, (true, false, add, delete) in enumerate(zip(*sets, strict=True)):
            stops = [stop for stop in zip(trips.needs[number], trips.ends[number], strict=True) if stop[0] != NOWHERE]
            arrivals = self._position_atoms(end for _, end in stops)
            distances = [self._routes.distance[:, needed] for needed, _ in stops]
            for origins in product(*(np.flatnonzero(own < np.inf).tolist() for own in distances)):
                there = self._position_atoms(origins)
                cost = trips.cost[number] + sum(own[origin] for own, origin in zip(distances, origins, strict=True))
                effect = add | arrivals & ~there, delete | there & ~arrivals
                actions.append(Action((_TRIP, str(number)), Condition(true | there, false), *effect, float(cost)))
        return actions

    def _last_legs(self, goal: Condition) -> Iterator[Action]:
        """Straight from any position to the nearest that the goal allows."""
        for origin, target in enumerate(self._routes.last_stops(goal).tolist()):
            if target not in (origin, NOWHERE):
                here = self._position_atoms([origin])
                cost = float(self._routes.distance[origin, target])
                yield Action(("(leg)",), Condition(here), self._position_atoms([target]), here, cost)

    def _position_atoms(self, positions: Iterable[int]) -> int:
        return union(1 << int(self._structure.travel.places[position]) for position in positions)
