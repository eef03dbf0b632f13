"""Pattern databases: lower bounds from each subject on its own, shared by all tasks and states of a layout.

A subject has two, by a zero-one cost partitioning. One charges the actions that the subject owns, with the travel to
them; these add up over subjects. The other charges the actions that nobody owns, such as calling for help; as one such
action may serve many subjects, only the greatest counts.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import facts_as_sets
from courteous.domains.grounding.states import Condition, bits, truth_table, union
from courteous.planners.budget import Budget
from courteous.planners.search.cegar.projection import Abstraction, AbstractTrips
from courteous.planners.search.cegar.structure import NOBODY, Structure
from courteous.planners.search.config import CEGAR
from courteous.planners.search.transforms.routes import Routes
from courteous.system.arrays import Bools, Floats, Ints, zeros
from courteous.system.kernels import inlined, kernel
from courteous.system.memo import Memo


class Pattern(NamedTuple):
    values: Floats  # by state number and position
    atoms: Ints
    weights: Ints  # beside each atom. A state's number is the sum of these over its true atoms
    is_summed: bool


class _Graph(NamedTuple):
    """The transitions of a pattern's states, as three arrays with an entry for each."""

    sources: Ints
    targets: Ints
    trips: Ints


class _Space:
    """All states over some variables, numbered in mixed radix. A variable's digit is 0 if none of its atoms is true."""

    def __init__(self, variables: list[int]) -> None:
        self.size = 1
        self._variables: list[tuple[Ints, int]] = []  # each with its stride
        for variable in variables:
            if self.size * (variable.bit_count() + 1) <= CEGAR.pattern_states:
                self._variables.append((np.array(list(bits(variable)), np.int64), self.size))
                self.size *= variable.bit_count() + 1
        self.atoms = np.concatenate([zeros(0), *(atoms for atoms, _ in self._variables)])
        self.weights = np.concatenate(
            [zeros(0), *(stride * np.arange(1, len(atoms) + 1) for atoms, stride in self._variables)]
        )

    def meeting(self, condition: Condition) -> Bools:
        size = int(self.atoms.max(initial=0)) + 1
        true, false = (truth_table(atoms, size)[None] for atoms in condition)
        holds = np.ones(self.size, np.bool_)
        for atoms, stride in self._variables:
            holds &= _allowed(true[:, atoms], false[:, atoms])[0, self._digits(atoms, stride)]
        return holds

    def graph(self, abstraction: Abstraction) -> _Graph:
        """An added atom displaces the rest of its variable, as it does in every state that can occur."""
        true, false, add, delete = map(abstraction.unpack, abstraction.trips[:4])
        is_applicable = np.ones((len(true), self.size), np.bool_)
        for atoms, stride in self._variables:
            own = abstraction.atoms.searchsorted(atoms)
            is_applicable &= _allowed(true[:, own], false[:, own])[:, self._digits(atoms, stride)]

        trips, sources = np.nonzero(is_applicable)
        targets = zeros(len(sources))
        for atoms, stride in self._variables:
            own = abstraction.atoms.searchsorted(atoms)
            after = np.tile(np.arange(len(atoms) + 1), (len(true), 1))
            after[:, 1:][delete[:, own]] = 0
            adding, added = np.nonzero(add[:, own])
            after[adding] = added[:, None] + 1
            targets += stride * after[trips, self._digits(atoms, stride)[sources]]
        return _Graph(np.ascontiguousarray(sources), targets, np.ascontiguousarray(trips))

    def _digits(self, atoms: Ints, stride: int) -> Ints:
        return np.arange(self.size) // stride % (len(atoms) + 1)


def _allowed(true: Bools, false: Bools) -> Bools:
    """By condition and digit of one variable, given which of its atoms each condition needs true and false."""
    needed = true.sum(axis=1, keepdims=True)
    return np.concatenate([needed == 0, (needed == true) & ~false], axis=1)


