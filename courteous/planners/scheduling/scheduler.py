"""Schedules tasks that are given at the same time.

It allocates the tasks, plans them, adds errands, and orders the plans' options. Every schedule is replayed before it is
returned. Only the order is ever proven best.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Condition, Plan, State
from courteous.domains.scenarios.jobs import Job
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.budget import Budget, Effort, OutOfTimeError
from courteous.planners.outcomes import Status, UnsolvedError
from courteous.planners.scheduling.agendas import Agenda, AgendaBuilder
from courteous.planners.scheduling.allocation import list_schedule, local_search
from courteous.planners.scheduling.config import ORDERING
from courteous.planners.scheduling.errands import ScheduleErrands
from courteous.planners.scheduling.joint_compilation import solve_jointly
from courteous.planners.scheduling.operators import Schedule
from courteous.planners.scheduling.options import SEPARATION, TICKS
from courteous.planners.scheduling.ordering import busiest, ordered
from courteous.planners.scheduling.timetable import Timetable
from courteous.planners.search.reasons import explained
from courteous.planners.settings import SolverSettings
from courteous.planners.termination import Termination

_RANK = attrgetter("rank")


class TeamSchedule(NamedTuple):
    layout: Layout
    tasks: Sequence[Task]  # each with the robot that got it
    start: State
    schedule: Schedule
    bound: int  # no order of these options ends sooner
    is_proven: bool  # that their order is the best
    kept: Condition  # the literals of the goals that still hold at the end
    undone: tuple[int, ...]  # the tasks whose goals are reached, and then had to give way to others

    @property
    def plan(self) -> Plan:
        return tuple(action for option in self.schedule.expansion() for action in option.plan)

    def check(self) -> None:
        self._check_exclusions()
        self._check_expansion()

    def _check_exclusions(self) -> None:
        """Options that exclude each other are apart."""
        options = self.schedule.options
        runs = [(each.start, each.end, member.option) for each in self.schedule.operators for member in each.members]
        for (_, end, one), (start, _, other) in combinations(runs, 2):
            if start < end + SEPARATION and options[one].excludes(options[other]):
                raise InvalidPlanError(f"options {one} and {other} exclude each other, and are not apart")

    def _check_expansion(self) -> None:
        """The expansion runs, and each goal holds when its task closes."""
        grounding = self.layout.grounding
        state = self.start
        closed = set()
        for option in self.schedule.expansion():
            _, state = grounding.run(state, (action.call for action in option.plan))
            if option.task is None or option.plan:
                continue
            task = self.tasks[option.task]
            if not grounding.meets(grounding.goal(task.formula), state):
                raise InvalidPlanError(f"the schedule misses the goal {task.goal_text}")
            closed.add(option.task)
        if len(closed) < len(self.tasks) or self.kept.unmet(state):
            raise InvalidPlanError("the schedule ends before its goals are met")


class Scheduler:
    def __init__(
        self, chooser: Chooser, jobs: Sequence[Job], state: State, settings: SolverSettings = SolverSettings()
    ) -> None:
        self._chooser = chooser
        self._builder = AgendaBuilder(chooser, jobs, state, settings)
        self._engine = settings.engine()

    def schedule(self, policy: Policy, termination: Termination, budget: Budget, spent: float = 0.0) -> TeamSchedule:
        """A first schedule may take all of the budget. Better ones do without the seconds that were `spent` before."""
        found = [self._first(budget)]
        _note(budget, "list scheduling", found[0])
        budget.deadline -= spent

        with budget.share("task allocation", 0.4):
            self._allocate(found, budget)
        found.sort(key=_RANK)
        _note(budget, "task allocation", found[0])

        with budget.share("keeping goals", 0.3):
            for job in found[0].undone:
                found[0] = self._keeping(found[0], job, budget)

        planned, agenda = self._shortest(found, budget.part(0.5))
        _note(budget, "ordering", agenda)

        filled = agenda
        if any(self._chooser.counted(robot, policy) for robot in self._builder.layout.robots):
            agenda, filled = self._with_errands(planned, agenda, policy, budget)

        result = self._in_order(filled, termination, budget)
        if termination is Termination.ALL and filled is not agenda:  # there, all wait for an errand that is fused in
            result = min(result, self._in_order(agenda, termination, budget), key=lambda each: each.schedule.makespan)
        budget.note("bound", f"{result.bound / TICKS}; the order is {'proven' if result.is_proven else 'unproven'}")
        result.check()
        return result

    def _in_order(self, agenda: Agenda, termination: Termination, budget: Budget) -> TeamSchedule:
        builder = self._builder
        kept = builder.outcome(agenda)
        best = ordered(agenda.timetable.options, agenda.start, kept, termination, budget)
        tasks = [builder.jobs[each.job][each.robot] for each in sorted(agenda.assignments)]
        return TeamSchedule(builder.layout, tasks, agenda.start, *best, kept, tuple(agenda.undone))

    def _first(self, budget: Budget) -> Agenda:
        """By list scheduling or, if that strands a job, by solving all jobs as one task."""
        builder = self._builder
        for effort in (Effort.RANK, Effort.IMPROVE):
            with suppress(OutOfTimeError):
                if agenda := list_schedule(builder, False, effort, budget.part(0.7)):
                    return agenda

        self._refuse_impossible_jobs(budget)
        for is_ordered in (True, False):
            found = solve_jointly(builder, (), is_ordered, self._engine, budget.part(0.6))
            if isinstance(found, Agenda):
                return builder.mended(found, Effort.RANK, Budget())
            status = found

        if status is not Status.UNSOLVABLE:
            raise UnsolvedError(status, "these tasks together")
        if builder.layout.problem.is_durative:  # actions that overlap might do
            raise UnsolvedError(Status.GAVE_UP, "these tasks together")
        raise UnsolvedError(status, "these tasks together", "whichever are reached first, they bar another")

    def _refuse_impossible_jobs(self, budget: Budget) -> None:
        builder = self._builder
        layout = builder.layout
        robots = {robot for job in builder.jobs for robot in job}
        start = builder.opened(robots).start
        solver = builder.solver(layout.fleet.members if builder.shares_work else robots, Effort.PROVE)
        for job in builder.jobs:
            task = next(iter(job.values()))
            outcome = solver.solve(start, task.goal, Effort.IMPROVE, budget.part(0.5))
            if outcome.status is Status.UNSOLVABLE:
                outcome = explained(outcome, layout.grounding, solver.actions, start, layout.tasks.formula(task))
                name = f"{task.robot}={task.goal_text}" if len(job) == 1 else task.goal_text
                raise UnsolvedError(outcome.status, name, outcome.reason)

    def _allocate(self, found: list[Agenda], budget: Budget) -> None:
        """Adds agendas as it finds them. The last has the best assignments, planned with more effort."""
        eager = list_schedule(self._builder, True, Effort.RANK, budget)
        if eager:
            found.append(eager)
        found.extend(local_search(self._builder, min(found, key=_RANK), budget))
        polished = self._builder.planned(min(found, key=_RANK).assignments, Effort.IMPROVE, budget)
        if polished:
            found.append(polished)

    def _shortest(self, found: Sequence[Agenda], budget: Budget) -> tuple[Agenda, Agenda]:
        """Of the first few with different plans, the best once they are ordered: as planned, and so ordered."""
        planned = found[0]
        best = found[0]
        seen: set[frozenset[Plan]] = set()
        options_left = ORDERING.compared_options
        for agenda in found:
            plans = frozenset(option.plan for option in agenda.options)
            may_be_better = (agenda.losses, busiest(agenda.options)) < best.rank[:2]
            if options_left <= 0 or plans in seen or not may_be_better:
                continue
            seen.add(plans)
            options_left -= len(agenda.options)
            reordered = self._reordered(agenda, budget)
            if reordered.rank < best.rank:
                planned = agenda
                best = reordered
        return planned, best

    def _with_errands(self, planned: Agenda, agenda: Agenda, policy: Policy, budget: Budget) -> tuple[Agenda, Agenda]:
        """With those of its jobs, and with those of idle robots too."""
        errands = ScheduleErrands(self._chooser, self._builder, policy, planned, budget)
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

    def _keeping(self, agenda: Agenda, job: int, budget: Budget) -> Agenda:
        """Where no invariant sets an undone goal against the others, the earlier plans may have barred the way."""
        budget.check()
        if job in agenda.kept or self._builder.compatible_cases(agenda, job) is False:
            return agenda
        found = solve_jointly(self._builder, [*agenda.kept, job], True, self._engine, budget.part(0.5))
        budget.note("keeping goals", f"task {job}: {'kept' if isinstance(found, Agenda) else found}")
        return found if isinstance(found, Agenda) else agenda

    def _reordered(self, agenda: Agenda, budget: Budget) -> Agenda:
        """The order is found for the options as they were cut, and they are joined again in that order."""
        kept = self._builder.outcome(agenda)
        options = ordered(agenda.options, agenda.start, kept, Termination.CONTINUE, budget).schedule.options
        state = self._builder.layout.grounding.replay(
            agenda.start, (action for each in options for action in each.plan)
        )
        other = replace(agenda, state=state, options=tuple(options), timetable=Timetable().add(options)[0])
        return min(agenda, other, key=_RANK)


def _note(budget: Budget, stage: str, agenda: Agenda) -> None:
    makespan = agenda.timetable.makespan / TICKS
    budget.note(stage, f"makespan {makespan}, cost {agenda.cost:.10g}, {len(agenda.undone)} undone")
