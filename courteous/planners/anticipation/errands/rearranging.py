"""Errands that change several things at once, as when crates must trade places. It is for small worlds only."""

import math
from collections.abc import Iterator
from functools import partial

from courteous.planners.anticipation.config import SAMPLING
from courteous.planners.anticipation.errands.leads import Lead, Round


def leads(this_round: Round) -> Iterator[Lead]:
    """In the first round, the cheapest ends of all plans for the task, unless some lead ends so as cheaply."""
    pool = this_round.pool
    subjects = this_round.errands.subjects
    movable = sum(places.bit_count() > 1 for places in (pool.layout.places or subjects.whereabouts).values())
    if not this_round.is_first or movable > SAMPLING.few_things:
        return
    searcher, [goal] = pool.solver.views.searcher(pool.start, [pool.task.goal])
    least, most = SAMPLING.nodes
    nodes = min(most, SAMPLING.rearranging_work // max(1, searcher.trip_count))
    if nodes < least:
        return

    known = {lead.end: lead.cost for lead in sorted(this_round.found, key=lambda lead: -lead.cost)}
    goals = list(map(goal.only, goal.cases))
    ends = searcher.cheapest_ends(pool.start, goal, this_round.ceiling, nodes, SAMPLING.rearrangements, pool.budget)
    for end in ends:
        changed = subjects.of(end.state ^ this_round.base.end)
        if changed and changed.issubset(this_round.in_play) and end.cost < known.get(end.state, math.inf):
            plan = partial(searcher.plan_for, pool.start, goal, end)
            yield Lead(min(changed), end.cost, end.state, goals[end.case], plan, others=changed)
