"""Errands by large-neighbourhood search: each end that a plan can have if one thing is handled otherwise."""

from collections.abc import Sequence
from functools import partial

from courteous.planners.anticipation.candidates import Candidate, Pool
from courteous.planners.anticipation.errands.leads import Lead


def replanned(pool: Pool, base: Candidate, things: Sequence[str], ceiling: float, work: int) -> list[Lead]:
    """For as many of the first things as `work` pays for."""
    searcher, [goal] = pool.solver.views.searcher(pool.start, [pool.task.goal])
    goals = list(map(goal.only, goal.cases))
    return [
        Lead(end.thing, end.cost, end.state, goals[end.case], partial(searcher.plan_for, pool.start, goal, end))
        for end in searcher.replan(pool.start, base.plan, goal, things, ceiling, work, pool.budget)
    ]
