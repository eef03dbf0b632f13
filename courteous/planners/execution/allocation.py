"""Task allocation at a live site: a task goes to the robot that would end it first."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from courteous.domains.grounding.states import Plan, State
from courteous.domains.scenarios.jobs import Job
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.budget import Budget
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Obstacle
from courteous.planners.execution.traffic import ends_at
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.settings import Planner
from courteous.system.errors import InputError
from courteous.system.memo import Memo

_CHEAPEST = Policy(Planner.MYOPIC, ())


class Bid(NamedTuple):
    """One robot's offer for a task, by a quick plan."""

    task: Task
    plan: Plan
    end: int  # in ticks from now


class Allocator:
    def __init__(self, chooser: Chooser) -> None:
        self._chooser = chooser
        # Reports do not change the state that the plans under way will leave, so the same questions keep coming.
        self._outcomes: Memo[list[Outcome]] = Memo(self._plan_quickly, 256)

    def bid(self, execution: Execution, task: Task) -> Bid | None:
        state = execution.prospect.state
        outcome = self._known(state, task)[-1]
        if not outcome.solved:
            return None
        return Bid(task, outcome.plan, ends_at(execution, execution.monitor.options(task, state, outcome.plan)))

    def best_bid(self, execution: Execution, job: Job, booked: Mapping[str, int]) -> Bid | None:
        """`booked` has the ticks of work that robots have been promised beyond their plans."""
        bids = filter(None, (self.bid(execution, task) for task in job.values()))
        return min(bids, key=lambda bid: bid.end + booked.get(bid.task.robot, 0), default=None)

    def best_task(self, execution: Execution, job: Job, budget: Budget) -> Task | Obstacle:
        """That of the robot which would end the job first. With one robot, nothing is searched."""
        if len(job) == 1:
            return next(iter(job.values()))
        bid = self.best_bid(execution, job, {})
        if bid:
            return bid.task
        # A full search that succeeds leaves a bid behind.
        return self.obstacle(execution, job, budget) or self.best_task(execution, job, budget)

    def obstacle(self, execution: Execution, job: Job, budget: Budget) -> Obstacle | None:
        """For a task with no bid, by a full search for each robot. If one finds a plan, that is its bid from now on."""
        state = execution.prospect.state
        failures = {}
        for number, task in enumerate(job.values()):
            own = budget.part(1 / (len(job) - number))
            outcome = self._chooser.choose(state, self._excused(state, task), _CHEAPEST, own).outcome
            budget.spend(own.work)
            if outcome.solved:
                self._known(state, task).append(outcome)
                return None
            failures[task.robot] = outcome
        return obstacle_of(failures)

    def _known(self, state: State, task: Task) -> list[Outcome]:
        return self._outcomes(state, task.robot, task.formula, task=task)

    def _plan_quickly(self, state: State, robot: str, _formula: object, task: Task) -> list[Outcome]:
        start = self._chooser.layout.dynamics.begin(robot, state)
        return [self._chooser.solvers[robot].first_plan(start, self._excused(state, task).goal)]

    def _excused(self, state: State, task: Task) -> Task:
        return self._chooser.layout.duties.excusing(task, state, [task.robot])


def job_for(execution: Execution, goal: str, robot: str | None, team: Collection[str]) -> Job:
    """A task that names no robot is for those of the team that may take it."""
    job = execution.monitor.job(goal, robot)
    own = {name: task for name, task in job.items() if robot or name in team}
    if not own:
        raise InputError(f"the scenario lists this task for {', '.join(job)}, and for no robot of the team")
    return own


def obstacle_of(failures: Mapping[str, Outcome]) -> Obstacle:
    """From each robot's outcome. It is a proof only if all of them are."""
    statuses = (outcome.status for outcome in failures.values())
    status = next((each for each in statuses if each is not Status.UNSOLVABLE), Status.UNSOLVABLE)
    robots_by_reason: dict[str, list[str]] = {}
    for robot, outcome in failures.items():
        robots_by_reason.setdefault(outcome.why, []).append(robot)
    reasons = [f"for {', '.join(robots)}, {reason}" for reason, robots in robots_by_reason.items()]
    return Obstacle(status=status, reason="; ".join(reasons))
