"""An idle robot refills what is half used up, such as its battery.

The next task's cost does not show the need until the battery is nearly flat, and a task would then wait for all of it.
"""

from courteous.domains.grounding.states import Condition, State
from courteous.domains.pddl.atoms import unspell
from courteous.planners.anticipation.candidates import Pool
from courteous.planners.anticipation.errands.catalogue import Errands
from courteous.planners.anticipation.errands.leads import Lead, follow
from courteous.planners.anticipation.errands.refilling import refilled
from courteous.planners.anticipation.errands.refills import supplies
from courteous.planners.anticipation.rule import Decision
from courteous.planners.outcomes import Status


def topping_up(pool: Pool, errands: Errands) -> Decision | None:
    """The fullest refill that at least doubles one of the robot's supplies, if there is one."""
    if not errands.refills(pool.solver.actions):
        return None
    used_up = supplies(pool.layout, pool.solver.actions)

    def level(lead: Lead, state: State) -> float:
        return pool.layout.grounding.value(state, unspell(lead.subject)) or 0.0

    def doubles(lead: Lead) -> bool:
        return unspell(lead.subject) in used_up and 0 < level(lead, lead.end) >= 2 * level(lead, pool.start)

    goal = pool.task.goal
    with pool.budget.share("topping up", 0.3):
        base = pool.add(pool.solver.first_plan(pool.start, goal, pool.budget), goal, Condition())
        leads = filter(doubles, refilled(pool, errands, base)) if base else ()
        lead = min(leads, key=lambda each: (each.subject, -level(each, each.end), each.cost), default=None)
        candidate = base and lead and follow(pool, errands, base, lead)
        if candidate:
            return Decision(Status.SOLVED, (candidate,), base)
    return None
