"""Hands a whole task to an outside planner, in the simplest form that means the same."""

from contextlib import suppress

from courteous.domains.ground.grounding import Grounding, InvalidPlanError
from courteous.domains.ground.states import Action, Condition, Goal, State, derive, union
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Outcome, Query, Status
from courteous.planners.reductions.plain import NotPlainError, Unfolder
from courteous.planners.reductions.relevance import trimmed

_FINISH = ("",)


def solve_problem(grounding: Grounding, engine: Engine, budget: Budget) -> Outcome:
    """Plan for a problem's own start and goal."""
    goal, start = grounding.goal(grounding.problem.goal), grounding.start
    groups = tuple(group for group in grounding.mutex_groups if (group & start).bit_count() < 2)
    outcome = solve_query(Query(grounding.actions, grounding.strata, start, goal, groups), engine, Effort.PROVE, budget)
    return verified(outcome, grounding, start, goal)


def verified(outcome: Outcome, grounding: Grounding, start: State, goal: Goal) -> Outcome:
    """`outcome` with its plan replayed in the grounding's own actions, and its cost recomputed from them."""
    if not outcome.solved:
        return outcome
    plan = grounding.plan(start, (action.call for action in outcome.plan))
    if not grounding.meets(goal, grounding.replay(start, plan)):
        raise InvalidPlanError("the solver's plan misses its goal")
    return Outcome.of(plan, outcome.optimal)


def solve_query(query: Query, engine: Engine, effort: Effort, budget: Budget) -> Outcome:
    """The plan's actions have the calls and costs of the query's, and may differ otherwise."""
    if query.goal.holds(derive(query.strata, query.start)):
        return Outcome.of((), optimal=True)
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
