"""The plan without its work on one thing, but with all of its travel.

A robot that would do well to stand elsewhere often finds that out by carrying some thing there. This leaves it behind.
"""

from collections.abc import Iterator
from functools import partial

from courteous.domains.grounding.states import plan_cost, union
from courteous.planners.anticipation.elimination import runnable
from courteous.planners.anticipation.errands.leads import Lead, Round


def leads(this_round: Round) -> Iterator[Lead]:
    """There are none if the plan leaves no robot elsewhere, since replanning then finds better ones."""
    pool = this_round.pool
    base = this_round.base
    subjects = this_round.errands.subjects
    moved = (base.end ^ pool.start) & subjects.core & ~subjects.numeric & ~pool.layout.dynamics.reset
    if this_round.is_first or not moved:
        return
    grounding = pool.layout.grounding
    for thing in sorted(subjects.things(union(action.writes for action in base.plan))):
        others = (step for step, action in enumerate(base.plan) if not action.writes & subjects.about[thing])
        steps, end = runnable(grounding, pool.start, base.plan, others)
        met = (goal for goal in map(pool.task.goal.only, pool.task.goal.cases) if grounding.meets(goal, end))
        goal = next(met, None)
        if goal:
            plan = grounding.plan(pool.start, (base.plan[step].call for step in steps))
            yield Lead(thing, plan_cost(plan), end, goal, partial(tuple, plan))
