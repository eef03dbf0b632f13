"""Solves one projection: by A* in process, or with an outside planner."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, State, plan_cost
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Status
from courteous.planners.search.cegar.astar import AStar
from courteous.planners.search.cegar.pattern_databases import Patterns
from courteous.planners.search.cegar.projection import Choices, Found, Projection
from courteous.planners.search.cegar.structure import Structure
from courteous.planners.search.classical import solve_query
from courteous.system.memo import Memo

_SETUP_WORK = 4000  # of a search, however short


class Sketch(NamedTuple):
    """A plan for a projection, if one was found, and a lower bound on the cost of any."""

    bound: float
    work: int
    plan: Sequence[Choices] | None = None
    cost: float = math.inf
    is_repeatable: bool = True  # no clock had a say


class Sketcher:
    def __init__(self, structure: Structure, engine: Engine | None) -> None:
        self._structure, self._patterns, self._engine = structure, Patterns(structure), engine
        self._projection = Memo(self._project, 256)  # one serves all states and most goals about its subjects

    def sketch(
        self,
        state: State,
        goal: Condition,
        subjects: frozenset[str],
        ceiling: float,
        effort: Effort,
        work: int,
        budget: Budget,
    ) -> Sketch:
        """Plans that cost `ceiling` or more need not be found."""
        budget.check()
        structure = self._structure
        atoms = structure.subjects.scope(subjects) & structure.relevant(goal.atoms)
        wanted = Condition(goal.true & ~structure.needed.true, goal.false & ~structure.needed.false)
        projection, astar = self._projection(atoms, wanted := wanted.within(structure.core))
        if self._engine:
            outcome = solve_query(projection.query(state, goal), self._engine, effort, budget.part(0.8))
            trips = projection.trip_numbers(outcome.plan) if outcome.solved else None
            found = Found(trips, outcome.cost if outcome.proven else 0.0, 0)
            is_repeatable = outcome.proven or (outcome.status is Status.SOLVED and effort is Effort.RANK)
        else:
            found, is_repeatable = astar.search(state, goal, self._patterns.for_goal(goal), ceiling, work, budget), True
            if found.trips is None and found.bound < ceiling < math.inf:
                coarse = self._coarse(state, goal, atoms, wanted, ceiling, work // 8, budget)
                found = Found(None, max(found.bound, coarse.bound), found.work + coarse.work)
        sketch = Sketch(found.bound, found.work + _SETUP_WORK, is_repeatable=is_repeatable)
        if found.trips is None:
            return sketch
        plan = projection.expand(state, found.trips, goal)
        return sketch._replace(plan=plan, cost=plan_cost(choices[0] for choices in plan))

    def warm_up(self, state: State) -> None:
        """Runs the compiled loops on a goal that holds."""
        goal = Condition.of(state, (about := ~self._structure.core & self._structure.subjects.everything) & -about)
        self._patterns.for_goal(goal)
        self._projection(0, Condition())[1].search(state, Condition(), (), 0.0, 0, Budget())

    def _project(self, atoms: int, wanted: Condition) -> tuple[Projection, AStar]:
        projection = Projection(self._structure, atoms, wanted)
        return projection, AStar(projection)

    def _coarse(
        self, state: State, goal: Condition, atoms: int, wanted: Condition, ceiling: float, work: int, budget: Budget
    ) -> Found:
        """For a lower bound that sees a thing only where it is, where the goal wants it, or in hand.

        It is exact for goals such as clearing a table, whose many ways of ending swamp the finer search.
        """
        coarse = atoms & (state | goal.atoms | self._structure.core | self._structure.held)
        return self._projection(coarse, wanted)[1].search(state, goal, (), ceiling, work, budget)
