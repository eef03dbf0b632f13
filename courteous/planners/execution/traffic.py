"""What the plans under way mean for a new one: how long it would wait, and when it would end."""

from collections.abc import Sequence
from functools import partial

from courteous.domains.grounding.states import Plan, plan_cost, union
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.candidates import Traffic
from courteous.planners.anticipation.elimination import errand_steps
from courteous.planners.execution.execution import Execution
from courteous.planners.scheduling.options import SEPARATION, TICKS, Option


def traffic(execution: Execution, task: Task, weight: float) -> Traffic | None:
    """`weight` is for dispatched plans. One that is run as a whole waits as a whole, which counts as much as work."""
    ahead = execution.prospect.ahead
    if not ahead:
        return None
    busy = union(each.whole.atoms for each in ahead)
    if not all(each.pending.is_dispatched for each in ahead):
        return Traffic(partial(_delay_as_a_whole, execution, task), busy)
    return Traffic(partial(_delay_by_action, execution, task, weight), busy) if weight else None


def with_waiting_customer(meanwhile: Traffic | None, execution: Execution, task: Task) -> Traffic:
    """Errands before the goal also keep waiting whoever asked for it, so they count once more."""
    layout = execution.monitor.layout
    start = layout.dynamics.begin(task.robot, execution.prospect.state)
    goal = execution.monitor.goal(task)

    def delay(plan: Plan) -> float:
        errands = errand_steps(layout.grounding, start, goal, plan)
        reached = max(set(range(len(plan))).difference(errands), default=0)
        own = plan_cost(plan[step] for step in errands if step < reached)
        return own + (meanwhile.delay(plan) if meanwhile else 0.0)

    return Traffic(delay, meanwhile.busy if meanwhile else 0)


def ends_at(execution: Execution, options: Sequence[Option]) -> int:
    """In ticks from now, if they came after all plans under way."""
    return execution.timetable.slots_for(options)[-1].end


def _delay_by_action(execution: Execution, task: Task, weight: float, plan: Plan) -> float:
    """For the time in which the plan would hold robots that are not acting."""
    options = execution.monitor.options(task, execution.prospect.state, plan)
    end = ends_at(execution, options)
    held = sum(end - execution.timetable.free_at(robot) for robot in options[-1].classes)
    acting = sum((option.duration + SEPARATION) * len(option.classes) for option in options)
    return weight * max(0, held - acting) / TICKS


def _delay_as_a_whole(execution: Execution, task: Task, plan: Plan) -> float:
    prospect = execution.prospect
    ends: dict[str, int] = {}
    for each in prospect.ahead:
        waited = max((ends.get(robot, 0) for robot in each.pending.waits_for), default=0)
        ends[each.pending.robot] = waited + sum(option.duration for option in each.options)
    awaited = prospect.excluded_by(execution.monitor.options(task, prospect.state, plan))
    return max((ends[each.pending.robot] for each in awaited), default=0) / TICKS
