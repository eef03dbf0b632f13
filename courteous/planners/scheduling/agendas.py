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
from courteous.planners.scheduling.goal_mutexes import GoalMutexes, conjunction
from courteous.planners.scheduling.options import Option
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.planners.scheduling.timetable import Timetable
from courteous.planners.search.solver import Solver
from courteous.planners.settings import SolverSettings
from courteous.system.memo import Memo


class Assignment(NamedTuple):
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
    assignments: tuple[Assignment, ...] = ()
    plan: Plan = ()  # what it adds to `earlier`
    earlier: "Agenda | None" = None
    options: tuple[Option, ...] = ()  # as they were cut, in an order in which they can run one at a time
    timetable: Timetable = field(default_factory=Timetable)
    kept: Mapping[int, Condition] = field(default_factory=dict)  # the jobs whose goals hold, each with how
    cost: float = 0.0
    losses: int = 0  # the goals that are undone, of which like ones count once

    @property
    def undone(self) -> list[int]:
        return sorted(assignment.job for assignment in self.assignments if assignment.job not in self.kept)

    @property
    def rank(self) -> tuple[int, int, float]:
        return self.losses, self.timetable.makespan, self.cost

    def after(self, assignments: int) -> "Agenda":
        """As it was once so many of its jobs were planned, and no more."""
        agenda = self
        while agenda.earlier and len(agenda.earlier.assignments) >= assignments:
            agenda = agenda.earlier
        return agenda


