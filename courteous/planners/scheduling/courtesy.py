"""Errands within a schedule: those that are worth the time that they add, and an idle robot's, which add none."""

import math
from collections.abc import Iterator
from functools import cache

from courteous.domains.grounding.states import Plan, union
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.candidates import Traffic
from courteous.planners.anticipation.forecasts import Outlook
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agendas import Agenda, Clerk
from courteous.planners.scheduling.aims import conjunction
from courteous.planners.scheduling.options import TICKS
from courteous.planners.settings import IDLE_WEIGHT

_JOBS = 6  # the last so many are given errands. What an earlier one leaves, the later ones mostly change again
_TRIED = 3  # of a job's candidates


class Courtesy:
    def __init__(self, chooser: Chooser, clerk: Clerk, policy: Policy, agenda: Agenda, budget: Budget) -> None:
        self._chooser = chooser
        self._clerk = clerk
        self._layout = clerk.layout
        self._policy = policy
        self._budget = budget
        robots = dict.fromkeys(pick.robot for pick in agenda.picks)
        counted = tuple(dict.fromkeys(each for robot in robots for each in chooser.counted(robot, policy)))
        forecast = chooser.forecast(counted, policy, budget)
        self._close = cache(lambda state: forecast.close([state])[0])
        plan = [action for option in agenda.options for action in option.plan]
        pace = (sum(map(self._layout.duration, plan)) / agenda.cost if agenda.cost else 0.0) or 1.0
        self._pace = TICKS * pace
        """Ticks for a unit of cost."""
        self._robots = len(robots)

    def woven(self, agenda: Agenda) -> Iterator[Agenda]:
        """Better and better ones, by makespan plus the time that the future costs come to when shared out."""
        is_risky = self._outlook(agenda).risk > 0
        for place in range(0 if is_risky else max(0, len(agenda.picks) - _JOBS), len(agenda.picks)):
            picks = [pick._replace(plan=agenda.after(n).plan) for n, pick in enumerate(agenda.picks, 1)]
            before = agenda.after(place)
            pick = picks[place]
            task = self._clerk.jobs[pick.job][pick.robot]
            kept = conjunction(way for job, way in before.kept.items() if agenda.after(place + 1).kept.get(job) == way)
            crew = {pick.robot, *filter(None, map(self._layout.fleet.actor, pick.plan or ()))}
            found = self._chooser.courtesies(
                before.state, task._replace(goal=task.goal.also(kept)), pick.plan or (), self._clerk.solver(crew),
                self._policy, self._budget,
            )  # fmt: skip
            for candidate in (each for each in found[:_TRIED] if each.plan != pick.plan):
                changed = [*agenda.picks[:place], pick._replace(plan=candidate.plan), *picks[place + 1 :]]
                other = self._clerk.planned(changed, Effort.RANK, self._budget, agenda)
                if other and self.total(other) < self.total(agenda):
                    agenda = other
                    yield agenda

    def filled(self, agenda: Agenda) -> Iterator[Agenda]:
        """With more and more errands of robots that have finished. None makes it longer, or undoes a goal."""
        for robot in sorted(self._layout.robots, key=agenda.timetable.free_at):
            free = agenda.timetable.free_at(robot)
            makespan = agenda.timetable.makespan
            if free < makespan and self._chooser.counted(robot, self._policy):
                fitting = (each for each in self._errands(agenda, robot, free) if each.rank[:2] <= agenda.rank[:2])
                best = min([agenda, *fitting], key=self.total)
                if best is not agenda:
                    agenda = best
                    yield agenda

    def _errands(self, agenda: Agenda, robot: str, free: int) -> Iterator[Agenda]:
        """Things are left alone that are still in use once half of its spare time has gone."""
        clerk = self._clerk
        idle = self._layout.tasks.idle(robot)
        makespan = agenda.timetable.makespan
        task = idle._replace(goal=idle.goal.also(conjunction(agenda.kept.values())), after=self._closing(agenda).after)

        def entered(plan: Plan) -> Agenda:
            *options, _ = clerk.cutter.cut(None, idle, agenda.state, plan, as_turn=False)
            return clerk.with_options(agenda, options)

        busy = union(slot.option.writes for slot in agenda.timetable.slots if 2 * slot.end > free + makespan)
        traffic = Traffic(lambda plan: math.inf if entered(plan).timetable.makespan > makespan else 0.0, busy)
        policy = self._policy.for_idle(IDLE_WEIGHT)
        ceiling = (makespan - free) / self._pace
        found = self._chooser.courtesies(
            agenda.state, task, (), clerk.solver([robot]), policy, self._budget, ceiling, traffic
        )
        return (entered(candidate.plan) for candidate in found[:_TRIED] if candidate.plan)

    def total(self, agenda: Agenda) -> tuple[int, float, float, float]:
        (undone, makespan, cost) = agenda.rank
        (risk, later) = self._outlook(agenda)
        return undone, risk, round(makespan + self._pace * later / self._robots), cost

    def _outlook(self, agenda: Agenda) -> Outlook:
        return self._close(self._layout.dynamics.finish(self._closing(agenda), agenda.state))

    def _closing(self, agenda: Agenda) -> Task:
        """What the next tasks find is taken to have had the `after` of each goal that still holds."""
        tasks = [self._clerk.jobs[pick.job][pick.robot] for pick in agenda.picks if pick.job in agenda.kept]
        return self._layout.tasks.idle(agenda.picks[0].robot)._replace(after=sum((task.after for task in tasks), ()))
