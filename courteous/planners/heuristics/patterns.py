"""Lower bounds from each subject on its own, shared by all tasks, candidates and states of a layout.

A subject has two tables. One charges the actions that the subject owns, with the trips to them; these
add up over subjects. The other charges the actions that nobody owns, such as calling for help; as one such
action may serve many subjects, only the greatest counts.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from courteous.domains.ground.states import Condition, State, bits, union
from courteous.planners.engines.kernels import Floats, Ints, fill_table
from courteous.planners.reductions.structure import Structure, Trip

_MAX_STATES = 2048


class Table(NamedTuple):
    values: Floats  # by state number and position
    weights: dict[int, int]  # a state's number is the sum of these over its true atoms
    atoms: int
    is_summed: bool

    def least(self, state: State) -> float:
        """The bound that holds wherever the travellers are."""
        return float(self.values[sum(self.weights[atom] for atom in bits(state & self.atoms))].min())


class _Graph(NamedTuple):
    states: list[State]
    weights: dict[int, int]
    atoms: int
    transitions: tuple[Ints, Floats, Ints, Ints, Ints]


class Tables:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        pairs = zip(structure.steps, structure.owners, strict=True)
        self._shared = union(step.add | step.delete for step, owner in pairs if owner is None)
        self._alone = {name: structure.scope([name]) & atoms for name, atoms in structure.about.items()}
        self._graph = lru_cache(256)(self._build_graph)
        self._tables = lru_cache(1024)(self._build_tables)

    def for_goal(self, goal: Condition) -> list[Table]:
        """The tables use only atoms that are relevant to the goal and in the scope of its subjects."""
        about, strong = self._structure.about, self._structure.strengthened(goal)
        relevant = self._structure.relevant(goal.atoms)
        tables: list[Table] = []
        for subject in sorted(self._structure.subjects(goal.atoms)):
            atoms = goal.atoms & about[subject] | self._alone[subject] & relevant
            tables += self._tables(subject, atoms, self._shared & relevant, strong.within(atoms))
        return sorted(tables, key=lambda table: not table.is_summed)

    def _build_tables(self, subject: str, atoms: int, shared: int, goal: Condition) -> list[Table]:
        tables, travel = [], self._structure.travel
        first = goal.atoms if self._is_crowded(atoms | shared) else 0
        for owner in (subject, None) if shared else (subject,):
            graph = self._graph(owner, atoms, 0 if owner else shared, first)
            values = np.full((len(graph.states), len(travel.distance) if owner else 1), math.inf)
            seen = goal.within(graph.atoms)
            values[[not seen.unmet(state) for state in graph.states]] = 0
            fill_table(values, *graph.transitions, travel.traveller, travel.distance)
            tables.append(Table(values, graph.weights, graph.atoms, owner is not None))
        return tables

    def _variables(self, atoms: int) -> Iterator[int]:
        yield from (variable & atoms for variable in self._structure.variables if variable & atoms)
        yield from (1 << atom for atom in bits(atoms & ~self._structure.grouped))

    def _is_crowded(self, atoms: int) -> bool:
        return math.prod(v.bit_count() + 1 for v in self._variables(atoms)) > _MAX_STATES

    def _build_graph(self, owner: str | None, own_atoms: int, shared: int, first: int) -> _Graph:
        """The state space over as many variables as fit, starting with those that have `first` atoms."""
        structure = self._structure
        variables = sorted(self._variables(own_atoms), key=lambda variable: not variable & first)
        states, weights, atoms = [0], dict[int, int](), 0
        for variable in [*variables, *self._variables(shared)]:
            if len(states) * (variable.bit_count() + 1) <= _MAX_STATES:
                weights |= {atom: len(states) * value for value, atom in enumerate(bits(variable), 1)}
                states += [state | 1 << atom for atom in bits(variable) for state in states]
                atoms |= variable

        costs: dict[tuple[Trip, bool], float] = {}
        for action, whole, its_owner in zip(structure.actions, structure.steps, structure.owners, strict=True):
            step = whole.within(atoms) if owner else whole.within(atoms)._replace(needs=(), ends=())
            is_charged = its_owner == owner
            costs[step, is_charged] = min(action.cost * is_charged, costs.get((step, is_charged), math.inf))

        number = {state: index for index, state in enumerate(states)}
        edges = [
            # A successor with no number would break a mutex, so no real action leads to it.
            (source, number[after], index)
            for index, (((true, false), add, delete, needs, _), _) in enumerate(costs)
            for source, state in enumerate(states)
            if state & true == true and not state & false
            if (after := state & ~delete | add) in number and (after != state or needs)
        ]
        shape = (len(costs), len(structure.travel.travellers) if owner else 0)
        transitions = (
            np.array(edges, np.int64).reshape(-1, 3),
            np.array(list(costs.values()), np.float64),
            np.array([step.needs for step, _ in costs], np.int64).reshape(shape),
            np.array([step.ends for step, _ in costs], np.int64).reshape(shape),
            np.array([is_charged for _, is_charged in costs], np.int64),
        )
        return _Graph(states, weights, atoms, transitions)
