"""Restricts a task to the objects that matter.

A projection forgets all atoms outside a scope. Every real plan is still a plan there, so the projection's
optimal cost is a lower bound. A plan of that cost that also runs in the full state is thus optimal.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from courteous.domains.grounding.states import Action, Condition, Goal, State
from courteous.planners.outcomes import Query
from courteous.planners.search.cegar.structure import Structure, Trip
from courteous.planners.search.transforms.travel import NOWHERE

Choices = tuple[Action, ...]
"""Real actions that cost the same and look the same within a scope, the self-contained ones first."""


class Found(NamedTuple):
    """What a search of a projection gives."""

    trips: list[int] | None  # None if no plan was found
    bound: float  # no plan costs less
    work: int


class Projection:
    def __init__(self, structure: Structure, atoms: int, wanted: Condition) -> None:
        """`wanted` has the literals of the core that goals will ask for and no action needs."""
        self.structure, self.atoms = structure, atoms
        needed, loose = structure.needed.also(wanted), structure.core & ~structure.grouped
        alike: defaultdict[Trip, list[Action]] = defaultdict(list)
        for action, whole in zip(structure.actions, structure.trips, strict=True):
            add, delete = whole.add & atoms, whole.delete & atoms
            # To fill a hand with something out of view, for one, can only hinder.
            helps = (add | delete) & ~loose or add & needed.true or delete & needed.false
            if helps or whole.needs != whole.ends:
                alike[whole.within(atoms)].append(action)
        self.trips = tuple(alike)
        self.choices = tuple(self._cheapest(actions) for actions in alike.values())

    def expand(self, start: State, trips: Sequence[int], goal: Condition) -> list[Choices]:
        """A plan of trip numbers, with its travel written out."""
        travel = self.structure.travel
        here, plan = travel.positions(start), list[Choices]()
        for number in trips:
            trip = self.trips[number]
            plan += [(move,) for move in travel.route(here, trip.needs)]
            plan.append(self.choices[number])
            here = tuple([now if end == NOWHERE else end for now, end in zip(here, trip.ends, strict=True)])
        if goal.atoms & travel.atoms:
            stops = travel.last_stops(goal)
            plan += [(move,) for move in travel.route(here, tuple(stops[now] for now in here))]
        return plan

    def query(self, start: State, goal: Condition) -> Query:
        """The task for an outside planner. `trip_numbers` reads its plans."""
        actions = (*self._folded, *self.structure.travel.unguarded_moves(goal.atoms))
        groups = (*self.structure.travel.travellers, *self.structure.variables)
        return Query(actions, (), start, Goal((goal,)), groups)

    @staticmethod
    def trip_numbers(plan: Sequence[Action]) -> list[int]:
        return [int(action.call[1]) for action in plan if action.call[0] == "(trip)"]

    @cached_property
    def _folded(self) -> list[Action]:
        fold = self.structure.travel.fold
        return [
            action
            for number, (trip, choices) in enumerate(zip(self.trips, self.choices, strict=True))
            for action in fold(Action(("(trip)", str(number)), *trip[:3], choices[0].cost), trip.needs, trip.ends)
        ]

    def _cheapest(self, actions: Sequence[Action]) -> Choices:
        least = min(action.cost for action in actions)
        cheapest = (action for action in actions if action.cost == least)
        return tuple(sorted(cheapest, key=lambda action: (action.precondition.atoms & ~self.atoms).bit_count()))
