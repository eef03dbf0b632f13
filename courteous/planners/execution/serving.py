"""The dispatcher's step for the queue: it plans the waiting tasks, in their order, for robots that are free."""

from collections import Counter
from collections.abc import Iterable

from courteous.domains.scenarios.jobs import Job
from courteous.planners.execution.allocation import Bid, job_for, obstacle_of
from courteous.planners.execution.config import DISPATCHING
from courteous.planners.execution.dropping import is_droppable, without_errands
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Obstacle, Queued
from courteous.planners.execution.proposing import Request
from courteous.planners.execution.turn import Refused, Turn
from courteous.planners.execution.upcoming import upcoming_in
from courteous.planners.outcomes import Status
from courteous.planners.settings import Planner
from courteous.system.errors import InputError


class QueueServer:
    """For one dispatch."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._unplannable: set[int] = set()  # the tasks that it has given up on
        self.giving_way: set[str] = set()
        """The robots that wait for a helper, and take no other work meanwhile."""

    @property
    def _execution(self) -> Execution:
        return self._turn.execution

    def serve_next(self) -> bool:
        """Goes through the waiting tasks until one leads to a change of plans, and returns whether one did.

        A task waits for a busy robot that would end it sooner than any free one. But no robot takes a later task in
        place of one that it could do.
        """
        booked: Counter[str] = Counter()
        passed_over: list[tuple[Queued, Job]] = []
        self.giving_way = set()
        for queued in self._execution.ledger.waiting:
            job = self._job(queued)
            job = job and {robot: task for robot, task in job.items() if robot not in self.giving_way}
            if not job or not any(self._is_available(robot, queued) for robot in job):
                continue
            bid = self._best_bid(queued, job, booked)
            if bid is None:
                continue
            robot = bid.task.robot
            if self._drop_errands_of(robot, queued):
                return True
            if self._execution.is_free(robot):
                first, first_bid = self._first_for(robot, passed_over) or (queued, bid)
                if self._plan_or_give_way(first, first_bid):
                    return True
                self.giving_way.add(robot)
            passed_over.append((queued, job))
            booked[robot] += max(0, bid.end - self._execution.timetable.free_at(robot))
        return False

    def _job(self, queued: Queued) -> Job | None:
        if queued.id in self._unplannable:
            return None
        try:
            job = job_for(self._execution, queued.goal, queued.robot, self._turn.rules.robots)
        except InputError as error:
            reason = f"the site has changed since it was submitted: {str(error).splitlines()[0]}"
            self._block(queued, Obstacle(status=Status.UNSOLVABLE, reason=reason))
            return None
        return {robot: task for robot, task in job.items() if robot not in queued.failed_by}

    def _first_for(self, robot: str, tasks: Iterable[tuple[Queued, Job]]) -> tuple[Queued, Bid] | None:
        for queued, job in tasks:
            bid = self._turn.allocator.bid(self._execution, job[robot]) if robot in job else None
            if bid:
                return queued, bid
        return None

    def _is_available(self, robot: str, queued: Queued) -> bool:
        own = self._execution.ledger.plan_of(robot)
        return is_droppable(own, queued.id) if own else self._execution.is_free(robot)

    def _best_bid(self, queued: Queued, job: Job, booked: Counter[str]) -> Bid | None:
        """As if the bidders dropped their errands. A task that is known to be blocked gets no full search again."""
        own_plans = (each for each in self._execution.ledger.plans if each.robot in job)
        for execution in (without_errands(self._execution, own_plans, queued.id), self._execution):
            bid = self._turn.allocator.best_bid(execution, job, booked)
            if bid:
                return bid
        if queued.obstacle is None:
            budget = self._turn.budget()
            obstacle = self._turn.allocator.obstacle(self._execution, job, budget)
            self._turn.work += budget.work
            if obstacle:
                self._block(queued, obstacle)
        return self._turn.allocator.best_bid(self._execution, job, booked)

    def _plan_or_give_way(self, queued: Queued, bid: Bid) -> bool:
        """Returns whether a plan was made, for this task or for another.

        A courteous robot that would call on a colleague first lets that one do its own next task, of which the errands
        may remove the need for help.
        """
        is_courteous = self._turn.rules.policy.planner is Planner.COURTEOUS and self._turn.rules.delay_weight
        others = self._helpers_tasks(queued, bid) if is_courteous and queued.passes < DISPATCHING.passes else []
        if not others:
            self._plan(queued, bid)
            return True
        for other, other_bid in others:
            if self._execution.is_free(other_bid.task.robot):
                self._turn.update(self._execution.ledger.with_task(queued.but(passes=queued.passes + 1)))
                self._plan(other, other_bid)
                return True
        return False

    def _helpers_tasks(self, queued: Queued, bid: Bid) -> list[tuple[Queued, Bid]]:
        """The next task of each colleague that the bid calls on, if that is no less urgent."""
        found = []
        crew = self._execution.monitor.progress.robots(bid.task.robot, map(str, bid.plan))
        for helper in sorted(crew - {bid.task.robot}):
            own = next((each for each in self._execution.ledger.waiting if each.robot == helper), None)
            job = self._job(own) if own and own.urgency <= queued.urgency else None
            helpers_bid = job and self._turn.allocator.best_bid(self._execution, job, {})
            if own and helpers_bid:
                found.append((own, helpers_bid))
        return found

    def _drop_errands_of(self, robot: str, queued: Queued) -> bool:
        """Returns whether any were dropped."""
        before = self._execution
        own = before.ledger.plan_of(robot)
        self._turn.execution = without_errands(before, [own] if own else [], queued.id)
        return self._execution is not before

    def _clear_the_way(self, queued: Queued, bid: Bid) -> None:
        """Drops the errands of colleagues that the task would wait for, if it then ends sooner."""
        execution = self._execution
        waiting = self._turn.allocator.bid(execution, bid.task)
        awaited = list(execution.ledger.plans)
        if waiting:
            options = execution.monitor.options(bid.task, execution.prospect.state, waiting.plan)
            awaited = [each.pending for each in execution.prospect.excluded_by(options)]
        cleared = without_errands(execution, awaited, queued.id)
        sooner = self._turn.allocator.bid(cleared, bid.task)
        if sooner and (waiting is None or sooner.end < waiting.end):
            self._turn.execution = cleared

    def _plan(self, queued: Queued, bid: Bid) -> None:
        self._clear_the_way(queued, bid)
        rules = self._turn.rules
        upcoming = upcoming_in(self._execution, self._turn.allocator, {queued.id: bid})
        policy = rules.policy._replace(upcoming=upcoming)
        request = Request(bid.task, queued.goal, policy, rules.delay_weight, has_slack=not upcoming)
        proposed = self._turn.propose(request)
        if proposed.pending:
            self._turn.update(self._execution.ledger.with_obstacle(queued.id, None))
            self._turn.enter(proposed, proposed.pending.but(task=queued.id))
        else:
            self._block(queued, obstacle_of({bid.task.robot: proposed.decision.outcome}))

    def _block(self, queued: Queued, obstacle: Obstacle) -> None:
        """Idle robots look for errands again, since one may open the way."""
        ledger = self._execution.ledger
        if not self._turn.rules.keeps_blocked_tasks:
            self._turn.update(ledger.without_task(queued.id))
            self._turn.events.append(Refused(queued.id, obstacle))
        elif obstacle != queued.obstacle:
            self._turn.update(ledger.with_obstacle(queued.id, obstacle).but(errand_runs={}))
        self._unplannable.add(queued.id)
