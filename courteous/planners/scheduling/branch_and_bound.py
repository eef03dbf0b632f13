"""Branch and bound over the agendas of a few jobs.

A branch is a job, a robot for it, a case of its goal, and its plan with or without a detour to a refill. A job may also
join the batch before it. The search gets far more work while jobs are left out, undone or late than for the makespan.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from operator import attrgetter

from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agenda_builder import AgendaBuilder
from courteous.planners.scheduling.agendas import Agenda, Assignment, Rank, batches
from courteous.planners.scheduling.config import ALLOCATION


class BranchAndBound:
    def __init__(self, builder: AgendaBuilder, robots: Sequence[Iterable[str]], budget: Budget) -> None:
        """`robots` has those that are tried for each job."""
        self._builder = builder
        self._robots = robots
        self._workload = builder.workload
        self._budget = budget
        self._jobs = range(len(builder.workload.jobs))

    def improved(self, best: Agenda) -> Iterator[Agenda]:
        """Better and better ones, depth first."""
        builder = self._builder
        least_losses = builder.goal_mutexes.least_losses(self._jobs) if best.rank[:2] > (0, 0) else 0

        def is_hopeless(agenda: Agenda) -> bool:
            bound = Rank(0, least_losses, self._least_lateness(agenda), 0, agenda.rank.makespan)
            return bound[:5] >= best.rank[:5]

        first_entry = builder.entries
        first_work = self._budget.work
        stack = [builder.opened(self._workload.robots)]
        seen = set()
        while stack:
            self._budget.check()
            factor = ALLOCATION.urgent_branching if best.rank[:3] > (0, least_losses, 0) else 1
            if builder.entries - first_entry > factor * ALLOCATION.branch_entries:
                return
            if self._budget.work - first_work > factor * ALLOCATION.branch_work:
                return

            agenda = stack.pop()
            if is_hopeless(agenda):
                continue
            timing = frozenset((slot.start, slot.option.task, slot.option.plan) for slot in agenda.timetable.slots)
            if timing in seen:
                continue  # other robots' jobs, which do not bear on each other, came in another order
            seen.add(timing)

            if not agenda.rank.left_out:
                agenda = builder.mended(agenda, Effort.LABEL, self._budget)
            if agenda.rank < best.rank:
                best = agenda
                yield best
            stack += sorted(self._branches(agenda, is_hopeless), key=attrgetter("rank"), reverse=True)

    def _least_lateness(self, agenda: Agenda) -> int:
        """No job is done before a robot for it is free."""
        lateness = agenda.rank.lateness
        for job in set(self._jobs) - agenda.jobs:
            if due := self._workload.terms[job].due:
                free = min(map(agenda.timetable.free_at, self._workload.jobs[job]))
                lateness += due.weight * max(0, free - due.deadline)
        return lateness

    def _branches(self, agenda: Agenda, is_hopeless: Callable[[Agenda], bool]) -> Iterator[Agenda]:
        left = [job for job in self._jobs if job not in agenda.jobs]
        for job in self._workload.next_jobs(left):
            for robot in self._robots[job]:
                yield from self._ways_to_do(agenda, Assignment(job, robot), is_hopeless)
            if batched := self._in_the_last_batch(agenda, job):
                yield batched

    def _in_the_last_batch(self, agenda: Agenda, job: int) -> Agenda | None:
        if not agenda.assignments or agenda.assignments[-1].robot not in self._workload.jobs[job]:
            return None
        batch = tuple(assignment._replace(plan=None) for assignment in batches(agenda.assignments)[-1])
        before = agenda.after(len(agenda.assignments) - len(batch))
        added = Assignment(job, batch[0].robot, is_batched=True)
        return self._builder.with_batch(before, (*batch, added), Effort.LABEL, self._budget)

    def _ways_to_do(self, agenda: Agenda, pair: Assignment, is_hopeless: Callable[[Agenda], bool]) -> Iterator[Agenda]:
        planner = self._builder.planner
        entered = cache(lambda plan: self._builder.entered(agenda, pair._replace(plan=plan), plan))
        plans = []
        for case in planner.nearest_cases(pair, agenda.state):
            assignment = pair._replace(case=case)
            goal = planner.goal(assignment)
            plan = planner.keeping(agenda.state, assignment, goal, agenda.kept, Effort.LABEL, self._budget)
            if plan is None:
                plan = planner.keeping(agenda.state, assignment, goal, {}, Effort.LABEL, self._budget)
            if plan is None:
                continue
            direct = entered(plan)
            if direct and not self._builder.layout.problem.events and is_hopeless(direct):
                continue  # with a detour, it would end later still
            plans.append(planner.in_time(agenda, assignment, plan, Effort.LABEL, self._budget))
            plans += planner.detours(agenda, assignment, pair.robot, plan, len(plan), Effort.LABEL, self._budget)
        return filter(None, (entered(plan) for plan in dict.fromkeys(plans) if plan is not None))