class AgendaBuilder:
    """Turns assignments into agendas."""

    def __init__(self, chooser: Chooser, jobs: Sequence[Job], state: State, settings: SolverSettings) -> None:
        self.layout = chooser.layout
        self.jobs = jobs
        self.segmenter = Segmenter(chooser.layout)
        layout = self.layout
        self._state = state
        self._settings = settings
        self.goals = [layout.grounding.goal(next(iter(job.values())).formula) for job in jobs]
        """Without `every_goal`."""
        self._likeness = list(map(self.goals.index, self.goals))
        self.goal_mutexes = GoalMutexes(layout, state)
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
        self, assignments: Sequence[Assignment], effort: Effort, budget: Budget, like: Agenda | None = None
    ) -> Agenda | None:
        """It takes over the beginning that it shares with `like`."""
        agenda = self.opened(assignment.robot for assignment in assignments)
        if like and like.start == agenda.start:
            agenda = like.after(_shared_beginning(assignments, like.assignments))
        for assignment in assignments[len(agenda.assignments) :]:
            extended = self.extended(agenda, assignment, effort, budget)
            if extended is None:
                return None
            agenda = extended
        return self.mended(agenda, effort, budget)

    def extended(self, agenda: Agenda, assignment: Assignment, effort: Effort, budget: Budget) -> Agenda | None:
        """Earlier goals are kept where they can be."""
        goal = self.jobs[assignment.job][assignment.robot].goal
        chosen = goal
        if assignment.case is not None:
            chosen = goal._replace(cases=goal.cases[assignment.case : assignment.case + 1])
        keeping = self.goal_mutexes.keeping(chosen, agenda.kept)

        plan = self._serving(assignment.plan, agenda.state, keeping)
        if plan is not None:
            return self.entered(agenda, assignment, plan)
        for outcome in self._tries(agenda.state, assignment, dict.fromkeys([keeping, goal]), effort, budget):
            if outcome.solved and self._is_due(assignment, outcome.plan):
                return self.entered(agenda, assignment, outcome.plan)
        return None

    def mended(self, agenda: Agenda, effort: Effort, budget: Budget) -> Agenda:
        """Each goal that was undone is reached again, if it can be beside the others."""
        for assignment in reversed(agenda.assignments):
            if assignment.job in agenda.kept:
                continue
            all_goals = self.compatible_cases(agenda, assignment.job)
            if not isinstance(all_goals, Condition):
                continue
            goal = self.jobs[assignment.job][assignment.robot].goal.also(all_goals)
            tries = self._tries(agenda.state, assignment, [goal], effort, budget)
            outcome = next((each for each in tries if each.solved), None)
            if outcome is None:
                continue
            again = self.entered(agenda, assignment, outcome.plan)
            if again.kept.keys() > agenda.kept.keys():
                agenda = again
        return agenda

    def compatible_cases(self, agenda: Agenda, job: int) -> Condition | bool:
        """How a job's goal could hold beside those that are kept, as in `GoalMutexes.compatible_cases`."""
        ways = {self._ways(job): Condition()} | {self._ways(other): way for other, way in agenda.kept.items()}
        ordered = sorted(ways.items(), key=lambda each: len(each[0]))
        return self.goal_mutexes.compatible_cases(tuple(tuple(sorted(cases, key=way.__ne__)) for cases, way in ordered))

    def entered(self, agenda: Agenda, assignment: Assignment, plan: Plan) -> Agenda:
        """With a plan that meets the job's goal, for the first time or again."""
        options = self.segmenter.cut(assignment.job, self.jobs[assignment.job][assignment.robot], agenda.state, plan)
        is_new = all(assignment.job != each.job for each in agenda.assignments)
        return self.with_options(agenda, options, assignment) if is_new else self.with_options(agenda, options)

    def with_options(self, agenda: Agenda, options: Sequence[Option], *new: Assignment) -> Agenda:
        grounding = self.layout.grounding
        plan = tuple(action for option in options for action in option.plan)
        state = grounding.replay(agenda.state, plan)
        assignments = agenda.assignments + new
        derived = derive(grounding.strata, state)
        self.entries += 1
        met = (assignment.job for assignment in assignments if self.goals[assignment.job].holds(derived))
        kept = {job: next(case for case in self._ways(job) if case.holds(derived)) for job in met}
        return Agenda(
            agenda.start,
            state,
            assignments,
            plan,
            agenda,
            (*agenda.options, *options),
            agenda.timetable.add(options)[0],
            kept,
            agenda.cost + plan_cost(plan),
            len({self._likeness[assignment.job] for assignment in assignments if assignment.job not in kept}),
        )

    def outcome(self, agenda: Agenda) -> Condition:
        """Basic literals that settle the kept goals and `every_goal`, as the agenda leaves them."""
        goals = [self.layout.grounding.goal(self.layout.tasks.every_goal), *map(self.goals.__getitem__, agenda.kept)]
        return conjunction(Condition.of(agenda.state, self.segmenter.witness(goal, agenda.state)) for goal in goals)

    def _is_due(self, assignment: Assignment, plan: Plan) -> bool:
        """A job for any robot does not go to one that leaves it all to others."""
        actors = set(map(self.layout.fleet.actor, plan)) - {None}
        return len(self.jobs[assignment.job]) == 1 or not actors or assignment.robot in actors

    def _ways(self, job: int) -> tuple[Condition, ...]:
        """A goal with axioms of its own cannot be told in literals, so it asks for none."""
        return (Condition(),) if self.goals[job].axioms else self.goals[job].cases

    def _tries(
        self, state: State, assignment: Assignment, goals: Iterable[Goal], effort: Effort, budget: Budget
    ) -> Iterator[Outcome]:
        """If the whole team would leave the robot out, it is tried with each of those who would act."""
        crew = assignment.helpers | {assignment.robot}
        for goal in goals:
            outcome = self._solved(crew, state, goal, effort, budget=budget)
            yield outcome
            if self.shares_work:
                outcome = self._solved(self.layout.fleet.members, state, goal, effort, budget=budget)
                yield outcome
            for helper in dict.fromkeys(filter(None, map(self.layout.fleet.actor, outcome.plan))):
                yield self._solved(frozenset([assignment.robot, helper]), state, goal, effort, budget=budget)

    def _solve(self, robots: frozenset[str], state: State, goal: Goal, effort: Effort, budget: Budget) -> Outcome:
        budget.check()
        own = budget.part()
        outcome = self.solver(robots, effort).solve(state, goal, effort, own)
        budget.spend(own.work)
        budget.is_cut_short |= own.is_cut_short
        return outcome

    def _serving(self, plan: Plan | None, state: State, goal: Goal) -> Plan | None:
        """An earlier plan, if it still runs and meets the goal."""
        if plan is None:
            return None
        try:
            plan, end = self.layout.grounding.run(state, (action.call for action in plan))
        except InvalidPlanError:
            return None
        return plan if self.layout.grounding.meets(goal, end) else None


def _shared_beginning(one: Sequence[Assignment], other: Sequence[Assignment]) -> int:
    """Its length."""
    differences = (place for place, pair in enumerate(zip(one, other, strict=True)) if pair[0] != pair[1])
    return next(differences, len(one))
