"""Hands a whole task to an outside planner, in the simplest form that means the same."""

import math
from contextlib import suppress
from typing import NamedTuple

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding, InvalidPlanError
from courteous.domains.grounding.states import Action, Condition, Goal, State, derive, union
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Outcome, Query, Status, is_below
from courteous.planners.search.config import PORTFOLIO, SIZES
from courteous.planners.search.external.relevance import trimmed
from courteous.planners.search.transforms.numeric_relaxation import (
    has_numbers,
    relaxed_actions,
    relaxed_goal,
    relaxed_strata,
)
from courteous.planners.search.transforms.strips import NotStripsError, StripsCompiler

_FINISH = ("",)


class GroundTask(NamedTuple):
    grounding: Grounding
    actions: ActionTable  # those that may be used
    start: State
    goal: Goal
    groups: tuple[int, ...]  # of atoms, at most one of which is true in any state that plans reach


def verified(outcome: Outcome, grounding: Grounding, start: State, goal: Goal) -> Outcome:
    """`outcome` with its plan replayed in the grounding's own actions, and its cost recomputed from them."""
    if not outcome.solved:
        return outcome
    plan, end = grounding.run(start, (action.call for action in outcome.plan))
    if not grounding.meets(goal, end):
        raise InvalidPlanError("the solver's plan misses its goal")
    return Outcome.of(plan, outcome.optimal)


def fits_a_query(actions: ActionTable) -> bool:
    return len(actions) * actions.source.atom_count <= SIZES.query_actions_times_atoms


def solve_whole(task: GroundTask, engine: Engine, effort: Effort, budget: Budget, ceiling: float = math.inf) -> Outcome:
    """In the numeric relaxation, if it has numbers. `ceiling` is as in `tightened`."""
    grounding, actions, start, goal, groups = task
    if not fits_a_query(actions):
        return Outcome(Status.GAVE_UP)
    if len(actions) * PORTFOLIO.writing_seconds > budget.seconds:
        return Outcome(Status.TIMEOUT)
    if not has_numbers(actions, grounding.strata, goal):
        return solve_query(Query(tuple(actions), grounding.strata, start, goal, groups), engine, effort, budget)
    relaxed = relaxed_actions(actions, grounding.strata)
    if relaxed is None:
        return Outcome(Status.GAVE_UP)
    query = Query(tuple(relaxed), relaxed_strata(grounding.strata), start, relaxed_goal(goal), groups)
    return tightened(
        solve_query(query, engine, effort, budget.part(PORTFOLIO.relaxed_share)), grounding, start, goal, ceiling
    )


def tightened(relaxed: Outcome, grounding: Grounding, start: State, goal: Goal, ceiling: float) -> Outcome:
    """What a relaxed outcome says of the real task. UNSOLVABLE also means that no plan is cheaper than `ceiling`."""
    if relaxed.status is Status.UNSOLVABLE or (relaxed.optimal and not is_below(relaxed.cost, ceiling)):
        return Outcome(Status.UNSOLVABLE)
    with suppress(InvalidPlanError):
        real = verified(relaxed, grounding, start, goal)
        if real.solved:
            return real._replace(optimal=relaxed.optimal and not is_below(relaxed.cost, real.cost))
    return Outcome(Status.GAVE_UP)


def solve_query(query: Query, engine: Engine, effort: Effort, budget: Budget) -> Outcome:
    """The plan's actions have the query's calls and costs, and may differ otherwise."""
    if query.goal.holds(derive(query.strata, query.start)):
        return Outcome.of((), optimal=True)
    with suppress(NotStripsError):
        compiler = StripsCompiler(query.strata)
        actions = tuple(variant for action in query.actions for variant in compiler.variants(action))
        query = query._replace(actions=actions, strata=(), goal=compiler.goal(query.goal))
    if query.goal.cases:
        query = trimmed(_conjunctive(query))
    if not query.goal.cases or not query.actions:
        return Outcome(Status.UNSOLVABLE)
    outcome = engine.search(query, effort, budget)
    calls = [action.call for action in outcome.plan]
    return Outcome.of(outcome.plan[: calls.index(_FINISH)], outcome.optimal) if _FINISH in calls else outcome


def _conjunctive(query: Query) -> Query:
    """Each case of the goal becomes a free last action."""
    actions, strata, start, goal, groups = query
    strata += (goal.axioms,) if goal.axioms else ()
    if len(goal.cases) == 1:
        return Query(actions, strata, start, Goal(goal.cases), groups)
    used = start | union(case.atoms for case in goal.cases) | union(a.reads | a.writes for a in actions)
    used |= union(head | body.atoms for layer in strata for head, body in layer)
    done = 1 << (used | union(groups)).bit_length()
    finishes = tuple(Action(_FINISH, case, done, 0, 0.0) for case in goal.cases)
    return Query(actions + finishes, strata, start, Goal((Condition(done),)), groups)
