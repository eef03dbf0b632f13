"""Schedules tasks that are given at the same time.

It allocates the tasks, plans them, adds errands, and orders the plans' options. Every schedule is replayed before it is
returned. In order of weight, it seeks to leave out no task, to undo no goal, to be on time, and to end early.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from courteous.domains.grounding.states import Plan, State
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Status, UnsolvedError
from courteous.planners.scheduling.agenda_builder import AgendaBuilder
from courteous.planners.scheduling.agendas import Agenda
from courteous.planners.scheduling.branch_and_bound import BranchAndBound
from courteous.planners.scheduling.completion import Completion
from courteous.planners.scheduling.config import ALLOCATION, ORDERING
from courteous.planners.scheduling.errands import ScheduleErrands, errands_in
from courteous.planners.scheduling.list_scheduling import (
    ListScheduler,
    Rule,
    earliest_deadline,
    highest_priority,
    soonest_start,
)
from courteous.planners.scheduling.local_search import LocalSearch
from courteous.planners.scheduling.options import TICKS, Option
from courteous.planners.scheduling.ordering import Ordered, busiest, ordered
from courteous.planners.scheduling.team_schedule import TeamSchedule
from courteous.planners.scheduling.timetable import Timetable, merit, misses_a_window
from courteous.planners.scheduling.workload import Workload
from courteous.planners.settings import SolverSettings
from courteous.planners.termination import Termination

_RANK = attrgetter("rank")


class Scheduler:
    """For one workload."""

    def __init__(
        self,
        chooser: Chooser,
        workload: Workload,
        state: State,
        policy: Policy,
        settings: SolverSettings = SolverSettings(),
    ) -> None:
        self._chooser = chooser
        self._workload = workload = workload.excusing(chooser.layout, state)
        self._policy = policy
        self._has_future = any(chooser.counted(robot, policy) for robot in chooser.layout.robots)
        self._builder = AgendaBuilder(chooser.solvers, workload, state, settings, self._has_future)
        self._list_scheduler = ListScheduler(self._builder)
        self._completion = Completion(self._builder, settings)
        self._found = [self._builder.opened(workload.robots)]
        """The agendas so far. A stage that runs out of time leaves here what it had."""

    def schedule(self, termination: Termination, budget: Budget, spent: float = 0.0) -> TeamSchedule:
        """A first schedule may take all of the budget. Better ones do without the seconds that were `spent` before."""
        with budget.share("list scheduling", 1):
            self._list_schedule(soonest_start, budget, is_eager=False)
        _note(budget, "list scheduling", self._best)
        if self._best.rank.left_out:
            self._complete(budget)
        budget.deadline -= spent

        with budget.share("task allocation", 0.75):
            self._allocate(budget)
        _note(budget, "task allocation", self._best)
        with budget.share("keeping goals", 0.8):
            self._found.extend(self._completion.keeping_more(self._best, budget))

        planned, agenda = self._shortest(sorted(self._found, key=_RANK), budget.part(0.5))
        _note(budget, "ordering", agenda)
        filled = agenda
        if self._has_future:
            agenda, filled = self._with_errands(planned, agenda, budget)

        result = self._finished(filled, termination, budget)
        if termination is Termination.ALL and filled is not agenda:  # there, all wait for an errand that is fused in
            unfilled = self._finished(agenda, termination, budget)
            result = min(result, unfilled, key=lambda team: merit(team.schedule.slots))
        budget.note("bound", f"{result.bound / TICKS}; the order is {'proven' if result.is_proven else 'unproven'}")
        if misses_a_window(result.schedule.slots):
            reason = f"under the termination '{termination}' they miss a timed literal's window; use 'continue'"
            raise UnsolvedError(Status.GAVE_UP, "these tasks together", reason)
        result.check()
        return result

    @property
    def _best(self) -> Agenda:
        return min(self._found, key=_RANK)

    def _list_schedule(self, rule: Rule, budget: Budget, is_eager: bool = True, batch_size: int = 1) -> None:
        agenda = None
        try:
            for agenda in self._list_scheduler.growing(rule, is_eager, batch_size, budget):  # noqa: B007
                pass
        finally:
            self._keep([agenda])
        if agenda:
            self._settle(agenda, budget)

    def _settle(self, agenda: Agenda, budget: Budget) -> None:
        """It was built before it was known who has a job. Only those robots get their `given`."""
        settled = self._builder.planned(agenda.assignments, Effort.RANK, budget, agenda, agenda.plans_by_batch)
        if settled and settled.start != agenda.start:
            self._found.remove(agenda)
        self._keep([settled or self._builder.mended(agenda, Effort.RANK, budget)])

    def _keep(self, agendas: Iterable[Agenda | None]) -> None:
        self._found.extend(filter(None, agendas))

    def _complete(self, budget: Budget) -> None:
        """Raises if a proof shows that some job must be left out, or if no job at all has a plan."""
        with budget.share("joint compilation", 0.5):
            self._completion.refuse_impossible_jobs(self._best, budget)
            with budget.share("branch and bound", 0.5):
                self._branch_and_bound(budget)
            self._keep([self._completion.with_all_jobs(self._best, budget)])
        _note(budget, "joint compilation", self._best)
        if not self._best.assignments:
            raise self._completion.failure(budget)

    def _allocate(self, budget: Budget) -> None:
        """The last agenda that it finds has the best assignments, planned with more effort."""
        dues = {terms.due for terms in self._workload.terms if terms.due}
        self._list_schedule(soonest_start, budget)
        if not self._workload.is_ordered or any(len(job) > 1 for job in self._workload.jobs):
            self._list_schedule(soonest_start, budget, batch_size=ALLOCATION.batch_size)
        if dues and self._best.rank.lateness:
            self._list_schedule(earliest_deadline, budget)
        if len({due.weight for due in dues}) > 1 and self._best.rank.lateness:
            self._list_schedule(highest_priority, budget)
        _note(budget, "priority rules", self._best)

        with budget.share("local search", 0.85):
            self._local_search(budget)
            best = self._best
            with budget.share("branch and bound", 0.8):
                self._branch_and_bound(budget)
            if self._best is not best:
                self._local_search(budget)
        self._keep([self._builder.planned(self._best.assignments, Effort.IMPROVE, budget)])

    def _local_search(self, budget: Budget) -> None:
        self._keep(LocalSearch(self._builder, self._list_scheduler.able, budget).improved(self._best))

    def _branch_and_bound(self, budget: Budget) -> None:
        if len(self._workload.jobs) > ALLOCATION.few_jobs:
            return
        best = self._best
        robots = self._workload.jobs if best.rank.left_out else self._list_scheduler.able
        self._keep(BranchAndBound(self._builder, robots, budget).improved(best))
        if self._best is not best:
            self._settle(self._best, budget)
            _note(budget, "branch and bound", self._best)

    def _shortest(self, found: Sequence[Agenda], budget: Budget) -> tuple[Agenda, Agenda]:
        """Of the first few with different plans, the best once they are ordered: as planned, and so ordered."""
        planned = found[0]
        best = found[0]
        seen: set[frozenset[Plan]] = set()
        options_left = ORDERING.compared_options
        for agenda in found:
            if options_left <= 0:
                break
            options = agenda.timetable.options
            plans = frozenset(option.plan for option in options)
            bound = agenda.rank._replace(lateness=0, makespan=busiest(options), cost=best.rank.cost)
            if plans in seen or bound >= best.rank:
                continue
            seen.add(plans)
            options_left -= len(options)
            reordered = self._reordered(agenda, budget)
            if reordered.rank < best.rank:
                planned = agenda
                best = reordered
        return planned, best

    def _with_errands(self, planned: Agenda, agenda: Agenda, budget: Budget) -> tuple[Agenda, Agenda]:
        """With those of its jobs, and with those of idle robots too."""
        errands = ScheduleErrands(self._chooser, self._builder, self._policy, planned, budget)
        better = [planned]
        with budget.share("errands", 0.6):
            with budget.share("errands", 0.7):
                better.extend(errands.within_jobs(planned))
            if better[-1] is not planned:
                agenda = errands.best([agenda, self._reordered(better[-1], budget)])
        _note(budget, "errands", agenda)
        filled = [agenda]
        with budget.share("idle robots", 0.7):
            filled.extend(errands.of_idle_robots(agenda))
        _note(budget, "idle robots", filled[-1])
        return agenda, filled[-1]

    def _reordered(self, agenda: Agenda, budget: Budget) -> Agenda:
        order = self._ordered(agenda, agenda.timetable.options, Termination.CONTINUE, budget)
        return min(agenda, self._builder.reordered(agenda, order.schedule.options), key=_RANK)

    def _ordered(self, agenda: Agenda, options: Sequence[Option], termination: Termination, budget: Budget) -> Ordered:
        builder = self._builder
        in_order = builder.layout.grounding.numeric | builder.segmenter.windows.timed
        return ordered(options, agenda.start, builder.outcome(agenda), in_order, termination, budget)

    def _finished(self, agenda: Agenda, termination: Termination, budget: Budget) -> TeamSchedule:
        """Travel is joined to the action that it leads to, unless that ends later, and all is ordered once more."""
        joined, _ = Timetable().add(agenda.timetable.options)
        timetable = min(joined, agenda.timetable, key=lambda each: merit(each.slots))
        order = self._ordered(agenda, timetable.options, termination, budget)
        final = self._builder.reordered(agenda, order.schedule.options)
        return TeamSchedule(
            layout=self._builder.layout,
            workload=self._workload,
            robots=agenda.robots,
            start=agenda.start,
            last=final.state,
            end=self._builder.left_by(final),
            schedule=order.schedule,
            bound=order.bound,
            is_proven=order.is_proven,
            kept=self._builder.outcome(agenda),
            undone=tuple(agenda.undone),
            faults=self._completion.faults(agenda, budget),
            errands=errands_in(self._builder, agenda),
        )


def _note(budget: Budget, stage: str, agenda: Agenda) -> None:
    rank = agenda.rank
    figures = [f"makespan {rank.makespan / TICKS}", f"cost {rank.cost:.10g}", f"{len(agenda.undone)} undone"]
    if rank.lateness:
        figures.append(f"weighted lateness {rank.lateness / TICKS}")
    if rank.left_out:
        figures.append(f"{rank.left_out} left out")
    budget.note(stage, ", ".join(figures))
