"""Schedules tasks that are given at the same time: finds an agenda, shortens it, adds errands, and orders it."""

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
from courteous.planners.scheduling.agendas import Agenda, Clerk
from courteous.planners.scheduling.courtesy import Courtesy
from courteous.planners.scheduling.jointly import jointly
from courteous.planners.scheduling.operators import Schedule, Timetable
from courteous.planners.scheduling.options import SEPARATION, TICKS
from courteous.planners.scheduling.ordering import busiest, ordered
from courteous.planners.scheduling.sharing import improvements, listed
from courteous.planners.search.reasons import explained
from courteous.planners.settings import SolverSettings
from courteous.planners.termination import Termination

_ORDERED = 110  # options of the best agendas, that are ordered to choose between those
_RANK = attrgetter("rank")


class Together(NamedTuple):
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
        """Options that exclude each other are apart, the expansion runs, and each goal holds when its task closes."""
        grounding = self.layout.grounding
        state = self.start
        options = self.schedule.options
        runs = [(each.start, each.end, member.option) for each in self.schedule.operators for member in each.members]
        for (_, end, one), (start, _, other) in combinations(runs, 2):
            if start < end + SEPARATION and options[one].excludes(options[other]):
                raise InvalidPlanError(f"options {one} and {other} exclude each other, and are not apart")
        closed = set()
        for option in self.schedule.expansion():
            state = grounding.replay(state, grounding.plan(state, (action.call for action in option.plan)))
            if option.task is not None and not option.plan:
                if not grounding.meets(grounding.goal(self.tasks[option.task].formula), state):
                    raise InvalidPlanError(f"the schedule misses the goal {self.tasks[option.task].goal_text}")
                closed.add(option.task)
        if len(closed) < len(self.tasks) or self.kept.unmet(state):
            raise InvalidPlanError("the schedule ends before its goals are met")


