"""What is to be scheduled: jobs, each with its release time, its deadline and its priority."""

from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from courteous.domains.grounding.states import State
from courteous.domains.scenarios.jobs import Job
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.logs import LoggedTask
from courteous.domains.scenarios.tasks import Task
from courteous.planners.scheduling.options import Due, ticks


class Terms(NamedTuple):
    release: int = 0  # no action of the job starts sooner
    due: Due | None = None


class Workload(NamedTuple):
    jobs: Sequence[Job]
    terms: Sequence[Terms]  # by job
    is_ordered: bool  # whether each robot is to reach its own goals in the order given
    holds_robots: bool = True  # whether a robot does one thing at a time, even where the domain would let it do two
    absent: frozenset[str] = frozenset()  # robots that must be given no errands

    @classmethod
    def of(cls, jobs: Sequence[Job], terms: Sequence[Terms] = ()) -> "Workload":
        """Where there are release times or deadlines, those say what comes first."""
        return cls(jobs, terms or [Terms()] * len(jobs), is_ordered=all(each == Terms() for each in terms))

    @property
    def robots(self) -> set[str]:
        return {robot for job in self.jobs for robot in job}

    def excusing(self, layout: Layout, state: State) -> "Workload":
        """No job waits for a colleague that fails `every_goal` at the start, as by holding something."""
        jobs = [
            {robot: layout.duties.excusing(task, state, [robot]) for robot, task in job.items()} for job in self.jobs
        ]
        return self._replace(jobs=jobs)

    def task(self, job: int) -> Task:
        """That of the first robot that may take it."""
        return next(iter(self.jobs[job].values()))

    def name(self, job: int) -> str:
        """As the user wrote it."""
        task = self.task(job)
        return f"{task.robot}={task.goal_text}" if len(self.jobs[job]) == 1 else task.goal_text

    def short_goal(self, job: int, width: int = 70) -> str:
        return shorten(self.task(job).goal_text, width, placeholder=" ...")

    def is_in_line(self, job: int) -> bool:
        """Whether it has a fixed place among its robot's jobs."""
        return self.is_ordered and len(self.jobs[job]) == 1

    def next_jobs(self, left: Sequence[int]) -> list[int]:
        """Of those that are left, in the order given: the ones that are behind no other in a robot's line."""
        lines: set[str] = set()
        found = []
        for job in left:
            if self.is_in_line(job):
                if self.task(job).robot in lines:
                    continue
                lines.add(self.task(job).robot)
            found.append(job)
        return found


def logged_terms(rows: Sequence[LoggedTask], origin: float) -> list[Terms]:
    """The schedule starts at the time `origin`. Priority 0 has the weight 1, unless some priority is lower still."""
    lowest = min([0, *(row.priority for row in rows)])
    terms = []
    for row in rows:
        release = 0 if row.time is None else max(0, ticks(row.time - origin))
        due = None if row.deadline is None else Due(ticks(row.deadline - origin), weight=1 + row.priority - lowest)
        terms.append(Terms(release, due))
    return terms
