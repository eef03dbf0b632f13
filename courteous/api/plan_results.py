"""What `plan` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from courteous.domains.grounding.states import plain_number
from courteous.domains.grounding.writer import spell_plan
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Status, UnsolvedError
from courteous.planners.scheduling.timed import TimedOutcome


@dataclass(frozen=True)
class PlanResult:
    """As text, it is what `courteous plan` prints."""

    status: Status
    plan: tuple[str, ...] = ()
    cost: float | None = None
    optimal: bool = False  # whether it is proven the best by the problem's metric, among plans that end as it does
    reason: str | None = None  # why there is no plan
    future: Mapping[str, float | None] = field(default_factory=dict)  # each robot's future cost
    candidates: int = 0
    cut_short: bool = False
    times: Mapping[str, object] | None = None  # `makespan`, `starts` and `durations`, and `bound` for `total-time`
    explanation: tuple[str, ...] = field(default=(), repr=False)  # why this plan won, in lines
    text: str = field(default="", repr=False, compare=False)

    @classmethod
    def of(cls, found: TimedOutcome, budget: Budget) -> "PlanResult":
        outcome, times, bound, _ = found
        if not outcome.solved:
            return cls(outcome.status, reason=outcome.reason, cut_short=budget.is_cut_short)
        text = spell_plan(outcome.plan)
        if times:
            # ROSPlan and PlanSys2 look for these lines of POPF's.
            figures = f"; Cost: {outcome.cost:.10g}\n; Makespan: {times.makespan:.3f}\n; Time {budget.elapsed:.2f}"
            text = f";;;; Solution Found\n{figures}\n{times}"
        return cls(
            status=outcome.status,
            plan=tuple(map(str, outcome.plan)),
            cost=plain_number(outcome.cost),
            optimal=outcome.optimal,
            candidates=1,
            cut_short=budget.is_cut_short,
            times=times and times.record | ({} if bound is None else {"bound": plain_number(round(bound, 9))}),
            text=text,
        )

    @classmethod
    def out_of_time(cls, error: Exception) -> "PlanResult":
        """Before the search began."""
        return cls(Status.TIMEOUT, reason=str(error), cut_short=True)

    @property
    def solved(self) -> bool:
        return self.status is Status.SOLVED

    @property
    def record(self) -> dict[str, object]:
        """For JSON."""
        record: dict[str, object] = {
            "status": self.status,
            "plan": list(self.plan),
            "cost": self.cost,
            "optimal": self.optimal,
            "future": {robot: None if value is None else plain_number(value) for robot, value in self.future.items()},
            "candidates": self.candidates,
            "cut_short": self.cut_short,
        }
        return record | ({"reason": self.reason} if self.reason else {}) | dict(self.times or {})

    def __str__(self) -> str:
        return self.text if self.solved else str(UnsolvedError(self.status, "this task", self.reason))
