"""What `plan` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from courteous.api.displays import Displayed, Rows
from courteous.domains.grounding.states import plain_number
from courteous.domains.grounding.writer import spell_steps, spell_timed_steps
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Status, UnsolvedError
from courteous.planners.scheduling.options import SEPARATION, TICKS
from courteous.planners.scheduling.timed import TimedOutcome

_INSTANT = 0.001  # the duration that POPF prints for an action that has none


@dataclass(frozen=True)
class PlanResult(Displayed):
    """Its fields are the keys of `courteous plan --json`. As text, it is what that command prints."""

    status: Status
    plan: tuple[str, ...] = ()
    cost: float | None = None
    optimal: bool = False
    reason: str | None = None  # why there is no plan
    robot: str | None = None  # whose plan it is, if it is one robot's in a scenario
    future: Mapping[str, float | None] = field(default_factory=dict)  # each robot's future cost
    candidates: int = 0
    cut_short: bool = False
    makespan: float | None = None  # these three are for a timed plan
    starts: tuple[float, ...] = ()
    durations: tuple[float, ...] = ()
    bound: float | None = None
    explanation: tuple[str, ...] = field(default=(), repr=False)  # why this plan won, in lines
    seconds: float = field(default=0.0, repr=False, compare=False)

    @classmethod
    def of(cls, found: TimedOutcome, budget: Budget) -> "PlanResult":
        outcome, times, bound, _ = found
        if not outcome.solved:
            return cls(outcome.status, reason=outcome.reason, cut_short=budget.is_cut_short)
        return cls(
            status=outcome.status,
            plan=tuple(map(str, outcome.plan)),
            cost=plain_number(outcome.cost),
            optimal=outcome.optimal,
            candidates=1,
            cut_short=budget.is_cut_short,
            makespan=plain_number(times.makespan) if times else None,
            starts=tuple(plain_number(float(time)) for time in times.starts) if times else (),
            durations=tuple(plain_number(float(time)) for time in times.durations) if times else (),
            bound=None if bound is None else plain_number(round(bound, 9)),
            seconds=budget.elapsed,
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
        if self.makespan is not None:
            record |= {"makespan": self.makespan, "starts": list(self.starts), "durations": list(self.durations)}
        optional = {"reason": self.reason, "robot": self.robot, "bound": self.bound}
        return record | {key: value for key, value in optional.items() if value is not None}

    @property
    def popf(self) -> str:
        """As the planner POPF prints it. ROSPlan and PlanSys2 look for `Solution Found` and for `; Time`."""
        if not self.solved:
            return f";; No plan: {self.status}\n"
        starts = self.starts or [step * SEPARATION / TICKS for step in range(len(self.plan))]
        durations = self.durations or [_INSTANT] * len(self.plan)
        makespan = max(map(sum, zip(starts, durations, strict=True)), default=0)
        figures = f"; Cost: {self.cost:.10g}\n; Makespan: {makespan:.3f}\n; Time {self.seconds:.2f}"
        return f";;;; Solution Found\n{figures}\n{spell_timed_steps(starts, self.plan, durations)}"

    def tables(self) -> list[Rows]:
        if self.makespan is None:
            return [[["step", "action"], *([str(step), action] for step, action in enumerate(self.plan, 1))]]
        steps = sorted(zip(self.starts, self.durations, self.plan, strict=True), key=lambda step: step[0])
        rows = [[f"{start:g}", f"{duration:g}", action] for start, duration, action in steps]
        return [[["start", "duration", "action"], *rows]]

    def remarks(self) -> Iterator[str]:
        if not self.solved:
            yield str(self)
            return
        makespan = "" if self.makespan is None else f", makespan {self.makespan:g}"
        yield f"cost {self.cost:g}{makespan}, {'optimal' if self.optimal else 'unproven'}"
        yield from self.explanation

    def __str__(self) -> str:
        if self.cost is None:
            return str(UnsolvedError(self.status, "this task", self.reason))
        return spell_steps(self.plan, self.cost) if self.makespan is None else self.popf
