"""Agendas: jobs that are planned one after another, each from the state that the earlier ones will leave.

Every robot with a task gets its `given` at the start, and nothing is reset in between, so all of an agenda is one
ordinary plan of the user's domain.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from courteous.domains.grounding.states import Plan, State
from courteous.domains.grounding.ways import Way
from courteous.planners.scheduling.timetable import Timetable


class Assignment(NamedTuple):
    """Who does a job, and how."""

    job: int
    robot: str
    helpers: frozenset[str] = frozenset()  # who else may act. All may, where these cannot manage
    case: int | None = None  # of its goal, if it is to be met in just that way
    plan: Plan | None = None  # to be used for as long as it serves
    may_strand: bool = False  # whether it may leave its robot too far from a charger
    is_batched: bool = False  # whether it is planned together with the one before it, if that has the same robot


Batch = tuple[Assignment, ...]
"""Jobs of one robot with one plan for them all, in which it may carry several things at once."""


def batches(assignments: Iterable[Assignment]) -> list[Batch]:
    """A job that is planned by itself is a batch of one."""
    found: list[Batch] = []
    for assignment in assignments:
        if assignment.is_batched and found and found[-1][0].robot == assignment.robot:
            found[-1] += (assignment,)
        else:
            found.append((assignment._replace(is_batched=False),))
    return found


class Rank(NamedTuple):
    """Less is better, and each figure matters more than all those after it."""

    left_out: int
    losses: int = 0  # the goals that are undone, of which equal ones count once
    lateness: int = 0  # weighted by priority
    stranded: int = 0  # robots, if future tasks count
    makespan: int = 0
    cost: float = 0.0


@dataclass(frozen=True, eq=False)
class Agenda:
    start: State
    state: State
    rank: Rank
    assignments: tuple[Assignment, ...] = ()
    plan: Plan = ()  # what it adds to `earlier`
    earlier: "Agenda | None" = None
    timetable: Timetable = field(default_factory=Timetable)  # of the options as they were cut
    kept: Mapping[int, Way] = field(default_factory=dict)  # the jobs whose goals hold, each with how
    stranded: frozenset[str] = frozenset()
    latest_job: int | None = None  # that `plan` is for,
    latest_robot: str = ""  # and whose it is

    @property
    def jobs(self) -> frozenset[int]:
        return frozenset(assignment.job for assignment in self.assignments)

    @property
    def undone(self) -> list[int]:
        return sorted(self.jobs.difference(self.kept))

    @property
    def history(self) -> Iterator["Agenda"]:
        """This one, and each before it."""
        agenda: Agenda | None = self
        while agenda:
            yield agenda
            agenda = agenda.earlier

    @property
    def robots(self) -> dict[int, str]:
        """By job, the one that last reached its goal."""
        entries = reversed(list(self.history))
        return {agenda.latest_job: agenda.latest_robot for agenda in entries if agenda.latest_job is not None}

    @property
    def plans(self) -> dict[int, Plan]:
        """The one with which each job was first done."""
        return {agenda.assignments[-1].job: agenda.plan for agenda in self.history if agenda.assignments}

    @property
    def plans_by_batch(self) -> dict[Batch, list[Plan]]:
        plans = self.plans
        return {batch: [plans[assignment.job] for assignment in batch] for batch in batches(self.assignments)}

    def after(self, assignments: int) -> "Agenda":
        """As it was once so many of its jobs were planned, and no more."""
        agenda = self
        while agenda.earlier and len(agenda.earlier.assignments) >= assignments:
            agenda = agenda.earlier
        return agenda
