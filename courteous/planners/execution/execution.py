"""A site at one moment, and what each report makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from courteous.domains.grounding.states import State
from courteous.domains.scenarios.keeping import one_task_later
from courteous.planners.execution.config import DISPATCHING
from courteous.planners.execution.ledger import Ledger, Obstacle, Pending, Queued
from courteous.planners.execution.monitor import ExecutionMonitor, Prospect
from courteous.planners.outcomes import Status
from courteous.planners.scheduling.timetable import Timetable
from courteous.system.errors import InputError


@dataclass(frozen=True)
class Execution:
    """Each method gives a new one, so a caller that meets an error still has the old."""

    monitor: ExecutionMonitor
    state: State  # as far as plans have been reported
    ledger: Ledger
    prospect: Prospect

    @classmethod
    def of(cls, monitor: ExecutionMonitor, state: State, ledger: Ledger) -> "Execution":
        """With the plans marked that cannot run from this state."""
        prospect = monitor.prospect(state, ledger.plans)
        return cls(monitor, state, ledger.but(plans=prospect.plans, is_settled=False), prospect)

    def but(self, ledger: Ledger, state: State | None = None) -> "Execution":
        if state is None and ledger.plans is self.ledger.plans:
            return Execution(self.monitor, self.state, ledger.but(is_settled=False), self.prospect)
        return Execution.of(self.monitor, self.state if state is None else state, ledger)

    def settled(self) -> "Execution":
        """As a dispatch leaves it."""
        return replace(self, ledger=self.ledger.but(is_settled=True))

    @property
    def broken(self) -> tuple[str, ...]:
        return tuple(each.robot for each in self.ledger.plans if each.is_broken)

    @property
    def timetable(self) -> Timetable:
        """In ticks from now. An action that runs is taken to be half over."""
        return self._scheduled[0]

    @property
    def starts(self) -> Mapping[int, Sequence[int]]:
        """By plan, when each of its options starts in that timetable."""
        return self._scheduled[1]

    @cached_property
    def _scheduled(self) -> tuple[Timetable, dict[int, list[int]]]:
        timetable = Timetable()
        starts = {}
        for ahead in self.prospect.ahead:
            running = [option._replace(duration=option.duration // 2) for option in ahead.running]
            timetable, slots = timetable.add([*running, *ahead.options[len(running) :]], joins=False)
            starts[ahead.pending.id] = [slot.start for slot in slots]
        return timetable, starts

    def is_free(self, robot: str) -> bool:
        """Whether no plan needs it, its own or a colleague's."""
        return not self.ledger.plan_of(robot) and all(robot not in each.whole.classes for each in self.prospect.ahead)

    def submitted(self, goal: str, robot: str | None, deadline: float | None, priority: int) -> "Execution":
        """The task's id is the new ledger's `last_task`."""
        queued = Queued(id=self.ledger.last_task + 1, goal=goal, robot=robot, deadline=deadline, priority=priority)
        return self.but(self.ledger.with_task(queued))

    def cancelled(self, task: int) -> "Execution":
        """An action that runs for it is left to end."""
        ledger = self.ledger.without_task(task).but(errand_runs={})
        for pending in ledger.plans:
            if pending.task == task:
                return self.but(ledger).abandoning(pending.but(task=None))
        return self.but(ledger)

    def abandoning(self, pending: Pending) -> "Execution":
        """A task whose goal was reached, and has since been undone by others, is not done a second time."""
        ledger = self.ledger
        if pending.is_reached and pending.task and not self.monitor.is_met(pending, self.state):
            ledger = ledger.without_task(pending.task).but(completed=ledger.completed + 1)
        if pending.is_running:
            return self.but(ledger.with_plan(pending.abandoned()))
        return self.but(ledger).stopping(pending)

    def stopping(self, pending: Pending) -> "Execution":
        """It ends where it was last reported."""
        ledger = self.ledger.without_plan(pending)
        return self.but(ledger, self.monitor.stopped(pending, self.state, ledger.plans))

    def withdrawing(self, pending: Pending) -> "Execution":
        """The same, though an action of it may still run."""
        return self.but(self.ledger.with_withdrawn(pending)).stopping(pending)

    def progressed(self, pending: Pending, executed: int) -> "Execution":
        return self._moved_on(*self._advanced(pending, executed))

    def done(self, pending: Pending) -> "Execution":
        """A dispatched plan stays in the ledger while its `after` must wait for a colleague."""
        ahead = self.prospect.of(pending) if pending.is_dispatched else None
        only_its_after_waits = ahead is not None and ahead.clear == len(ahead.rest.plan)
        nothing_waits = ahead is not None and ahead.clear == len(ahead.options)
        if only_its_after_waits:
            return self._moved_on(*self.monitor.progress.advanced(pending, self.state, len(pending.plan)))
        if pending.waits_for and not nothing_waits:
            raise InputError(f"{pending.robot} waits for {', '.join(pending.waits_for)}, which must report first")

        ledger = self.ledger.without_plan(pending)
        state, goals = self.monitor.done(pending, self.state, ledger.plans)
        if not pending.is_unasked and not pending.is_abandoned:
            ledger = ledger.but(completed=ledger.completed + 1)
        if pending.goal:
            task = self.monitor.task(pending)
            ledger = ledger.but(kept=one_task_later(ledger.kept, goals, task.keep if task else 0))
            ledger = ledger.without_task(pending.task).after_news(is_observation=False)
        return self.but(ledger, state)

    def failed(self, pending: Pending, executed: int) -> "Execution":
        """What is left of a dispatched plan is tried again as a new plan, in its old place among the others."""
        place = pending.running_place(executed)
        runs_several = pending.released > pending.executed + 1
        if runs_several and place is not None:
            return self._failed_beside_others(pending, place)
        was_reported = pending.is_abandoned and pending.steps and executed not in pending.steps
        if was_reported:
            return self

        pending, state = self._advanced(pending, executed if place is None else 0)
        advanced = self.but(self.ledger.with_plan(pending), state)
        may_go_on = pending.is_dispatched and not pending.is_abandoned and advanced.prospect.of(pending)
        if not may_go_on:
            return advanced.stopping(pending)
        if pending.failures + 1 >= DISPATCHING.attempts:
            return advanced._giving_up(pending)
        again = advanced._rest_anew(pending)
        return advanced.but(advanced.ledger.with_plan(again, in_place_of=pending.id).but(last_plan=again.id))

    def reported_late(self, plan: int | None, executed: int) -> "Execution":
        """For a plan that has ended. Nothing changes, unless it was withdrawn and an action succeeded anyway."""
        for withdrawn in self.ledger.withdrawn:
            if withdrawn.id == plan and withdrawn.running_place(executed - 1) is not None:
                withdrawn, state = self._advanced(withdrawn, executed)
                others = tuple(each for each in self.ledger.withdrawn if each.id != plan)
                return self.but(self.ledger.but(withdrawn=others).with_withdrawn(withdrawn), state)
        return self

    def _moved_on(self, pending: Pending, state: State) -> "Execution":
        is_needed = set(range(pending.executed, len(pending.plan))).difference(pending.errands)
        if not is_needed and self.monitor.is_met(pending, state):
            pending = pending.but(is_reached=True)
        return self.but(self.ledger.with_plan(pending), state)

    def _advanced(self, pending: Pending, executed: int) -> tuple[Pending, State]:
        """If the step before `executed` is one that runs, the report is of that one. Otherwise it is of all before."""
        size = max([len(pending.plan), *(step + 1 for step in pending.steps)])
        if not 0 <= executed <= size:
            raise InputError(f"the plan has {size} actions, so {executed} cannot have run")
        later = range(pending.executed, len(pending.plan))
        unreported = [place for place in later if pending.step_at(place) < executed]
        if not any(pending.step_at(place) == executed - 1 for place in unreported):
            return pending, self.state
        place = pending.running_place(executed - 1)
        places = unreported if place is None else [place]
        pending = pending.with_moved(places, to=pending.executed)
        return self.monitor.progress.advanced(pending, self.state, pending.executed + len(places))

    def _failed_beside_others(self, pending: Pending, place: int) -> "Execution":
        """The other actions that run must keep the plan's id. They are left to end, and the task is planned again."""
        others = [each for each in range(pending.released) if each != place]
        left = pending.with_places(others).but(released=len(others)).abandoned()
        return self.but(self.ledger.with_plan(left.but(steps=tuple(map(pending.step_at, others)))))

    def _rest_anew(self, pending: Pending) -> Pending:
        return pending.with_places(range(pending.executed, len(pending.plan))).but(
            id=self.ledger.last_plan + 1,
            steps=(),
            executed=0,
            released=0,
            rewound=(),
            begun_by=tuple(sorted(self.monitor.progress.crew(pending))) if pending.is_begun else (),
            failures=pending.failures + 1,
        )

    def _giving_up(self, pending: Pending) -> "Execution":
        """Until there is news, the robot runs no errands, and its task is left to any others that can do it."""
        action = "".join(pending.plan[pending.executed :][:1]) or "its plan"
        obstacle = Obstacle(status=Status.GAVE_UP, reason=f"{action} failed {DISPATCHING.attempts} times in a row")
        ledger = self.ledger.but(stuck=(*self.ledger.stuck, pending.robot))
        for queued in ledger.queue:
            if queued.id == pending.task:
                ledger = ledger.with_task(queued.but(obstacle=obstacle, failed_by=(*queued.failed_by, pending.robot)))
        return self.but(ledger).stopping(pending)
