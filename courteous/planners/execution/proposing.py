"""Makes a new plan, from the state that the plans under way will leave, and enters it in the ledger."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from courteous.domains.grounding.states import State
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation import Chooser, Decision, Policy
from courteous.planners.anticipation.elimination import errand_steps
from courteous.planners.budget import Budget
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Pending
from courteous.planners.execution.traffic import traffic, with_waiting_customer


class Request(NamedTuple):
    task: Task
    goal: str | None  # None for an idle robot
    policy: Policy
    delay_weight: float
    ceiling: float = math.inf
    has_slack: bool = False  # no other task waits, so there will be idle time for errands


class Proposed(NamedTuple):
    task: Task
    state: State  # from which it was planned
    decision: Decision
    pending: Pending | None  # None if there is no plan
    seconds: float
    inexact: int  # the unproven plans and time-outs within lookahead's answers


def propose(chooser: Chooser, execution: Execution, request: Request, budget: Budget) -> Proposed:
    """For a robot with no plan. The new one is to come after all that are under way."""
    inexact = chooser.inexact
    began = time.perf_counter()
    task, decision = _decide(chooser, execution, request, budget)
    pending = _pending(execution, task, request.goal, decision) if decision.candidates else None
    return Proposed(
        task, execution.prospect.state, decision, pending, time.perf_counter() - began, chooser.inexact - inexact
    )


def entered(execution: Execution, pending: Pending, behind: Sequence[Pending] = ()) -> Execution:
    ledger = execution.ledger
    return execution.but(ledger.but(plans=(*ledger.plans, pending, *behind), last_plan=pending.id))


def replacing(chooser: Chooser, execution: Execution, request: Request, budget: Budget) -> tuple[Execution, Proposed]:
    """For a caller, who may ask while the robot has a plan. That one stays if no other is found."""
    before, behind = _making_room(execution, request.task.robot)
    proposed = propose(chooser, before, request, budget)
    return (entered(before, proposed.pending, behind) if proposed.pending else execution), proposed


def _making_room(execution: Execution, robot: str) -> tuple[Execution, list[Pending]]:
    """The site that a robot's new plan comes after, and the plans that come behind it.

    Those were told to wait for this robot. They go on waiting for it, so that none waits in a circle.
    """
    own = execution.ledger.plan_of(robot)
    if own is None:
        return execution, []
    before: list[Pending] = []
    behind: list[Pending] = []
    for each in execution.ledger.plans:
        awaited = {robot, *(other.robot for other in behind)}
        is_behind = not each.is_dispatched and awaited.intersection(each.waits_for)
        (behind if is_behind else before).append(each)

    # A task that was submitted goes back to the queue, and one that the caller planned itself is replaced.
    ledger = execution.ledger.but(plans=tuple(before))
    if any(each.id == own.task and each.is_adopted for each in ledger.queue):
        ledger = ledger.without_task(own.task)
    return execution.but(ledger).withdrawing(own), behind


def _decide(chooser: Chooser, execution: Execution, request: Request, budget: Budget) -> tuple[Task, Decision]:
    task = request.task
    state = execution.prospect.state
    kept = execution.monitor.kept_goals((each.goal for each in execution.ledger.kept), execution.prospect)
    meanwhile = traffic(execution, task, request.delay_weight)
    if request.has_slack:
        meanwhile = with_waiting_customer(meanwhile, execution, task)
    return chooser.choose_excusing(state, task, request.policy, budget, request.ceiling, meanwhile, kept)


def _pending(execution: Execution, task: Task, goal: str | None, decision: Decision) -> Pending:
    monitor = execution.monitor
    prospect = execution.prospect
    plan = decision.chosen.plan
    awaited = prospect.excluded_by(monitor.options(task, prospect.state, plan))
    errands = tuple(range(len(plan))) if goal is None else ()
    if goal and decision.myopic and plan != decision.myopic.plan:
        start = monitor.layout.dynamics.begin(task.robot, prospect.state)
        errands = errand_steps(monitor.layout.grounding, start, task.goal, plan)
    pending = Pending(
        id=execution.ledger.last_plan + 1,
        robot=task.robot,
        goal=goal,
        plan=tuple(map(str, plan)),
        errands=errands,
        waits_for=tuple(each.pending.robot for each in awaited),
        last_task=execution.ledger.last_task,
    )
    return monitor.progress.with_course(pending, prospect.state)
