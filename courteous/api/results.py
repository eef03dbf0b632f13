"""What the live planner's calls return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from courteous.planners.anticipation import Chooser
from courteous.planners.anticipation.accounts import itemised
from courteous.planners.budget import Budget
from courteous.planners.execution.dispatcher import Dispatched
from courteous.planners.execution.proposing import Proposed, Request
from courteous.planners.outcomes import Status
from courteous.planners.scheduling.timed import TimedPlan


@dataclass(frozen=True)
class Reason:
    """Why a plan runs one errand."""

    change: str  # what it leaves otherwise than the myopic plan. It is empty for a cheaper plan to the same end
    cost: float
    saves: Mapping[str, float]  # by robot, as expected
    averts_failure: bool


@dataclass(frozen=True)
class Proposal:
    status: Status
    plan: tuple[str, ...] = ()  # such as "(pick cook mug1 sink)"
    cost: float | None = None
    optimal: bool = False
    extra: float = 0.0  # what it costs beyond the myopic plan
    future: Mapping[str, float | None] | None = None  # each robot's expected next task cost after the plan, if known
    waits_for: tuple[str, ...] = ()  # the robots whose plans must end before this one starts
    broken: tuple[str, ...] = ()  # the robots whose plans cannot run any more
    reason: str | None = None  # why there is no plan
    times: Mapping[str, Any] | None = field(default=None, kw_only=True)  # for durative actions, as in `plan --json`
    cut_short: bool = field(default=False, kw_only=True)  # whether the time limit ended some of the work
    robot: str | None = field(default=None, kw_only=True)
    id: int | None = field(default=None, kw_only=True)  # of the plan, for reports
    errands: tuple[int, ...] = field(default=(), kw_only=True)  # the steps of `plan` that its task does not need
    reasons: tuple[Reason, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class Ready:
    """An action that may run now."""

    robot: str
    action: str
    plan: int  # its id
    step: int  # how many of the plan's actions come before this one
    is_errand: bool
    task: int | None
    duration: float  # as planned


@dataclass(frozen=True)
class Blocked:
    """A task that cannot be done at present."""

    task: int
    goal: str
    status: Status
    reason: str


@dataclass(frozen=True)
class Dispatch:
    ready: list[Ready]
    blocked: list[Blocked]
    tasks: list[int]  # all that are neither done nor cancelled


def proposal_of(
    chooser: Chooser, request: Request, proposed: Proposed, broken: tuple[str, ...], budget: Budget
) -> Proposal:
    decision = proposed.decision
    pending = proposed.pending
    robot = request.task.robot
    if pending is None:
        return Proposal(
            decision.status, broken=broken, reason=decision.reason, cut_short=budget.is_cut_short, robot=robot
        )

    chosen = decision.chosen
    grounding = chooser.layout.grounding
    future = chooser.future(chosen.state, request.policy, budget)
    return Proposal(
        status=decision.status,
        plan=pending.plan,
        cost=chosen.cost,
        optimal=chosen.optimal,
        extra=decision.extra,
        future=future,
        waits_for=pending.waits_for,
        broken=broken,
        times=TimedPlan.of(grounding, chosen.plan).record if grounding.problem.is_durative else None,
        cut_short=budget.is_cut_short,
        robot=robot,
        id=pending.id,
        errands=pending.errands,
        reasons=tuple(Reason(*item) for item in itemised(chooser, decision)),
    )


def dispatch_of(dispatched: Dispatched) -> Dispatch:
    ready = [
        Ready(each.robot, each.action, each.pending.id, each.step, each.is_errand, each.pending.task, each.duration)
        for each in dispatched.ready
    ]
    queue = dispatched.execution.ledger.queue
    blocked = [
        Blocked(each.id, each.goal, each.obstacle.status, each.obstacle.reason) for each in queue if each.obstacle
    ]
    return Dispatch(ready, blocked, [each.id for each in queue])
