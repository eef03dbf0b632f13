"""Errands that see to a number, such as a battery's charge: after the task, or before it."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import add

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Action, Goal, Plan, State, conjoin, derive, plan_cost
from courteous.domains.pddl.atoms import spell
from courteous.planners.anticipation.candidates import Candidate, Pool
from courteous.planners.anticipation.config import SAMPLING
from courteous.planners.anticipation.errands.catalogue import Errands
from courteous.planners.anticipation.errands.leads import FOLLOW_UP, Lead, Round
from courteous.planners.outcomes import Outcome
from courteous.planners.search.classical import verified


def leads(this_round: Round) -> Iterator[Lead]:
    return refilled(this_round.pool, this_round.errands, this_round.base)


def refilled(pool: Pool, errands: Errands, base: Candidate) -> Iterator[Lead]:
    grounding = pool.layout.grounding
    for term, actions in errands.refills(pool.solver.actions).items():
        for way in _ways_to_a_refill(pool, base, actions):
            for state, before in refilling(grounding, pool.start, way, actions, grounding.numbers[term]):
                rest = _route(pool, state, base.goal)
                if not rest.solved:
                    continue
                end = grounding.replay(state, rest.plan)
                yield Lead(spell(term), plan_cost(before + rest.plan), end, base.goal, partial(add, before, rest.plan))


def _ways_to_a_refill(pool: Pool, base: Candidate, actions: Sequence[Action]) -> Iterator[Plan]:
    """From the start: one that does the task first, and one that does not.

    If the task's plan ends out of reach of a refill, the first is planned as a whole, with more refills on the way.
    """
    onward = _route(pool, base.end, refill_goal(actions))
    if onward.solved:
        yield base.plan + onward.plan
    elif (whole := _route(pool, pool.start, ending_at_a_refill(base.goal, actions))).solved:
        yield whole.plan
    direct = _route(pool, pool.start, refill_goal(actions))
    if direct.solved:
        yield direct.plan


def refill_goal(actions: Sequence[Action]) -> Goal:
    """To be where one of the actions can be used."""
    return Goal(tuple(dict.fromkeys(action.precondition for action in actions)))


def ending_at_a_refill(goal: Goal, actions: Sequence[Action]) -> Goal:
    return Goal(tuple(conjoin(goal.cases, refill_goal(actions).cases)), goal.axioms)


def refilling(
    grounding: Grounding, state: State, way: Plan, actions: Sequence[Action], number: int
) -> Iterator[tuple[State, Plan]]:
    """Takes the `way` to `refill_goal`, and repeats the cheapest of the actions while the number changes."""
    state = grounding.replay(state, way)
    plan = way
    for _ in range(SAMPLING.most_refills):
        derived = derive(grounding.strata, state)
        steps = [action.priced(state) for action in actions if action.successor(state, derived) is not None]
        if not steps:
            return
        step = min(steps, key=lambda action: action.cost)
        after = grounding.replay(state, [step])
        if not (state ^ after) & number:
            return
        state = after
        plan += (step,)
        yield state, plan


def _route(pool: Pool, state: State, goal: Goal) -> Outcome:
    searcher, goals = pool.solver.views.searcher(state, [goal])
    [outcome] = searcher.plans(state, goals, FOLLOW_UP, pool.budget)
    return verified(outcome, pool.layout.grounding, state, goal)