class PatternDatabases:
    def __init__(self, structure: Structure, routes: Routes, costs: Floats) -> None:
        """`costs` go with the trips."""
        self._structure = structure
        self._routes = routes
        self._costs = costs
        self._shared = facts_as_sets(structure.effect.take(np.flatnonzero(structure.owners == NOBODY)).items).atoms
        # A graph serves all goals about its subject, and a pattern all searches for one of them.
        self._graph = Memo(self._build_graph, 256)
        self._patterns = Memo(self._build_patterns, 1024)

    def for_goal(self, goal: Condition, budget: Budget) -> list[Pattern]:
        """They use only atoms that are relevant to the goal and in the scope of its subjects."""
        subjects = self._structure.subjects
        strong = self._structure.strengthened(goal)
        relevant = self._structure.relevant(goal.atoms)
        patterns: list[Pattern] = []
        for subject in sorted(subjects.of(goal.atoms)):
            budget.check()
            atoms = (goal.atoms | subjects.scope([subject]) & relevant) & subjects.about[subject]
            patterns += self._patterns(subject, atoms, self._shared & relevant, strong.within(atoms))
        return sorted(patterns, key=lambda pattern: not pattern.is_summed)

    def _build_patterns(self, subject: str, atoms: int, shared: int, goal: Condition) -> list[Pattern]:
        is_crowded = math.prod(each.bit_count() + 1 for each in self._variables(atoms | shared)) > CEGAR.pattern_states
        first = goal.atoms if is_crowded else 0
        patterns = [self._pattern(self._structure.subjects.numbers[subject], atoms, 0, first, goal)]
        if shared:
            patterns.append(self._pattern(NOBODY, atoms, shared, first, goal))
        return patterns

    def _pattern(self, owner: int, atoms: int, shared: int, first: int, goal: Condition) -> Pattern:
        space, graph, trips = self._graph(owner, atoms, shared, first)
        travel = self._structure.travel
        values = np.full((space.size, 1 if owner == NOBODY else max(1, len(travel.places))), math.inf)
        values[space.meeting(goal)] = 0
        _fill(values, graph, trips, travel.traveller, self._routes.distance, np.ones(space.size, np.int64))
        return Pattern(values, space.atoms, space.weights, is_summed=owner != NOBODY)

    def _variables(self, atoms: int) -> Iterator[int]:
        yield from (variable & atoms for variable in self._structure.variables if variable & atoms)
        yield from (1 << atom for atom in bits(atoms & ~self._structure.grouped))

    def _build_graph(self, owner: int, own_atoms: int, shared: int, first: int) -> tuple[_Space, _Graph, AbstractTrips]:
        """Over as many variables as fit, from those that have `first` atoms. A trip's tag says if it is charged."""
        structure = self._structure
        own = sorted(self._variables(own_atoms), key=lambda variable: not variable & first)
        space = _Space([*own, *self._variables(shared & ~own_atoms)])
        is_charged = structure.owners == owner
        atoms = union(1 << atom for atom in space.atoms.tolist())
        trips = np.arange(len(is_charged))
        abstraction = Abstraction(structure, atoms, trips, self._costs * is_charged, 1 * is_charged, owner != NOBODY)
        return space, space.graph(abstraction), abstraction.trips


@kernel
def _fill(
    values: Floats, graph: _Graph, trips: AbstractTrips, traveller: Ints, distance: Floats, changed: Ints
) -> None:
    """Lowers `values[state, position]`, which is 0 at goals and infinite elsewhere, to the cost of reaching one.

    This is Bellman and Ford's algorithm. `changed` has, for each state, the last round for which its values are new.
    """
    current = 1
    has_changed = True
    while has_changed:
        has_changed = False
        for edge in range(len(graph.sources)):
            source = graph.sources[edge]
            target = graph.targets[edge]
            if changed[target] >= current and _relax(
                values, source, target, trips, graph.trips[edge], traveller, distance
            ):
                changed[source] = current + 1
                has_changed = True
        current += 1


@inlined
def _relax(
    values: Floats, source: int, target: int, trips: AbstractTrips, trip: int, traveller: Ints, distance: Floats
) -> bool:
    """Only one traveller's position is known at a time, and only charged trips pay for their travel.

    A charged trip that involves another traveller makes that one the known one. Returns whether a value fell.
    """
    is_charged = trips.tag[trip]
    has_fallen = False
    for position in range(values.shape[1]):
        cost = trips.cost[trip]
        after = position
        if trips.needs.shape[1] and trips.needs[trip, traveller[position]] >= 0:
            way = distance[position, trips.needs[trip, traveller[position]]]
            if is_charged or way == np.inf:
                cost += way
            after = trips.ends[trip, traveller[position]]
        elif is_charged:
            for end in trips.ends[trip]:
                if end >= 0:
                    after = end
        if cost + values[target, after] < values[source, position]:
            values[source, position] = cost + values[target, after]
            has_fallen = True
    return has_fallen
