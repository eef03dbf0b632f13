"""Errands that see to a number, such as a battery's charge: after the task, or before it."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import add

from courteous.domains.grounding.states import Action, Goal, Plan, State, derive, plan_cost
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
        for start, plan in ((base.end, base.plan), (pool.start, ())):
            for state, before in _refill(pool, start, plan, actions, grounding.numbers[term]):
                rest = _route(pool, state, base.goal)
                if not rest.solved:
                    continue
                end = grounding.replay(state, rest.plan)
                yield Lead(spell(term), plan_cost(before + rest.plan), end, base.goal, partial(add, before, rest.plan))


def _refill(
    pool: Pool, state: State, plan: Plan, actions: Sequence[Action], number: int
) -> Iterator[tuple[State, Plan]]:
    """Goes to where one of the actions can be used, and repeats the cheapest while the number changes."""
    grounding = pool.layout.grounding
    way = _route(pool, state, Goal(tuple(dict.fromkeys(action.precondition for action in actions))))
    if not way.solved:
        return
    state = grounding.replay(state, way.plan)
    plan += way.plan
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
