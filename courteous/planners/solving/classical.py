"""Hands a whole task to an outside planner, in the simplest form that means the same."""

from contextlib import suppress

from courteous.domains.ground.grounding import Grounding, InvalidPlanError
from courteous.domains.ground.states import Action, Condition, Goal, State, When, derive, union
from courteous.planners.outcomes import Effort, Engine, Outcome, Query, Status
from courteous.planners.reductions.plain import NotPlainError, Unfolder

_FINISH = ("",)


def solve_problem(grounding: Grounding, engine: Engine) -> Outcome:
    """Plan for a problem's own start and goal."""
    goal = grounding.goal(grounding.problem.goal)
    outcome = solve_query(Query(grounding.actions, grounding.strata, grounding.start, goal), engine, Effort.PROVE)
    return verified(outcome, grounding, grounding.start, goal)


def verified(outcome: Outcome, grounding: Grounding, start: State, goal: Goal) -> Outcome:
    """`outcome` with its plan replayed in the grounding's own actions, and its cost recomputed from them."""
    if not outcome.solved:
        return outcome
    plan = grounding.plan(start, (action.call for action in outcome.plan))
    if not grounding.meets(goal, grounding.replay(start, plan)):
        raise InvalidPlanError("the solver's plan misses its goal")
    return Outcome.of(plan, outcome.optimal)


def solve_query(query: Query, engine: Engine, effort: Effort) -> Outcome:
    """The plan's actions have the calls and costs of the query's, and may differ otherwise."""
    if query.goal.holds(derive(query.strata, query.start)):
        return Outcome.of((), optimal=True)
    with suppress(NotPlainError):
        unfolder = Unfolder(query.strata)
        query = Query(unfolder.actions(query.actions), (), query.start, unfolder.goal(query.goal))
    if query.goal.cases:
        query = _relevant(_conjunctive(query))
    if not query.goal.cases or not query.actions:
        return Outcome(Status.UNSOLVABLE)
    outcome = engine.search(query, effort)
    calls = [action.call for action in outcome.plan]
    return Outcome.of(outcome.plan[: calls.index(_FINISH)], outcome.optimal) if _FINISH in calls else outcome


def _conjunctive(query: Query) -> Query:
    """Each case of the goal becomes a free last action."""
    actions, strata, start, goal = query
    strata += (goal.axioms,) if goal.axioms else ()
    if len(goal.cases) == 1:
        return Query(actions, strata, start, Goal(goal.cases))
    used = start | union(case.atoms for case in goal.cases) | union(a.reads | a.writes for a in actions)
    used |= union(head | body.atoms for layer in strata for head, body in layer)
    done = 1 << used.bit_length()
    finishes = tuple(Action(_FINISH, case, done, 0, 0.0) for case in goal.cases)
    return Query(actions + finishes, strata, start, Goal((Condition(done),)))


def _relevant(query: Query) -> Query:
    """Without the atoms on which the goal cannot depend, and the actions that change only those."""
    needed, before = query.goal.cases[0].atoms, None
    causes = [(action.writes, action.reads) for action in query.actions]
    causes += [(head, body.atoms) for layer in query.strata for head, body in layer]
    while needed != before:
        before = needed
        for written, read in causes:
            if written & needed:
                needed |= read

    def trimmed(action: Action) -> Action:
        conditional = (When(when, add & needed, delete & needed) for when, add, delete in action.conditional)
        kept = tuple(effect for effect in conditional if effect.add | effect.delete)
        return action._replace(add=action.add & needed, delete=action.delete & needed, conditional=kept)

    layers = (tuple(axiom for axiom in layer if axiom.head & needed) for layer in query.strata)
    actions = tuple(trimmed(action) for action in query.actions if action.writes & needed)
    return Query(actions, tuple(layer for layer in layers if layer), query.start, query.goal)
