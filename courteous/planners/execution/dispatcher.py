"""The dispatcher: it gives the queue's tasks to robots, and releases each action as soon as it may run.

A dispatch has five steps. It takes over the plans that a caller asked for, stops those that are broken, plans the
waiting tasks for free robots, gives errands to the robots that are still idle, and releases actions. The live planner
and the simulator of `evaluate` both run this one dispatcher.
"""

from collections import Counter
from typing import NamedTuple

from courteous.domains.grounding.states import State
from courteous.domains.scenarios.jobs import Job
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.budget import Budget, Trace
from courteous.planners.execution.allocation import Allocator, Bid, job_for, obstacle_of
from courteous.planners.execution.config import DISPATCHING
from courteous.planners.execution.dropping import is_droppable, without_errands
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Obstacle, Pending, Queued
from courteous.planners.execution.overtaking import overtaking
from courteous.planners.execution.proposing import Proposed, Request, entered, propose
from courteous.planners.execution.releasing import Released, released, releasing
from courteous.planners.execution.upcoming import blocked_in, upcoming_in
from courteous.planners.outcomes import Status
from courteous.planners.settings import DELAY_WEIGHT, DISPATCHED_IDLE_WEIGHT, Planner
from courteous.system.errors import InputError


class Rules(NamedTuple):
    policy: Policy
    robots: tuple[str, ...]  # that may run errands, and take the tasks that name no robot
    delay_weight: float = DELAY_WEIGHT
    idle_weight: float = DISPATCHED_IDLE_WEIGHT
    runs_errands: bool = True  # whether idle robots do. If not, they drop those that they have begun


class Ended(NamedTuple):
    """A plan that the dispatcher closed or stopped, with the states around that."""

    pending: Pending
    is_done: bool
    before: State
    after: State


class Dispatched(NamedTuple):
    execution: Execution
    ready: list[Released]
    events: list[Proposed | Ended]  # in their order


class Dispatcher:
    def __init__(self, chooser: Chooser) -> None:
        self.chooser = chooser
        self.allocator = Allocator(chooser)

    def dispatch(self, execution: Execution, rules: Rules, time_limit: float, trace: Trace | None = None) -> Dispatched:
        """`time_limit` is for each decision. If nothing has happened since the last dispatch, nothing changes."""
        rules = rules._replace(policy=rules.policy._replace(avoids_dead_ends=True))
        turn = _Turn(self, execution, rules, time_limit, trace)
        if not execution.ledger.is_settled or execution.ledger.period != rules.policy.period:
            turn.run()
        return Dispatched(turn.execution, list(released(turn.execution)), turn.events)


