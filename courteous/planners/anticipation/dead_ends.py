"""A plan that leaves its robot able to go on, found before anything else in case the time runs out.

A robot that ends its task too far from a charger is lost to all later tasks, which no saving makes up for.
"""

from courteous.domains.grounding.states import Condition
from courteous.planners.anticipation.candidates import Candidate, Pool
from courteous.planners.anticipation.errands.catalogue import Errands
from courteous.planners.anticipation.errands.leads import follow
from courteous.planners.anticipation.errands.refilling import refilled
from courteous.planners.anticipation.lookahead import Lookahead
from courteous.planners.anticipation.rule import UNCHECKED, Decision
from courteous.planners.outcomes import Status


def safest_plan(pool: Pool, errands: Errands, lookahead: Lookahead) -> Candidate | None:
    """A quick plan, with a refill if that leaves fewer of the robot's own tasks without a plan.

    It is None for a robot with nothing to refill.
    """
    if not errands.refills(pool.solver.actions):
        return None
    pool = pool.emptied()
    goal = pool.task.goal
    quick = pool.add(pool.solver.first_plan(pool.start, goal, pool.budget), goal, Condition())
    return quick and _safest(pool, errands, lookahead, quick)


def with_refill(decision: Decision, pool: Pool, errands: Errands, lookahead: Lookahead) -> Decision:
    """For a decision in which no future counted. It gets a refill if it would leave its robot unable to go on."""
    if not errands.refills(pool.solver.actions):
        return decision
    with pool.budget.share("dead ends", 1):
        safest = _safest(pool, errands, lookahead, decision.chosen)
        return decision._replace(candidates=(safest,))
    return Decision(Status.TIMEOUT, reason=UNCHECKED)


def _safest(pool: Pool, errands: Errands, lookahead: Lookahead, quick: Candidate) -> Candidate:
    safest = quick
    [least] = lookahead.estimates([quick.state], pool.budget).risks
    leads = sorted(refilled(pool, errands, quick), key=lambda lead: lead.cost) if least else []
    for lead in leads:
        candidate = follow(pool, errands, quick, lead)
        if candidate is None:
            continue
        [risk] = lookahead.estimates([candidate.state], pool.budget, quick.state).risks
        if risk < least:
            safest = candidate
            least = risk
        if not least:
            break
    pool.budget.note("dead ends", "no refill helps" if safest is quick else "a refill averts one")
    return safest
