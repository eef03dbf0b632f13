"""Which tasks of the queue will be planned next, and by whom. A decision counts them as known.

That is not the queue's order. Robots work side by side, and each takes its next task when it is free.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from courteous.domains.scenarios.jobs import Job
from courteous.planners.execution.allocation import Allocator, Bid
from courteous.planners.execution.config import DISPATCHING
from courteous.planners.execution.execution import Execution
from courteous.system.errors import InputError


def upcoming_in(execution: Execution, allocator: Allocator, taken: Mapping[int, Bid]) -> list[Job]:
    """By list scheduling with quick plans. `taken` has the task that is being planned, by its id."""
    timetable = execution.timetable
    free_at = {robot: timetable.free_at(robot) for robot in execution.monitor.layout.robots}
    free_at |= {bid.task.robot: bid.end for bid in taken.values()}
    jobs = [job for task, job in _waiting(execution, is_blocked=False) if task not in taken]

    is_order_sure = len({robot for job in jobs for robot in job}) == 1
    most = DISPATCHING.known_tasks if is_order_sure else DISPATCHING.known_tasks_of_several
    upcoming: list[Job] = []
    while jobs and len(upcoming) < most:
        job = jobs.pop(min(range(len(jobs)), key=lambda place: min(map(free_at.__getitem__, jobs[place]))))
        booked = {robot: free_at[robot] - timetable.free_at(robot) for robot in job}
        bid = allocator.best_bid(execution, job, booked)
        if bid:
            free_at[bid.task.robot] = bid.end + booked[bid.task.robot]
        upcoming.append({bid.task.robot: bid.task} if bid else job)
    return upcoming


def blocked_in(execution: Execution) -> list[Job]:
    """The first. An idle robot's errands may open the way for it."""
    return [job for _, job in _waiting(execution, is_blocked=True)][: DISPATCHING.known_tasks_of_several]


def _waiting(execution: Execution, is_blocked: bool) -> Iterator[tuple[int, Job]]:
    for queued in execution.ledger.waiting:
        if (queued.obstacle is not None) == is_blocked:
            with suppress(InputError):  # it names what is gone
                yield queued.id, execution.monitor.job(queued.goal, queued.robot)