class _Turn:
    """One dispatch."""

    def __init__(
        self, dispatcher: Dispatcher, execution: Execution, rules: Rules, time_limit: float, trace: Trace | None
    ) -> None:
        self._chooser = dispatcher.chooser
        self._allocator = dispatcher.allocator
        self._rules = rules
        self._time_limit = time_limit
        self._trace = trace
        self._work = 0
        self._unplannable: set[int] = set()  # the tasks that this dispatch has given up on
        self._giving_way: set[str] = set()  # the robots that wait for a helper, and take no other work meanwhile
        self.execution = execution
        self.events: list[Proposed | Ended] = []

    def run(self) -> None:
        self._adopt_plans()
        self._stop_broken_plans()
        self._catch_up_with_sightings()
        if not self._rules.runs_errands:
            self.execution = without_errands(self.execution, self.execution.ledger.plans, task=0)
        self._close_finished_plans()
        while self._serve_queue() or self._give_errands() or self._release_actions():
            self._close_finished_plans()
        self.execution = self.execution.settled()

    def _adopt_plans(self) -> None:
        """A caller's task joins the queue, so that it is planned again if its plan breaks."""
        ledger = self.execution.ledger
        for pending in ledger.plans:
            if pending.is_dispatched:
                continue
            task = ledger.last_task + 1 if pending.goal else None
            if task and pending.goal:
                ledger = ledger.with_task(Queued(id=task, goal=pending.goal, robot=pending.robot, is_adopted=True))
            ledger = ledger.with_plan(pending.but(is_dispatched=True, task=task))
        period = self._rules.policy.period
        if period != ledger.period:
            ledger = ledger.but(period=period, errand_runs={})
        self.execution = self.execution.but(ledger)

    def _stop_broken_plans(self) -> None:
        """One at a time, since the running action of the first may be all that the others need."""
        while self._rejudge():
            pending = next(each for each in self.execution.ledger.plans if each.is_broken)
            before = self.execution
            self.execution = before.withdrawing(pending) if pending.is_abandoned else before.abandoning(pending)
            self.events.append(Ended(pending, False, before.state, self.execution.state))

    def _rejudge(self) -> bool:
        """Returns whether a plan is still broken."""
        if self.execution.broken:
            plans = tuple(each.but(is_broken=False) for each in self.execution.ledger.plans)
            self.execution = self.execution.but(self.execution.ledger.but(plans=plans))
        return bool(self.execution.broken)

    def _catch_up_with_sightings(self) -> None:
        """A robot that is seen where its action ends has done it. Its report then changes nothing."""
        for ahead in self.execution.prospect.ahead:
            if ahead.first > ahead.pending.executed:
                self.execution = self.execution.seen_at(ahead.pending.id, ahead.first)

    def _close_finished_plans(self) -> None:
        while pending := self._finished_plan():
            before = self.execution
            self.execution = before.done(pending)
            self.events.append(Ended(pending, not pending.is_abandoned, before.state, self.execution.state))
            self._stop_broken_plans()

    def _finished_plan(self) -> Pending | None:
        """One whose actions are all reported, and whose `after` need not wait."""
        for ahead in self.execution.prospect.ahead:
            if ahead.pending.executed == len(ahead.pending.plan) and ahead.clear:
                return ahead.pending
        return None

    def _serve_queue(self) -> bool:
        """Goes through the waiting tasks until one leads to a change of plans, and returns whether one did.

        A task waits for a busy robot that would end it sooner than any free one.
        """
        booked: Counter[str] = Counter()
        self._giving_way = set()
        for queued in self.execution.ledger.waiting:
            job = self._job(queued)
            job = job and {robot: task for robot, task in job.items() if robot not in self._giving_way}
            if not job or not any(self._is_available(robot, queued) for robot in job):
                continue
            bid = self._best_bid(queued, job, booked)
            if bid is None:
                continue
            robot = bid.task.robot
            if self._drop_errands_of(robot, queued):
                return True
            if self.execution.is_free(robot) and self._plan_or_give_way(queued, bid):
                return True
            booked[robot] += max(0, bid.end - self.execution.timetable.free_at(robot))
            if self.execution.is_free(robot):
                self._giving_way.add(robot)
        return False

    def _job(self, queued: Queued) -> Job | None:
        if queued.id in self._unplannable or (queued.obstacle and queued.obstacle.is_failing):
            return None
        try:
            return job_for(self.execution, queued.goal, queued.robot, self._rules.robots)
        except InputError as error:  # it names what is gone, or no robot may take it
            self._note(queued, Obstacle(status=Status.UNSOLVABLE, reason=str(error)))
            return None

    def _is_available(self, robot: str, queued: Queued) -> bool:
        own = self.execution.ledger.plan_of(robot)
        return is_droppable(own, queued.id) if own else self.execution.is_free(robot)

    def _best_bid(self, queued: Queued, job: Job, booked: Counter[str]) -> Bid | None:
        """As if the bidders dropped their errands. A task that is known to be blocked gets no full search again."""
        own_plans = (each for each in self.execution.ledger.plans if each.robot in job)
        for execution in (without_errands(self.execution, own_plans, queued.id), self.execution):
            bid = self._allocator.best_bid(execution, job, booked)
            if bid:
                return bid
        if queued.obstacle is None:
            budget = self._budget()
            self._note(queued, self._allocator.obstacle(self.execution, job, budget))
            self._work += budget.work
        return self._allocator.best_bid(self.execution, job, booked)

    def _plan_or_give_way(self, queued: Queued, bid: Bid) -> bool:
        """Returns whether a plan was made, for this task or for another.

        A courteous robot that would call on a colleague first lets that one do its own next task, of which the errands
        may remove the need for help.
        """
        is_courteous = self._rules.policy.planner is Planner.COURTEOUS and self._rules.delay_weight
        others = self._helpers_tasks(queued, bid) if is_courteous and queued.passes < DISPATCHING.passes else []
        if not others:
            self._plan(queued, bid)
            return True
        for other, other_bid in others:
            if self.execution.is_free(other_bid.task.robot):
                self.execution = self.execution.but(
                    self.execution.ledger.with_task(queued.but(passes=queued.passes + 1))
                )
                self._plan(other, other_bid)
                return True
        return False

    def _helpers_tasks(self, queued: Queued, bid: Bid) -> list[tuple[Queued, Bid]]:
        """The next task of each colleague that the bid calls on, if that is no less urgent."""
        found = []
        crew = self.execution.monitor.progress.robots(bid.task.robot, map(str, bid.plan))
        for helper in sorted(crew - {bid.task.robot}):
            own = next((each for each in self.execution.ledger.waiting if each.robot == helper), None)
            job = self._job(own) if own and own.urgency <= queued.urgency else None
            helpers_bid = job and self._allocator.best_bid(self.execution, job, {})
            if own and helpers_bid:
                found.append((own, helpers_bid))
        return found

    def _drop_errands_of(self, robot: str, queued: Queued) -> bool:
        """Returns whether any were dropped."""
        before = self.execution
        own = before.ledger.plan_of(robot)
        self.execution = without_errands(before, [own] if own else [], queued.id)
        return self.execution is not before

    def _clear_the_way(self, queued: Queued, bid: Bid) -> None:
        """Drops the errands of colleagues that the task would wait for, if it then ends sooner."""
        execution = self.execution
        waiting = self._allocator.bid(execution, bid.task)
        awaited = list(execution.ledger.plans)
        if waiting:
            options = execution.monitor.options(bid.task, execution.prospect.state, waiting.plan)
            awaited = [each.pending for each in execution.prospect.excluded_by(options)]
        cleared = without_errands(execution, awaited, queued.id)
        sooner = self._allocator.bid(cleared, bid.task)
        if sooner and (waiting is None or sooner.end < waiting.end):
            self.execution = cleared

    def _plan(self, queued: Queued, bid: Bid) -> None:
        self._clear_the_way(queued, bid)
        policy = self._rules.policy._replace(upcoming=upcoming_in(self.execution, self._allocator, {queued.id: bid}))
        request = Request(bid.task, queued.goal, policy, self._rules.delay_weight, has_slack=not policy.upcoming)
        proposed = self._propose(request)
        if proposed.pending:
            self._note(queued, None)
            self._enter(proposed, proposed.pending.but(task=queued.id))
        else:
            self._note(queued, obstacle_of({bid.task.robot: proposed.decision.outcome}))
            self._unplannable.add(queued.id)

    def _give_errands(self) -> bool:
        """Asks one idle robot for errands, and returns whether there was one to ask.

        In a large world the others wait for the next report, so that no call holds up the actions that are ready.
        """
        execution = self.execution
        runs = execution.ledger.errand_runs
        idle = [robot for robot in self._rules.robots if runs.get(robot, 0) < DISPATCHING.errand_runs]
        idle = [robot for robot in idle if execution.is_free(robot) and robot not in self._giving_way]
        idle = sorted(idle, key=lambda robot: runs.get(robot, 0))
        is_put_off = self._work > DISPATCHING.idle_work and execution.ledger.plans
        if not idle or not self._rules.runs_errands or is_put_off:
            return False

        robot = idle[0]
        policy = self._idle_policy()
        task = self._chooser.layout.tasks.idle(robot)
        proposed = self._propose(Request(task, None, policy, self._rules.delay_weight))
        count = DISPATCHING.errand_runs
        if proposed.pending and proposed.pending.plan:
            self._enter(proposed, proposed.pending.but(is_unasked=True))
            count = runs.get(robot, 0) + 1
        self.execution = self.execution.but(self.execution.ledger.but(errand_runs=runs | {robot: count}))
        return True

    def _idle_policy(self) -> Policy:
        policy = self._rules.policy.for_idle(self._rules.idle_weight)
        upcoming = [*upcoming_in(self.execution, self._allocator, {}), *blocked_in(self.execution)]
        return policy._replace(upcoming=upcoming, tops_up=policy.planner is not Planner.MYOPIC)

    def _release_actions(self) -> bool:
        """Those that wait for nothing come first, so that no robot overtakes one that is ready.

        Returns whether a plan can then be closed, as when a repair has left nothing of it.
        """
        self.execution = releasing(self.execution)
        for pending in self.execution.ledger.plans:
            ahead = self.execution.prospect.of(pending)
            if ahead and ahead.rest.plan and not ahead.clear:
                self.execution = overtaking(self.execution, ahead, self._chooser.solvers) or self.execution
                self.execution = releasing(self.execution)
        return self._finished_plan() is not None

    def _propose(self, request: Request) -> Proposed:
        budget = self._budget()
        proposed = propose(self._chooser, self.execution, request, budget)
        subject = f"{request.task.robot}, {request.goal or 'idle'}"
        budget.note(f"{request.policy.planner} decision", f"{subject}: {proposed.decision.outcome}")
        self._work += budget.work
        return proposed

    def _enter(self, proposed: Proposed, pending: Pending) -> None:
        pending = pending.but(is_dispatched=True)
        self.execution = entered(self.execution, pending)
        self.events.append(proposed._replace(pending=pending))

    def _note(self, queued: Queued, obstacle: Obstacle | None) -> None:
        self.execution = self.execution.but(self.execution.ledger.with_obstacle(queued.id, obstacle))

    def _budget(self) -> Budget:
        return Budget(self._time_limit, self._trace)
