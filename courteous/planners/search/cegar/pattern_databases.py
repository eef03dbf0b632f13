"""Pattern databases: lower bounds from each subject on its own, shared by all tasks and states of a layout.

A subject has two, by a zero-one cost partitioning. One charges the actions that the subject owns, with the travel to
them; these add up over subjects. The other charges the actions that nobody owns, such as calling for help; as one such
action may serve many subjects, only the greatest counts.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import Condition, bits, union
from courteous.planners.search.cegar.structure import Structure, Trip
from courteous.system.kernels import Floats, Ints, ints, kernel
from courteous.system.memo import Memo

_MAX_STATES = 2048


class Pattern(NamedTuple):
    values: Floats  # by state number and position
    weights: dict[int, int]  # a state's number is the sum of these over its true atoms
    is_summed: bool


class _Transitions(NamedTuple):
    edges: Ints  # each is a state, the next state and a trip
    costs: Floats
    needs: Ints
    ends: Ints
    is_charged: Ints


class _Space:
    """All states over some variables, numbered, with a row of truth values for each atom."""

    def __init__(self, variables: list[int]) -> None:
        self.size, self.atoms, self.weights, self._variable_of = 1, 0, dict[int, int](), dict[int, int]()
        radices = list[tuple[int, int]]()
        for variable in variables:
            if self.size * (values := variable.bit_count() + 1) <= _MAX_STATES:
                self.weights |= {atom: self.size * value for value, atom in enumerate(bits(variable), 1)}
                self._variable_of |= dict.fromkeys(bits(variable), len(radices))
                radices.append((self.size, values))
                self.size, self.atoms = self.size * values, self.atoms | variable
        self._parts = [np.arange(self.size) // stride % values * stride for stride, values in radices]
        self._truth = {atom: self._parts[self._variable_of[atom]] == weight for atom, weight in self.weights.items()}

    def meeting(self, condition: Condition) -> Ints:
        holds = np.ones(self.size, np.bool_)
        for atom in bits(condition.atoms & self.atoms):
            holds &= self._truth[atom] if condition.true >> atom & 1 else ~self._truth[atom]
        return np.flatnonzero(holds)

    def successors(self, states: Ints, add: int, delete: int) -> Ints:
        """An added atom displaces the rest of its variable, as it does in every state that can occur."""
        replaced = {self._variable_of[atom]: self.weights[atom] for atom in bits(add)}
        after = states + sum(weight - self._parts[variable][states] for variable, weight in replaced.items())
        for atom in bits(delete):
            if self._variable_of[atom] not in replaced:
                after = after - self._truth[atom][states] * self.weights[atom]
        return after


class Patterns:
    def __init__(self, structure: Structure) -> None:
        self._structure, subjects = structure, structure.subjects
        pairs = zip(structure.trips, structure.owners, strict=True)
        self._shared = union(trip.add | trip.delete for trip, owner in pairs if owner is None)
        self._alone = Memo(lambda name: subjects.scope([name]) & subjects.about[name], len(subjects.about) + 1)
        # A graph serves all goals about its subject, and a pattern all searches for one of them.
        self._graph = Memo(self._build_graph, 256)
        self._patterns = Memo(self._build_patterns, 1024)

    def for_goal(self, goal: Condition) -> list[Pattern]:
        """They use only atoms that are relevant to the goal and in the scope of its subjects."""
        subjects, strong = self._structure.subjects, self._structure.strengthened(goal)
        relevant = self._structure.relevant(goal.atoms)
        patterns: list[Pattern] = []
        for subject in sorted(subjects.of(goal.atoms)):
            atoms = goal.atoms & subjects.about[subject] | self._alone(subject) & relevant
            patterns += self._patterns(subject, atoms, self._shared & relevant, strong.within(atoms))
        return sorted(patterns, key=lambda pattern: not pattern.is_summed)

    def _build_patterns(self, subject: str, atoms: int, shared: int, goal: Condition) -> list[Pattern]:
        patterns, travel = [], self._structure.travel
        first = goal.atoms if self._is_crowded(atoms | shared) else 0
        for owner in (subject, None) if shared else (subject,):
            space, transitions = self._graph(owner, atoms, 0 if owner else shared, first)
            values = np.full((space.size, len(travel.distance) if owner else 1), math.inf)
            values[space.meeting(goal)] = 0
            _fill(values, transitions, travel.traveller, travel.distance)
            patterns.append(Pattern(values, space.weights, owner is not None))
        return patterns

    def _variables(self, atoms: int) -> Iterator[int]:
        yield from (variable & atoms for variable in self._structure.variables if variable & atoms)
        yield from (1 << atom for atom in bits(atoms & ~self._structure.grouped))

    def _is_crowded(self, atoms: int) -> bool:
        return math.prod(v.bit_count() + 1 for v in self._variables(atoms)) > _MAX_STATES

    def _build_graph(self, owner: str | None, own_atoms: int, shared: int, first: int) -> tuple[_Space, _Transitions]:
        """Over as many variables as fit, starting with those that have `first` atoms."""
        structure = self._structure
        own = sorted(self._variables(own_atoms), key=lambda variable: not variable & first)
        space = _Space([*own, *self._variables(shared)])
        costs: dict[tuple[Trip, bool], float] = {}
        for action, whole, its_owner in zip(structure.actions, structure.trips, structure.owners, strict=True):
            if whole.needs != whole.ends or (whole.add | whole.delete) & space.atoms or owner:
                trip = whole.within(space.atoms)
                key = trip if owner else trip._replace(needs=(), ends=()), its_owner == owner
                costs[key] = min(action.cost * key[1], costs.get(key, math.inf))

        edges = [np.empty((0, 3), np.int64)]
        for number, (trip, _) in enumerate(costs):
            states = space.meeting(trip.precondition)
            edges.append(np.empty((len(states), 3), np.int64))
            edges[-1].T[:] = states, space.successors(states, trip.add, trip.delete), np.full(len(states), number)
        shape = (len(costs), len(structure.travel.travellers) if owner else 0)
        return space, _Transitions(
            np.concatenate(edges),
            np.array(list(costs.values()), np.float64),
            np.array([trip.needs for trip, _ in costs], np.int64).reshape(shape),
            np.array([trip.ends for trip, _ in costs], np.int64).reshape(shape),
            ints(is_charged for _, is_charged in costs),
        )


@kernel
def _fill(values: Floats, transitions: _Transitions, traveller: Ints, distance: Floats) -> None:
    """Lowers `values[state, position]`, which is 0 at goals and infinite elsewhere, to the cost of reaching one.

    Only one traveller's position is known at a time, and only charged trips pay for their travel; one that involves
    another traveller makes that one the known one.
    """
    edges, costs, needs, ends, is_charged = transitions
    changed = True
    while changed:
        changed = False
        for edge in range(len(edges)):
            source, target, trip = edges[edge, 0], edges[edge, 1], edges[edge, 2]
            for position in range(values.shape[1]):
                cost, after = costs[trip], position
                if needs.shape[1] and needs[trip, traveller[position]] >= 0:
                    way = distance[position, needs[trip, traveller[position]]]
                    cost += way if is_charged[trip] or way == np.inf else 0.0
                    after = ends[trip, traveller[position]]
                elif is_charged[trip]:
                    for other in range(ends.shape[1]):
                        after = ends[trip, other] if ends[trip, other] >= 0 else after
                if cost + values[target, after] < values[source, position]:
                    values[source, position] = cost + values[target, after]
                    changed = True
