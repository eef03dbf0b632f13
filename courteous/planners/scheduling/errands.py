"""Errands within a schedule: those that are worth the time that they add, and an idle robot's, which add none."""

import math
from collections.abc import Iterator, Sequence

from courteous.domains.grounding.states import Plan, State, union
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.candidates import Traffic
from courteous.planners.anticipation.forecasts import Outlook
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agendas import Agenda, AgendaBuilder, Assignment
from courteous.planners.scheduling.config import ALLOCATION
from courteous.planners.scheduling.goal_mutexes import conjunction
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
        is_risky = self._forecast.close([self._closing_state(agenda)])[0].risk > 0
        first = 0 if is_risky else max(0, len(agenda.assignments) - ALLOCATION.jobs_with_errands)
        for place in range(first, len(agenda.assignments)):
            numbered = enumerate(agenda.assignments, 1)
            with_plans = [each._replace(plan=agenda.after(count).plan) for count, each in numbered]
            assignment = with_plans[place]
            for plan in self._other_plans(agenda, place, assignment):
                changed = [*agenda.assignments[:place], assignment._replace(plan=plan), *with_plans[place + 1 :]]
                other = self._builder.planned(changed, Effort.RANK, self._budget, agenda)
                if other and self.best([agenda, other]) is other:
                    agenda = other
                    yield agenda

    def of_idle_robots(self, agenda: Agenda) -> Iterator[Agenda]:
        """With more and more errands of robots that have finished. None makes it longer, or undoes a goal."""
        for robot in sorted(self._layout.robots, key=agenda.timetable.free_at):
            free = agenda.timetable.free_at(robot)
            if free >= agenda.timetable.makespan or not self._chooser.counted(robot, self._policy):
                continue
            fitting = (each for each in self._errands(agenda, robot, free) if each.rank[:2] <= agenda.rank[:2])
            best = self.best([agenda, *fitting])
            if best is not agenda:
                agenda = best
                yield agenda

    def _time_per_cost(self, agenda: Agenda) -> float:
        duration = sum(self._layout.duration(action) for option in agenda.options for action in option.plan)
        return duration / agenda.cost if duration and agenda.cost else 1.0

    def _other_plans(self, agenda: Agenda, place: int, assignment: Assignment) -> list[Plan]:
        """The best few with errands, for one job. They keep the earlier goals that its own plan keeps."""
        before = agenda.after(place)
        after = agenda.after(place + 1)
        kept = conjunction(way for job, way in before.kept.items() if after.kept.get(job) == way)
        task = self._builder.jobs[assignment.job][assignment.robot]
        task = task._replace(goal=task.goal.also(kept))

        plan = assignment.plan or ()
        crew = {assignment.robot, *filter(None, map(self._layout.fleet.actor, plan))}
        solver = self._builder.solver(crew)
        found = self._chooser.candidates_for(before.state, task, plan, solver, self._policy, self._budget)
        return [candidate.plan for candidate in found[: ALLOCATION.tried_candidates] if candidate.plan != plan]

    def _errands(self, agenda: Agenda, robot: str, free: int) -> Iterator[Agenda]:
        """Things are left alone that are still in use once half of its spare time has gone."""
        builder = self._builder
        idle = self._layout.tasks.idle(robot)
        makespan = agenda.timetable.makespan
        task = idle._replace(goal=idle.goal.also(conjunction(agenda.kept.values())), after=self._closing(agenda).after)

        def entered(plan: Plan) -> Agenda:
            *options, _ = builder.segmenter.cut(None, idle, agenda.state, plan)
            return builder.with_options(agenda, options)

        busy = union(slot.option.writes for slot in agenda.timetable.slots if 2 * slot.end > free + makespan)
        traffic = Traffic(lambda plan: math.inf if entered(plan).timetable.makespan > makespan else 0.0, busy)
        policy = self._policy.for_idle(IDLE_WEIGHT)
        ceiling = (makespan - free) / self._pace
        found = self._chooser.candidates_for(
            agenda.state, task, (), builder.solver([robot]), policy, self._budget, ceiling, traffic
        )
        return (entered(candidate.plan) for candidate in found[: ALLOCATION.tried_candidates] if candidate.plan)

    def best(self, agendas: Sequence[Agenda]) -> Agenda:
        """Of equally good ones, the first."""
        if len(agendas) == 1:
            return agendas[0]
        states = list(map(self._closing_state, agendas))
        self._forecast.learn_from_finalists(states)
        totals = list(map(self._total, agendas, self._forecast.close(states)))
        return agendas[totals.index(min(totals))]

    def _total(self, agenda: Agenda, outlook: Outlook) -> tuple[int, float, float, float]:
        undone, makespan, cost = agenda.rank
        return undone, outlook.risk, round(makespan + self._pace * outlook.later / self._robots), cost

    def _closing_state(self, agenda: Agenda) -> State:
        return self._layout.dynamics.finish(self._closing(agenda), agenda.state)

    def _closing(self, agenda: Agenda) -> Task:
        """What the next tasks find is taken to have had the `after` of each goal that still holds."""
        tasks = [
            self._builder.jobs[assignment.job][assignment.robot]
            for assignment in agenda.assignments
            if assignment.job in agenda.kept
        ]
        return self._layout.tasks.idle(agenda.assignments[0].robot)._replace(
            after=sum((task.after for task in tasks), ())
        )
