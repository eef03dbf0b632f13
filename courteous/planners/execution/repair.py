"""Plan repair: a plan under way is fitted to a state that differs a little from the one that it was made for.

An action whose work is already done is left out, and one that cannot run gets a quick plan for its precondition first.
So a robot calls a lift that a colleague has taken away, and does not call one that is there.
"""

from courteous.domains.grounding.states import Action, Goal, State, derive
from courteous.planners.execution.ledger import Pending
from courteous.planners.execution.monitor import Ahead, ExecutionMonitor
from courteous.planners.search.solver import Solver


def repaired(monitor: ExecutionMonitor, solver: Solver, ahead: Ahead, state: State) -> Pending | None:
    """`state` is what the plans before it will now leave. It is None if the plan cannot be repaired."""
    pending = ahead.pending
    grounding = monitor.layout.grounding
    if monitor.progress.rest(pending, state, is_sure=True):
        return pending
    if pending.steps or ahead.first > pending.executed:
        return None

    plan = list(pending.plan[: pending.executed])
    errands = [step for step in pending.errands if step < pending.executed]
    here = monitor.progress.start(pending, state)
    for step, action in enumerate(ahead.rest.plan, pending.executed):
        actions = _in_place_of(action, here, monitor, solver)
        if actions is None or (step < pending.released and actions != [action]):
            return None
        if step in pending.errands:
            errands += range(len(plan), len(plan) + len(actions))
        plan += map(str, actions)
        here = grounding.replay(here, actions)

    # Readings are placed no further than the action that runs, so they keep their steps.
    return monitor.progress.with_course(pending.but(plan=tuple(plan), errands=tuple(errands)), state)


def _in_place_of(action: Action, state: State, monitor: ExecutionMonitor, solver: Solver) -> list[Action] | None:
    grounding = monitor.layout.grounding

    def can_run(start: State) -> bool:
        return action.successor(start, derive(grounding.strata, start)) is not None

    if can_run(state):
        return [action]
    if not action.updates and action.applied(state, derive(grounding.strata, state)) == state:
        return []
    way = solver.first_plan(state, Goal((action.precondition,)))
    return [*way.plan, action] if way.solved and can_run(grounding.replay(state, way.plan)) else None