class Scheduler:
    def __init__(
        self, chooser: Chooser, jobs: Sequence[Job], state: State, settings: SolverSettings = SolverSettings()
    ) -> None:
        self._chooser = chooser
        self._clerk = Clerk(chooser, jobs, state, settings)
        self._engine = settings.engine()

    def schedule(self, policy: Policy, termination: Termination, budget: Budget, spent: float = 0.0) -> Together:
        """A first schedule may take all of the budget. Better ones do without the seconds that were `spent` before."""
        clerk = self._clerk
        found = [self._first(budget)]
        _note(budget, "first agenda", found[0])
        budget.deadline -= spent
        with budget.share("sharing out", 0.4):
            self._share_out(found, budget)
        found.sort(key=_RANK)
        _note(budget, "sharing out", found[0])
        with budget.share("keeping goals", 0.3):
            for job in found[0].undone:
                found[0] = self._keeping(found[0], job, budget)
        planned, agenda = self._shortest(found, budget.part(0.5))
        _note(budget, "ordering", agenda)
        if any(self._chooser.counted(robot, policy) for robot in clerk.layout.robots):
            agenda, filled = self._with_errands(planned, agenda, policy, budget)
        else:
            filled = agenda
        kept = clerk.outcome(filled)
        final = ordered(filled.timetable.options, filled.start, kept, termination, budget)
        if termination is Termination.ALL and filled is not agenda:  # there, all wait for an errand that is fused in
            own = clerk.outcome(agenda)
            bare = ordered(agenda.timetable.options, agenda.start, own, termination, budget)
            if bare.schedule.makespan < final.schedule.makespan:
                filled = agenda
                final = bare
                kept = own
        tasks = [clerk.jobs[pick.job][pick.robot] for pick in sorted(agenda.picks)]
        budget.note("bound", f"{final.bound / TICKS}; the order is {'proven' if final.is_proven else 'unproven'}")
        together = Together(clerk.layout, tasks, agenda.start, *final, kept, tuple(filled.undone))
        together.check()
        return together

    def _first(self, budget: Budget) -> Agenda:
        clerk = self._clerk
        for effort in (Effort.RANK, Effort.IMPROVE):
            with suppress(OutOfTimeError):
                if agenda := listed(clerk, False, effort, budget.part(0.7)):
                    return agenda
        robots = {robot for job in clerk.jobs for robot in job}
        start = clerk.opened(robots).start
        solver = clerk.solver(clerk.layout.fleet.members if clerk.shares_work else robots, Effort.PROVE)
        for job in clerk.jobs:
            task = next(iter(job.values()))
            outcome = solver.solve(start, task.goal, Effort.IMPROVE, budget.part(0.5))
            if outcome.status is Status.UNSOLVABLE:
                outcome = explained(
                    outcome, clerk.layout.grounding, solver.actions, start, clerk.layout.tasks.formula(task)
                )
                raise UnsolvedError(outcome.status, f"{task.robot}=" * (len(job) == 1) + task.goal_text, outcome.reason)
        for is_ordered in (True, False):
            found = jointly(clerk, (), is_ordered, self._engine, budget.part(0.6))
            if isinstance(found, Agenda):
                return clerk.mended(found, Effort.RANK, Budget())
            status = found
        if status is Status.UNSOLVABLE and not clerk.layout.problem.is_durative:  # else actions that overlap might do
            raise UnsolvedError(status, "these tasks together", "whichever are reached first, they bar another")
        raise UnsolvedError(Status.GAVE_UP if status is Status.UNSOLVABLE else status, "these tasks together")

    def _share_out(self, found: list[Agenda], budget: Budget) -> None:
        """Adds agendas as it finds them. The last has the best picks, planned with more effort."""
        found += filter(None, [listed(self._clerk, True, Effort.RANK, budget)])
        found.extend(improvements(self._clerk, min(found, key=_RANK), budget))
        found += filter(None, [self._clerk.planned(min(found, key=_RANK).picks, Effort.IMPROVE, budget)])

    def _shortest(self, found: Sequence[Agenda], budget: Budget) -> tuple[Agenda, Agenda]:
        """Of the first few with different plans, the best once they are ordered: as planned, and so ordered."""
        best = (found[0], found[0])
        seen = set[frozenset[Plan]]()
        left = _ORDERED
        for agenda in found:
            plans = frozenset(option.plan for option in agenda.options)
            if left > 0 and plans not in seen and (agenda.losses, busiest(agenda.options)) < best[1].rank[:2]:
                seen = seen | {plans}
                left = left - len(agenda.options)
                best = min(best, (agenda, self._reordered(agenda, budget)), key=lambda pair: pair[1].rank)
        return best

    def _with_errands(self, planned: Agenda, agenda: Agenda, policy: Policy, budget: Budget) -> tuple[Agenda, Agenda]:
        """With those of its jobs, and with those of idle robots too."""
        courtesy = Courtesy(self._chooser, self._clerk, policy, planned, budget)
        woven = [planned]
        with budget.share("errands", 0.6):
            with budget.share("errands", 0.7):
                woven.extend(courtesy.woven(planned))
            if woven[-1] is not planned:
                agenda = min(agenda, self._reordered(woven[-1], budget), key=courtesy.total)
        _note(budget, "errands", agenda)
        filled = [agenda]
        with budget.share("idle robots", 0.7):
            filled.extend(courtesy.filled(agenda))
        _note(budget, "idle robots", filled[-1])
        return agenda, filled[-1]

    def _keeping(self, agenda: Agenda, job: int, budget: Budget) -> Agenda:
        """Where no invariant sets an undone goal against the others, the earlier plans may have barred the way."""
        budget.check()
        if job in agenda.kept or self._clerk.accord(agenda, job) is False:
            return agenda
        found = jointly(self._clerk, [*agenda.kept, job], True, self._engine, budget.part(0.5))
        budget.note("keeping goals", f"task {job}: {'kept' if isinstance(found, Agenda) else found}")
        return found if isinstance(found, Agenda) else agenda

    def _reordered(self, agenda: Agenda, budget: Budget) -> Agenda:
        """The order is found for the options as they were cut, and they are joined again in that order."""
        kept = self._clerk.outcome(agenda)
        options = ordered(agenda.options, agenda.start, kept, Termination.CONTINUE, budget).schedule.options
        state = self._clerk.layout.grounding.replay(agenda.start, (action for each in options for action in each.plan))
        other = replace(agenda, state=state, options=tuple(options), timetable=Timetable().add(options)[0])
        return min(agenda, other, key=_RANK)


def _note(budget: Budget, stage: str, agenda: Agenda) -> None:
    makespan = agenda.timetable.makespan / TICKS
    budget.note(stage, f"makespan {makespan}, cost {agenda.cost:.10g}, {len(agenda.undone)} undone")
