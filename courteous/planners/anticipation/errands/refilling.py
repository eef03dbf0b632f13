"""Errands that see to a number, such as a battery's charge: after the task, or before it."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import add

from courteous.domains.grounding.grounding import Grounding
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
            way = _route(pool, start, refill_goal(actions))
            if not way.solved:
                continue
            for state, detour in refilling(grounding, start, way.plan, actions, grounding.numbers[term]):
                rest = _route(pool, state, base.goal)
                if not rest.solved:
                    continue
                before = plan + detour
                end = grounding.replay(state, rest.plan)
                yield Lead(spell(term), plan_cost(before + rest.plan), end, base.goal, partial(add, before, rest.plan))


def refill_goal(actions: Sequence[Action]) -> Goal:
    """To be where one of the actions can be used."""
    return Goal(tuple(dict.fromkeys(action.precondition for action in actions)))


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
