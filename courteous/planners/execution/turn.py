"""One dispatch while it is under way: the site so far, what has happened, and the work that was spent."""

from dataclasses import dataclass, field
from typing import NamedTuple

from courteous.domains.grounding.states import State
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.budget import Budget, Trace
from courteous.planners.execution.allocation import Allocator
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Ledger, Obstacle, Pending
from courteous.planners.execution.proposing import Proposed, Request, entered, propose
from courteous.planners.settings import DELAY_WEIGHT, DISPATCHED_IDLE_WEIGHT


class Rules(NamedTuple):
    policy: Policy
    robots: tuple[str, ...]  # that may run errands, and take the tasks that name no robot
    delay_weight: float = DELAY_WEIGHT
    idle_weight: float = DISPATCHED_IDLE_WEIGHT
    runs_errands: bool = True  # whether idle robots do. If not, they drop those that they have begun
    keeps_blocked_tasks: bool = True  # else they leave the queue, as the tasks of a sequence do


class Ended(NamedTuple):
    """A plan that the dispatcher closed or stopped, with the states around that."""

    pending: Pending
    is_done: bool
    before: State
    after: State


class Refused(NamedTuple):
    """A task that left the queue because it was blocked."""

    task: int
    obstacle: Obstacle


Event = Proposed | Ended | Refused


@dataclass
class Turn:
    execution: Execution
    rules: Rules
    chooser: Chooser
    allocator: Allocator
    time_limit: float  # for each decision
    trace: Trace | None
    events: list[Event] = field(default_factory=list)
    work: int = 0

    def update(self, ledger: Ledger) -> None:
        self.execution = self.execution.but(ledger)

    def budget(self) -> Budget:
        return Budget(self.time_limit, self.trace)

    def propose(self, request: Request) -> Proposed:
        budget = self.budget()
        proposed = propose(self.chooser, self.execution, request, budget)
        subject = f"{request.task.robot}, {request.goal or 'idle'}"
        budget.note(f"{request.policy.planner} decision", f"{subject}: {proposed.decision.outcome}")
        self.work += budget.work
        return proposed

    def enter(self, proposed: Proposed, pending: Pending) -> None:
        pending = pending.but(is_dispatched=True)
        self.execution = entered(self.execution, pending)
        self.events.append(proposed._replace(pending=pending))
