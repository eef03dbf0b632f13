"""Errands within a schedule: those that are worth the time that they add, and an idle robot's, which add none."""

import math
from collections.abc import Collection, Iterator, Sequence

from courteous.domains.grounding.states import Goal, Plan, union
from courteous.domains.grounding.ways import Way
from courteous.domains.pddl.atoms import Atom
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.candidates import Traffic
from courteous.planners.anticipation.elimination import errand_steps
from courteous.planners.anticipation.forecasts import Outlook
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agenda_builder import AgendaBuilder
from courteous.planners.scheduling.agendas import Agenda, Assignment
from courteous.planners.scheduling.config import ALLOCATION
from courteous.planners.scheduling.options import TICKS
from courteous.planners.settings import IDLE_WEIGHT


class ScheduleErrands:
    def __init__(
        self, chooser: Chooser, builder: AgendaBuilder, policy: Policy, agenda: Agenda, budget: Budget
    ) -> None:
        self._chooser = chooser
        self._builder = builder
        self._layout = builder.layout
        self._policy = policy
        self._budget = budget
        robots = dict.fromkeys(assignment.robot for assignment in agenda.assignments)
        counted = tuple(dict.fromkeys(each for robot in robots for each in chooser.counted(robot, policy)))
        self._forecast = chooser.forecast(counted, policy, budget)
        self._pace = TICKS * self._time_per_cost(agenda)
        """Ticks for a unit of cost."""
        self._robots = len(robots)

    def within_jobs(self, agenda: Agenda) -> Iterator[Agenda]:
        """Better and better ones, by makespan plus the time that the future costs come to when shared out."""
        is_risky = self._forecast.close([self._builder.left_by(agenda)])[0].risk > 0
        first = 0 if is_risky else max(0, len(agenda.assignments) - ALLOCATION.jobs_with_errands)
        for place in range(first, len(agenda.assignments)):
            plans = agenda.plans
            with_plans = [each._replace(plan=plans[each.job]) for each in agenda.assignments]
            assignment = with_plans[place]
            for plan in self._other_plans(agenda, place, assignment):
                changed = [*agenda.assignments[:place], assignment._replace(plan=plan), *with_plans[place + 1 :]]
                other = self._builder.planned(changed, Effort.RANK, self._budget, agenda)
                if other and self.best([agenda, other]) is other:
                    agenda = other
                    yield agenda

    def of_idle_robots(self, agenda: Agenda) -> Iterator[Agenda]:
        """With more and more errands of robots that have finished. None makes it longer, or undoes a goal."""
        present = (robot for robot in self._layout.robots if robot not in self._builder.workload.absent)
        for robot in sorted(present, key=agenda.timetable.free_at):
            free = agenda.timetable.free_at(robot)
            if free >= agenda.timetable.makespan or not self._chooser.counted(robot, self._policy):
                continue
            fitting = (each for each in self._errands(agenda, robot, free) if _is_no_worse(each, agenda))
            best = self.best([agenda, *fitting])
            if best is not agenda:
                agenda = best
                yield agenda

    def _time_per_cost(self, agenda: Agenda) -> float:
        duration = sum(self._layout.duration(action) for slot in agenda.timetable.slots for action in slot.option.plan)
        return duration / agenda.rank.cost if duration and agenda.rank.cost else 1.0

    def _other_plans(self, agenda: Agenda, place: int, assignment: Assignment) -> list[Plan]:
        """The best few with errands, for one job. They keep the earlier goals that its own plan keeps."""
        before = agenda.after(place)
        after = agenda.after(place + 1)
        kept = [way for job, way in before.kept.items() if after.kept.get(job) == way]
        task = self._builder.workload.jobs[assignment.job][assignment.robot]
        goal = self._builder.planner.goal(assignment._replace(case=None))
        task = task._replace(goal=self._keeping(goal, kept))

        plan = assignment.plan or ()
        solver = self._builder.crews.solver({assignment.robot, *self._builder.crews.actors(plan)})
        found = self._chooser.candidates_for(before.state, task, plan, solver, self._policy, self._budget)
        return [candidate.plan for candidate in found[: ALLOCATION.tried_candidates] if candidate.plan != plan]

    def _errands(self, agenda: Agenda, robot: str, free: int) -> Iterator[Agenda]:
        """Things are left alone that are still in use once half of its spare time has gone."""
        builder = self._builder
        idle = self._layout.duties.excusing(self._layout.tasks.idle(robot), agenda.state, ())
        makespan = agenda.timetable.makespan
        task = idle._replace(
            goal=self._keeping(idle.goal, agenda.kept.values()), after=builder.as_one_task(agenda).after
        )

        def delay(plan: Plan) -> float:
            entered = builder.with_errands(agenda, robot, plan)
            return 0.0 if entered and entered.timetable.makespan <= makespan else math.inf

        busy = union(slot.option.writes for slot in agenda.timetable.slots if 2 * slot.end > free + makespan)
        policy = self._policy.for_idle(IDLE_WEIGHT)
        ceiling = (makespan - free) / self._pace
        found = self._chooser.candidates_for(
            agenda.state, task, (), builder.crews.solver([robot]), policy, self._budget, ceiling, Traffic(delay, busy)
        )
        plans = [candidate.plan for candidate in found[: ALLOCATION.tried_candidates] if candidate.plan]
        return filter(None, (builder.with_errands(agenda, robot, plan) for plan in plans))

    def _keeping(self, goal: Goal, ways: Collection[Way]) -> Goal:
        mutexes = self._builder.goal_mutexes
        return mutexes.protecting(mutexes.least_clashing(goal, ways)[0], ways)

    def best(self, agendas: Sequence[Agenda]) -> Agenda:
        """Of equally good ones, the first."""
        if len(agendas) == 1:
            return agendas[0]
        states = list(map(self._builder.left_by, agendas))
        self._forecast.learn_from_finalists(states)
        totals = list(map(self._total, agendas, self._forecast.close(states)))
        return agendas[totals.index(min(totals))]

    def _total(self, agenda: Agenda, outlook: Outlook) -> tuple[float, ...]:
        rank = agenda.rank
        time = round(rank.makespan + self._pace * outlook.later / self._robots)
        return rank.losses, rank.lateness, outlook.risk, time, rank.cost


def _is_no_worse(agenda: Agenda, other: Agenda) -> bool:
    """But for its cost."""
    figures = zip(agenda.rank._replace(cost=0), other.rank._replace(cost=0), strict=True)
    return all(own <= others for own, others in figures)


def errands_in(builder: AgendaBuilder, agenda: Agenda) -> frozenset[tuple[int, Atom]]:
    """Each refill, and each other action that its job's goal could do without, with that job."""
    grounding = builder.layout.grounding
    planner = builder.planner
    errands = set()
    for place, (job, robot, *_) in enumerate(agenda.assignments):
        plan = agenda.after(place + 1).plan
        spare = errand_steps(grounding, agenda.after(place).state, planner.goal(Assignment(job, robot)), plan)
        needed = {action.call for step, action in enumerate(plan) if step not in spare}
        for action in plan:
            if action.call not in needed or planner.recharging.is_refill(robot, action):
                errands.add((job, action.call))
    return frozenset(errands)
