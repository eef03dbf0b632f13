"""Hands a whole task to an outside planner, in the simplest form that means the same."""

import math
from contextlib import suppress

from courteous.domains.grounding.grounding import Grounding, InvalidPlanError
from courteous.domains.grounding.states import Action, Condition, Goal, State, derive, union
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Outcome, Query, Status, is_below
from courteous.planners.search.external.relevance import trimmed
from courteous.planners.search.transforms.numeric_relaxation import loose_actions, loose_goal, reads_registers
from courteous.planners.search.transforms.strips import NotPlainError, Unfolder

_FINISH = ("",)


def solve_problem(grounding: Grounding, engine: Engine, budget: Budget) -> Outcome:
    """Plan for a problem's own start and goal."""
    goal, start = grounding.goal(grounding.problem.goal), grounding.start
    groups = tuple(group for group in grounding.mutex_groups if (group & start).bit_count() < 2)
    query = Query(grounding.actions, grounding.strata, start, goal, groups)
    return verified(solve_whole(grounding, query, engine, Effort.PROVE, budget), grounding, start, goal)


def verified(outcome: Outcome, grounding: Grounding, start: State, goal: Goal) -> Outcome:
    """`outcome` with its plan replayed in the grounding's own actions, and its cost recomputed from them."""
    if not outcome.solved:
        return outcome
    plan = grounding.plan(start, (action.call for action in outcome.plan))
    if not grounding.meets(goal, grounding.replay(start, plan)):
        raise InvalidPlanError("the solver's plan misses its goal")
    return Outcome.of(plan, outcome.optimal)


def solve_whole(
    grounding: Grounding, query: Query, engine: Engine, effort: Effort, budget: Budget, ceiling: float = math.inf
) -> Outcome:
    """With the registers set aside, if it reads any. `ceiling` is as in `tightened`."""
    actions, strata, start, goal, groups = query
    if not reads_registers(actions, strata, goal):
        return solve_query(query, engine, effort, budget)
    if (loose := loose_actions(actions, strata)) is None:
        return Outcome(Status.GAVE_UP)
    query = Query(loose, strata[bool(grounding.tests) :], start, loose_goal(goal, strata), groups)
    return tightened(solve_query(query, engine, effort, budget.part(0.4)), grounding, start, goal, ceiling)


def tightened(loose: Outcome, grounding: Grounding, start: State, goal: Goal, ceiling: float) -> Outcome:
    """What the loose task's outcome says of the real one. UNSOLVABLE also means that none is cheaper than `ceiling`."""
    if loose.status is Status.UNSOLVABLE or (loose.optimal and not is_below(loose.cost, ceiling)):
        return Outcome(Status.UNSOLVABLE)
    with suppress(InvalidPlanError):
        if (real := verified(loose, grounding, start, goal)).solved:
            return real._replace(optimal=loose.optimal and not is_below(loose.cost, real.cost))
    return Outcome(Status.GAVE_UP)


def solve_query(query: Query, engine: Engine, effort: Effort, budget: Budget) -> Outcome:
    """For one that reads no register. The plan's actions have the query's calls and costs, and may differ otherwise."""
    if query.goal.holds(derive(query.strata, query.start)):
        return Outcome.of((), optimal=True)
    query = query._replace(actions=tuple(a._replace(updates=()) if a.updates else a for a in query.actions))
    with suppress(NotPlainError):
        unfolder = Unfolder(query.strata)
        query = query._replace(actions=unfolder.actions(query.actions), strata=(), goal=unfolder.goal(query.goal))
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
