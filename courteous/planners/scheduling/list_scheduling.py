"""List scheduling: builds an agenda one job at a time, and takes no choice back.

A priority rule sorts the pairs of a job and a robot. The first few are planned, and the one that ends first is entered.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from courteous.domains.grounding.states import Condition
from courteous.domains.scenarios.capabilities import Capabilities
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agenda_builder import AgendaBuilder
from courteous.planners.scheduling.agendas import Agenda, Assignment, Batch, Rank
from courteous.planners.scheduling.config import ALLOCATION
from courteous.planners.scheduling.options import ticks
from courteous.planners.scheduling.workload import Terms

Rule = Callable[[int, Terms], tuple[float, ...]]
"""From when a robot could start a job, and the job's terms. Less comes first."""


def soonest_start(start: int, terms: Terms) -> tuple[float, ...]:
    """No robot waits while there is a job for it. It takes the one with the least time left for its weight."""
    if terms.due is None:
        return start, math.inf
    return start, max(0, terms.due.deadline - start) / terms.due.weight


def earliest_deadline(start: int, terms: Terms) -> tuple[float, ...]:
    """A robot may wait for an urgent job to be released."""
    if terms.due is None:
        return math.inf, start
    return terms.due.deadline, start


def highest_priority(start: int, terms: Terms) -> tuple[float, ...]:
    """For when not all deadlines can be met."""
    if terms.due is None:
        return start, 0, 0
    return start, -terms.due.weight, terms.due.deadline


