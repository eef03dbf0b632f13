"""Solves one projection: by A* in process, or with an outside planner."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.states import Condition, State, plan_cost
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Status
from courteous.planners.search.cegar.astar import AStar, Found
from courteous.planners.search.cegar.pattern_databases import PatternDatabases
from courteous.planners.search.cegar.projection import Projection
from courteous.planners.search.cegar.structure import Structure
from courteous.planners.search.classical import solve_query
from courteous.planners.search.config import CEGAR
from courteous.planners.search.transforms.routes import Routes
from courteous.system.memo import Memo


class AbstractPlan(NamedTuple):
    """A plan for a projection, if one was found, and a lower bound on the cost of any."""

    bound: float
    work: int
    steps: Sequence[Sequence[int]] | None = None  # as `Projection.expand` gives them
    cost: float = math.inf
    is_repeatable: bool = True  # no clock had a say


class Allowance(NamedTuple):
    """For one search. Plans that cost `ceiling` or more need not be found."""

    ceiling: float
    effort: Effort
    work: int


class AbstractPlanner:
    def __init__(self, structure: Structure, actions: ActionTable, routes: Routes, engine: Engine | None) -> None:
        self._structure = structure
        self._actions = actions
        self._routes = routes
        self._engine = engine
        self._costs = actions.costs[structure.travel.trips]
        self._patterns = PatternDatabases(structure, routes, self._costs)
        self._projection = Memo(self._project, 256)  # one serves all states and most goals about its subjects

    def plan(
        self, state: State, goal: Condition, subjects: frozenset[str], allowance: Allowance, budget: Budget
    ) -> AbstractPlan:
        budget.check()
        structure = self._structure
        atoms = structure.subjects.scope(subjects) & structure.relevant(goal.atoms)
        needed = structure.needed
        wanted = Condition(goal.true & ~needed.true, goal.false & ~needed.false).within(structure.core)
        projection = self._projection(atoms, wanted)
        if self._engine:
            outcome = solve_query(projection.query(state, goal), self._engine, allowance.effort, budget.part(0.8))
            trips = projection.trip_numbers(outcome.plan) if outcome.solved else None
            found = Found(trips, outcome.cost if outcome.proven else 0.0, 0)
            is_repeatable = outcome.proven or (outcome.status is Status.SOLVED and allowance.effort is Effort.RANK)
        else:
            found = self._search(state, goal, atoms, wanted, allowance, budget)
            is_repeatable = True

        plan = AbstractPlan(found.bound, found.work + CEGAR.setup_work, is_repeatable=is_repeatable)
        if found.trips is None:
            return plan
        steps = projection.expand(state, found.trips, goal)
        return plan._replace(steps=steps, cost=plan_cost(self._actions[rows[0]] for rows in steps))

    def _project(self, atoms: int, wanted: Condition) -> Projection:
        return Projection(self._structure, self._routes, self._costs, atoms, wanted)

    def _search(
        self, state: State, goal: Condition, atoms: int, wanted: Condition, allowance: Allowance, budget: Budget
    ) -> Found:
        ceiling, _, work = allowance
        patterns = self._patterns.for_goal(goal, budget)
        found = self._astar(atoms, wanted).search(state, goal, patterns, ceiling, work, budget)
        if found.trips is not None or not found.bound < ceiling < math.inf:
            return found
        # A coarser view sees a thing only where it is, where the goal wants it, or in hand. Its bound is exact for
        # goals such as clearing a table, whose many ways of ending swamp the finer search.
        atoms &= state | goal.atoms | self._structure.core | self._structure.held
        coarse = self._astar(atoms, wanted).search(state, goal, (), ceiling, work // CEGAR.coarse_share, budget)
        return Found(None, max(found.bound, coarse.bound), found.work + coarse.work)

    def _astar(self, atoms: int, wanted: Condition) -> AStar:
        return AStar(self._projection(atoms, wanted).abstraction, self._structure.travel, self._routes)
