"""Errands that see to a number, such as a battery's charge: after the task, or before it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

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
        for plan in _plans_with_a_refill(pool, base, actions, grounding.numbers[term]):
            end = grounding.replay(pool.start, plan)
            yield Lead(spell(term), plan_cost(plan), end, base.goal, partial(tuple, plan))


def _plans_with_a_refill(pool: Pool, base: Candidate, actions: Sequence[Action], number: int) -> Iterator[Plan]:
    """After the task or before it. If the task ends out of reach of a refill, it is also planned anew."""
    for start, done in ((base.end, base.plan), (pool.start, ())):
        way = _route(pool, start, refill_goal(actions))
        if not way.solved:
            if done:
                yield from _with_a_reserve(pool, base.goal, actions)
            continue
        for state, detour in refilling(pool.layout.grounding, start, way.plan, actions, number):
            rest = _route(pool, state, base.goal)
            if rest.solved:
                yield done + detour + rest.plan


def _with_a_reserve(pool: Pool, goal: Goal, actions: Sequence[Action]) -> Iterator[Plan]:
    grounding = pool.layout.grounding
    whole = _route(pool, pool.start, ending_at_a_refill(goal, actions))
    if whole.solved:
        yield without_last_stretch(grounding, pool.start, whole.plan, partial(grounding.meets, goal))


def refill_goal(actions: Sequence[Action]) -> Goal:
    """To be where one of the actions can be used."""
    return Goal(tuple(dict.fromkeys(action.precondition for action in actions)))


def ending_at_a_refill(goal: Goal, actions: Sequence[Action]) -> Goal:
    return Goal(tuple(conjoin(goal.cases, refill_goal(actions).cases)), goal.axioms)


def without_last_stretch(grounding: Grounding, start: State, plan: Plan, is_done: Callable[[State], bool]) -> Plan:
    """Of a plan for `ending_at_a_refill`. What is left ends with the reserve to reach one."""
    while plan and is_done(grounding.replay(start, plan[:-1])):
        plan = plan[:-1]
    return plan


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