class ListScheduler:
    def __init__(self, builder: AgendaBuilder) -> None:
        self._builder = builder
        self._workload = workload = builder.workload
        layout = builder.layout
        actions = {robot: layout.fleet.actions_of([robot]) for robot in workload.robots}
        start = builder.opened(workload.robots).start
        capabilities = Capabilities(layout.grounding, actions, Condition(start, ~start))
        self.able = [
            capabilities.able(goal, list(job)) for goal, job in zip(builder.planner.goals, workload.jobs, strict=True)
        ]
        """For each job, the robots whose own actions have the effects that it needs."""
        self._comes_last = [
            builder.is_about_robots(job) and not (terms.due or workload.is_in_line(job))
            for job, terms in enumerate(workload.terms)
        ]

    def growing(self, rule: Rule, is_eager: bool, batch_size: int, budget: Budget) -> Iterator[Agenda]:
        """Agendas with more and more jobs. Unless it `is_eager`, it takes the first pair that has a plan.

        A job for which no plan is found is set aside, and tried again once the others are done. A robot that has
        failed at a job, and can reach no refill, is asked last from then on.
        """
        agenda = self._builder.opened(self._workload.robots)
        left = list(range(len(self._workload.jobs)))
        set_aside: set[int] = set()
        stranded: set[str] = set()
        size_at_last_try = 0
        while left:
            jobs = [job for job in self._workload.next_jobs(left) if job not in set_aside]
            if not jobs:
                if len(agenda.assignments) == size_at_last_try:
                    left = [job for job in left if job not in set_aside]
                size_at_last_try = len(agenda.assignments)
                set_aside.clear()
                continue
            pairs = self._sorted(agenda, [job for job in jobs if not self._comes_last[job]] or jobs, rule)
            pairs.sort(key=lambda pair: pair.robot in stranded)
            if is_eager:
                extended = self._best(agenda, pairs, rule, budget)
            else:
                extended = self._first(agenda, pairs[:1], budget)
            if extended is None and self._is_stranded(agenda, pairs[0].robot):
                stranded.add(pairs[0].robot)
            extended = extended or self.by_any_means(agenda, pairs[0].job, budget)
            if extended is None:
                set_aside.add(pairs[0].job)
                continue
            agenda = self._batched(agenda, extended, pairs, batch_size, budget)
            left = [job for job in left if job not in agenda.jobs]
            yield agenda

    def by_any_means(self, agenda: Agenda, job: int, budget: Budget) -> Agenda | None:
        """With this job, by any robot. It tries harder and harder, and at last gives up the earlier goals."""
        builder = self._builder
        robots = sorted(
            self._workload.jobs[job], key=lambda robot: (robot not in self.able[job], agenda.timetable.free_at(robot))
        )
        for extend, effort in (
            (builder.extended, Effort.LABEL),
            (builder.extended_at_any_loss, Effort.LABEL),
            (builder.extended_at_any_loss, Effort.IMPROVE),
        ):
            for robot in robots:
                if extended := extend(agenda, Assignment(job, robot), effort, budget.part(0.5)):
                    return extended
        return None

    def _sorted(self, agenda: Agenda, jobs: Sequence[int], rule: Rule) -> list[Assignment]:
        """Where the rule ties, a job that few robots can do comes first."""
        starts = self._starts(agenda)

        def priority(pair: Assignment) -> tuple[float, ...]:
            return *rule(starts(pair), self._workload.terms[pair.job]), len(self.able[pair.job])

        return sorted((Assignment(job, robot) for job in jobs for robot in self.able[job]), key=priority)

    def _starts(self, agenda: Agenda) -> Callable[[Assignment], int]:
        free = {robot: agenda.timetable.free_at(robot) for robot in self._workload.robots}
        return lambda pair: max(free[pair.robot], self._workload.terms[pair.job].release)

    def _first(self, agenda: Agenda, pairs: Sequence[Assignment], budget: Budget) -> Agenda | None:
        return next(self._extensions(agenda, pairs, Effort.RANK, budget), None)

    def _best(self, agenda: Agenda, pairs: Sequence[Assignment], rule: Rule, budget: Budget) -> Agenda | None:
        """One whose goal holds already. Else the first to end of the leading pairs, by the best robot for that job."""
        met = [pair for pair in self._tied(agenda, pairs, rule) if self._is_met(agenda, pair.job)]
        if found := self._first(agenda, met[:1], budget):
            return found
        if self._workload.is_in_line(pairs[0].job):
            rivals = [pair for pair in pairs if self._workload.is_in_line(pair.job)]
        else:
            nearest = self._nearest(agenda, self._tied(agenda, pairs, rule), budget)
            spares = [pair for pair in pairs if pair.job == nearest.job and self._is_spare(pair, nearest, pairs)]
            rivals = [nearest, *spares]
        extensions = self._extensions(agenda, rivals, ALLOCATION.list_effort(len(self._workload.jobs)), budget)
        return min(islice(extensions, ALLOCATION.compared_robots), key=_end_of_latest, default=None)

    def _batched(
        self, agenda: Agenda, extended: Agenda, pairs: Sequence[Assignment], size: int, budget: Budget
    ) -> Agenda:
        """The latest job takes its robot's nearest ones along, for as long as that pays and makes no job late."""
        builder = self._builder
        batch: Batch = extended.assignments[-1:]
        first = batch[0]
        starts = self._starts(agenda)
        effort = ALLOCATION.list_effort(len(self._workload.jobs))
        alike = [pair for pair in pairs if pair.robot == first.robot and starts(pair) <= starts(first)]
        alike = [pair for pair in alike if len(self.able[pair.job]) == len(self.able[first.job])]
        while len(batch) < size and (others := [pair for pair in alike if pair.job not in extended.jobs]):
            nearest = self._nearest(extended, others, budget)
            apart = builder.extended(extended, nearest, effort, budget)
            batch += (nearest._replace(is_batched=True),)
            together = apart and builder.with_batch(agenda, batch, effort, budget)
            if not apart or not together or not _pays(extended.rank, together.rank, apart.rank):
                break
            extended = together
        return extended

    def _tied(self, agenda: Agenda, pairs: Sequence[Assignment], rule: Rule) -> list[Assignment]:
        """The pairs of the first one's robot that have as good a claim."""
        starts = self._starts(agenda)

        def claim(pair: Assignment) -> object:
            return pair.robot, rule(starts(pair), self._workload.terms[pair.job]), len(self.able[pair.job])

        first = claim(pairs[0])
        return [pair for pair in pairs if claim(pair) == first]

    def _nearest(self, agenda: Agenda, pairs: Sequence[Assignment], budget: Budget) -> Assignment:
        """The one with the shortest quick plan."""
        planner = self._builder.planner

        def duration(pair: Assignment) -> float:
            plan = planner.keeping(agenda.state, pair, planner.goal(pair), agenda.kept, Effort.RANK, budget)
            return math.inf if plan is None else ticks(sum(map(self._builder.layout.duration, plan)))

        return min(pairs[: ALLOCATION.compared_jobs], key=duration) if len(pairs) > 1 else pairs[0]

    def _is_spare(self, pair: Assignment, chosen: Assignment, pairs: Sequence[Assignment]) -> bool:
        """Whether its robot is another one, and is needed for no job that fewer robots can do."""
        able = len(self.able[chosen.job])
        is_needed = any(other.robot == pair.robot and len(self.able[other.job]) < able for other in pairs)
        return pair.robot != chosen.robot and not is_needed

    def _is_stranded(self, agenda: Agenda, robot: str) -> bool:
        return self._builder.planner.recharging.is_stranded(robot, agenda.state, agenda.timetable.free_at(robot))

    def _is_met(self, agenda: Agenda, job: int) -> bool:
        return self._builder.layout.grounding.meets(self._builder.planner.goals[job], agenda.state)

    def _extensions(
        self, agenda: Agenda, pairs: Sequence[Assignment], effort: Effort, budget: Budget
    ) -> Iterator[Agenda]:
        return filter(None, (self._builder.extended(agenda, pair, effort, budget) for pair in pairs))


def _pays(before: Rank, together: Rank, apart: Rank) -> bool:
    """Whether one more job is better planned together with a batch than apart from it."""
    if (together.losses, together.lateness) > (before.losses, before.lateness):
        return False
    return together.cost - before.cost < ALLOCATION.batch_cost * (apart.cost - before.cost)


def _end_of_latest(agenda: Agenda) -> tuple[int, int, int, float]:
    rank = agenda.rank
    return rank.losses, rank.lateness, agenda.timetable.free_at(agenda.assignments[-1].robot), rank.cost
