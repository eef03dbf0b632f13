"""Tasks that are given together, planned one after another, each from the state that the earlier ones will leave.

Every robot with a task gets its `given` at the start, and nothing is reset in between, so all of it is one ordinary
plan of the user's domain.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Condition, Goal, Plan, State, derive, plan_cost
from courteous.domains.scenarios.jobs import Job
from courteous.planners.anticipation import Chooser
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.scheduling.aims import Aims, conjunction
from courteous.planners.scheduling.cutter import Cutter
from courteous.planners.scheduling.operators import Timetable
from courteous.planners.scheduling.options import Option
from courteous.planners.search.solver import Solver
from courteous.planners.settings import SolverSettings
from courteous.system.memo import Memo


class Pick(NamedTuple):
    """Who does a job, and how."""

    job: int
    robot: str
    helpers: frozenset[str] = frozenset()  # who else may act. All may, where these cannot manage
    case: int | None = None  # of its goal, if it is to be met in just that way
    plan: Plan | None = None  # to be used for as long as it serves


@dataclass(frozen=True, eq=False)
class Agenda:
    start: State
    state: State
    picks: tuple[Pick, ...] = ()
    plan: Plan = ()  # what it adds to `earlier`
    earlier: "Agenda | None" = None
    options: tuple[Option, ...] = ()  # as they were cut, in an order in which they can run one at a time
    timetable: Timetable = field(default_factory=Timetable)
    kept: Mapping[int, Condition] = field(default_factory=dict)  # the jobs whose goals hold, each with how
    cost: float = 0.0
    losses: int = 0  # the goals that are undone, of which like ones count once

    @property
    def undone(self) -> list[int]:
        return sorted(pick.job for pick in self.picks if pick.job not in self.kept)

    @property
    def rank(self) -> tuple[int, int, float]:
        return self.losses, self.timetable.makespan, self.cost

    def after(self, picks: int) -> "Agenda":
        """As it was once so many of its jobs were planned, and no more."""
        agenda = self
        while agenda.earlier and len(agenda.earlier.picks) >= picks:
            agenda = agenda.earlier
        return agenda


class Clerk:
    """Turns picks into agendas."""

    def __init__(self, chooser: Chooser, jobs: Sequence[Job], state: State, settings: SolverSettings) -> None:
        self.layout = chooser.layout
        self.jobs = jobs
        self.cutter = Cutter(chooser.layout)
        layout = self.layout
        self._state = state
        self._settings = settings
        self.goals = [layout.grounding.goal(next(iter(job.values())).formula) for job in jobs]
        """Without `every_goal`."""
        self._likeness = list(map(self.goals.index, self.goals))
        self.aims = Aims(layout, state)
        self.shares_work = layout.scenario.file.actors == "all"
        self.entries = 0
        """How many plans it has entered in an agenda."""

        def solver(robots: frozenset[str], settings: SolverSettings) -> Solver:
            actions = layout.fleet.actions_of(robots)
            for own in chooser.solvers.values() if settings.name == self._settings.name else ():
                if np.array_equal(own.actions.call, actions.call):
                    return own
            return Solver(chooser.solvers.analysis, actions, settings)

        self._solver = cache(solver)
        self._solved = Memo(self._solve, 2**14, keep=lambda outcome: outcome.status is not Status.TIMEOUT)

    def solver(self, robots: Iterable[str], effort: Effort = Effort.RANK) -> Solver:
        """With the actions of these robots. The many quick plans are made in process, whatever the settings."""
        is_quick = effort is Effort.RANK
        return self._solver(frozenset(robots), replace(self._settings, name="auto") if is_quick else self._settings)

    def opened(self, robots: Iterable[str]) -> Agenda:
        start = self._state
        called = set(robots)
        for robot in (robot for robot in self.layout.robots if robot in called):
            start = self.layout.dynamics.begin(robot, start)
        return Agenda(start, start)

    def planned(
        self, picks: Sequence[Pick], effort: Effort, budget: Budget, like: Agenda | None = None
    ) -> Agenda | None:
        """It takes over the beginning that it shares with `like`."""
        agenda: Agenda | None = self.opened(pick.robot for pick in picks)
        if like and agenda and like.start == agenda.start:
            pairs = enumerate(zip(picks, like.picks, strict=True))
            agenda = like.after(next((n for n, (one, other) in pairs if one != other), len(picks)))
        while agenda and len(agenda.picks) < len(picks):
            agenda = self.extended(agenda, picks[len(agenda.picks)], effort, budget)
        return agenda and self.mended(agenda, effort, budget)

    def extended(self, agenda: Agenda, pick: Pick, effort: Effort, budget: Budget) -> Agenda | None:
        """Earlier goals are kept where they can be."""
        goal = self.jobs[pick.job][pick.robot].goal
        own = goal if pick.case is None else goal._replace(cases=goal.cases[pick.case : pick.case + 1])
        keeping = self.aims.keeping(own, agenda.kept)
        plan = self._serving(pick.plan, agenda.state, keeping)
        if plan is None:
            tries = self._tries(agenda.state, pick, dict.fromkeys([keeping, goal]), effort, budget)
            plan = next(
                (outcome.plan for outcome in tries if outcome.solved and self._is_due(pick, outcome.plan)), None
            )
        return None if plan is None else self.entered(agenda, pick, plan)

    def mended(self, agenda: Agenda, effort: Effort, budget: Budget) -> Agenda:
        """Each goal that was undone is reached again, if it can be beside the others."""
        for pick in reversed(agenda.picks):
            if pick.job not in agenda.kept and isinstance(accord := self.accord(agenda, pick.job), Condition):
                goal = self.jobs[pick.job][pick.robot].goal.also(accord)
                tries = self._tries(agenda.state, pick, [goal], effort, budget)
                if outcome := next((each for each in tries if each.solved), None):
                    again = self.entered(agenda, pick, outcome.plan)
                    agenda = again if again.kept.keys() > agenda.kept.keys() else agenda
        return agenda

    def accord(self, agenda: Agenda, job: int) -> Condition | bool:
        """How a job's goal could hold beside those that are kept, as in `Aims.accord`."""
        ways = {self._ways(job): Condition()} | {self._ways(other): way for other, way in agenda.kept.items()}
        ordered = sorted(ways.items(), key=lambda each: len(each[0]))
        return self.aims.accord(tuple(tuple(sorted(cases, key=way.__ne__)) for cases, way in ordered))

    def entered(self, agenda: Agenda, pick: Pick, plan: Plan) -> Agenda:
        """With a plan that meets the job's goal, for the first time or again."""
        options = self.cutter.cut(pick.job, self.jobs[pick.job][pick.robot], agenda.state, plan, as_turn=False)
        is_new = all(pick.job != each.job for each in agenda.picks)
        return self.with_options(agenda, options, *[pick] * is_new)

    def with_options(self, agenda: Agenda, options: Sequence[Option], *new: Pick) -> Agenda:
        grounding = self.layout.grounding
        plan = tuple(action for option in options for action in option.plan)
        state = grounding.replay(agenda.state, plan)
        picks = agenda.picks + new
        derived = derive(grounding.strata, state)
        self.entries = self.entries + 1
        met = (pick.job for pick in picks if self.goals[pick.job].holds(derived))
        kept = {job: next(case for case in self._ways(job) if case.holds(derived)) for job in met}
        return Agenda(
            agenda.start,
            state,
            picks,
            plan,
            agenda,
            (*agenda.options, *options),
            agenda.timetable.add(options)[0],
            kept,
            agenda.cost + plan_cost(plan),
            len({self._likeness[pick.job] for pick in picks if pick.job not in kept}),
        )

    def outcome(self, agenda: Agenda) -> Condition:
        """Basic literals that settle the kept goals and `every_goal`, as the agenda leaves them."""
        goals = [self.layout.grounding.goal(self.layout.tasks.every_goal), *map(self.goals.__getitem__, agenda.kept)]
        return conjunction(Condition.of(agenda.state, self.cutter.witness(goal, agenda.state)) for goal in goals)

    def _is_due(self, pick: Pick, plan: Plan) -> bool:
        """A job for any robot does not go to one that leaves it all to others."""
        actors = set(map(self.layout.fleet.actor, plan)) - {None}
        return len(self.jobs[pick.job]) == 1 or not actors or pick.robot in actors

    def _ways(self, job: int) -> tuple[Condition, ...]:
        """A goal with axioms of its own cannot be told in literals, so it asks for none."""
        return (Condition(),) if self.goals[job].axioms else self.goals[job].cases

    def _tries(
        self, state: State, pick: Pick, goals: Iterable[Goal], effort: Effort, budget: Budget
    ) -> Iterator[Outcome]:
        """If the whole team would leave the robot out, it is tried with each of those who would act."""
        crew = pick.helpers | {pick.robot}
        for goal in goals:
            outcome = self._solved(crew, state, goal, effort, budget=budget)
            yield outcome
            if self.shares_work:
                outcome = self._solved(self.layout.fleet.members, state, goal, effort, budget=budget)
                yield outcome
            for helper in dict.fromkeys(filter(None, map(self.layout.fleet.actor, outcome.plan))):
                yield self._solved(frozenset([pick.robot, helper]), state, goal, effort, budget=budget)

    def _solve(self, robots: frozenset[str], state: State, goal: Goal, effort: Effort, budget: Budget) -> Outcome:
        budget.check()
        outcome = self.solver(robots, effort).solve(state, goal, effort, own := budget.part())
        budget.work = budget.work + own.work
        budget.is_cut_short = budget.is_cut_short or own.is_cut_short
        return outcome

    def _serving(self, plan: Plan | None, state: State, goal: Goal) -> Plan | None:
        grounding = self.layout.grounding
        try:
            plan = plan and grounding.plan(state, (action.call for action in plan))
        except InvalidPlanError:
            return None
        return plan if plan is not None and grounding.meets(goal, grounding.replay(state, plan)) else None
