"""Solves one projection: in process within node budgets, or with the engine."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from courteous.domains.ground.states import Condition, State, plan_cost, union
from courteous.planners.engines.astar import MAX_NODES, AStar, Attempts, Found
from courteous.planners.heuristics.patterns import Tables
from courteous.planners.outcomes import Effort, Engine, Status
from courteous.planners.reductions.projection import Choices, Projection
from courteous.planners.reductions.structure import Structure
from courteous.planners.solving.classical import solve_query

_ATTEMPTS: dict[Effort, Attempts] = {
    Effort.QUICK: ((1.0, 2_000), (1.5, 8_000), (3.0, 60_000)),
    Effort.POLISH: ((1.0, 50_000), (1.2, 30_000)),
    Effort.PROVE: ((1.0, 100_000), (1.5, 30_000), (3.0, 100_000), (10.0, 200_000)),
}


class Sketch(NamedTuple):
    """A plan for a projection, or the reason that there is none."""

    cost: float
    status: Status
    proven: bool
    steps: Sequence[Choices] = ()
    spill: int = -1  # what its first choices write out of view; everything, if they also read there


class Sketcher:
    def __init__(self, structure: Structure, tables: Tables, engine: Engine, in_process: bool) -> None:
        self._structure, self._tables, self._engine, self._in_process = structure, tables, engine, in_process
        self._projection = lru_cache(256)(self._project)

    def sketch(self, state: State, goal: Condition, subjects: frozenset[str], effort: Effort, ceiling: float) -> Sketch:
        """UNSOLVABLE may also mean that no plan costs less than `ceiling`."""
        structure = self._structure
        atoms = structure.scope(subjects) & structure.relevant(goal.atoms)
        wanted = Condition(goal.true & ~structure.needed.true, goal.false & ~structure.needed.false)
        wanted = wanted.within(structure.core)
        projection, astar = self._projection(atoms, wanted)

        def search(attempts: Attempts) -> Sketch:
            found = astar.search(state, goal, self._tables.for_goal(goal), attempts, ceiling)
            return _sketch(projection, state, goal, found, Status.TIMEOUT)

        if not self._in_process:
            outcome = solve_query(projection.query(state, goal), self._engine, effort)
            found = Found(projection.step_numbers(outcome.plan) if outcome.solved else None, outcome.proven)
            return _sketch(projection, state, goal, found, outcome.status)
        first = search(_ATTEMPTS[effort])
        if first.proven or effort is not Effort.PROVE or first.status is not Status.SOLVED:
            return first
        if first.cost <= self._coarse_bound(state, goal, atoms, wanted):
            return first._replace(proven=True)
        if is_provable(goal, state) and (second := search([(1.0, MAX_NODES)])).proven:
            return second
        return first

    def _project(self, atoms: int, wanted: Condition) -> tuple[Projection, AStar]:
        projection = Projection(self._structure, atoms, wanted)
        return projection, AStar(projection)

    def _coarse_bound(self, state: State, goal: Condition, atoms: int, wanted: Condition) -> float:
        """A lower bound that sees a thing only where it is, where the goal wants it, or in hand.

        It is exact for goals such as clearing a table, whose many ways of ending swamp the finer search.
        """
        coarse = atoms & (state | goal.atoms | self._structure.core | self._structure.held)
        projection, astar = self._projection(coarse, wanted)
        sketch = _sketch(projection, state, goal, astar.search(state, goal, (), [(1.0, 100_000)]), Status.TIMEOUT)
        return sketch.cost if sketch.proven else 0.0


def is_provable(goal: Condition, state: State) -> bool:
    """With more unmet literals, the orders in which to meet them are too many for a longer search to pay."""
    return goal.unmet(state).bit_count() <= 8


def _sketch(projection: Projection, state: State, goal: Condition, found: Found, failure: Status) -> Sketch:
    if found.steps is None:
        return Sketch(math.inf, Status.UNSOLVABLE if found.proven else failure, found.proven)
    plan = projection.expand(state, found.steps, goal)
    firsts, unseen = [choices[0] for choices in plan], ~projection.atoms
    # The last moves, to a position that the goal asks for, were not checked against their other conditions.
    is_open = goal.atoms & projection.structure.travel.atoms or any(a.precondition.atoms & unseen for a in firsts)
    spill = -1 if is_open else union(action.add | action.delete for action in firsts) & unseen
    return Sketch(plan_cost(firsts), Status.SOLVED, found.proven, plan, spill)
