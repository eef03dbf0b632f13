"""Turns assignments into agendas: it has each job planned, cuts the plan into options, and finds their times."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from courteous.domains.grounding.states import Condition, Goal, Plan, State, derive, plan_cost, union
from courteous.domains.grounding.ways import Way, way_of
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.solvers import Solvers
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agendas import Agenda, Assignment, Batch, Rank, batches
from courteous.planners.scheduling.batching import Batcher
from courteous.planners.scheduling.crews import Crews
from courteous.planners.scheduling.fixtures import Fixtures
from courteous.planners.scheduling.interleaving import Interleaver
from courteous.planners.scheduling.job_plans import JobPlanner
from courteous.planners.scheduling.options import Option
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.planners.scheduling.timetable import Timetable, lateness, misses_a_window
from courteous.planners.scheduling.workload import Workload
from courteous.planners.settings import SolverSettings


class AgendaBuilder:
    def __init__(
        self, solvers: Solvers, workload: Workload, state: State, settings: SolverSettings, has_future: bool
    ) -> None:
        """With `has_future`, tasks will come after these, so no robot should end stranded."""
        self.layout = layout = solvers.layout
        self.workload = workload
        self.segmenter = Segmenter(layout, workload.holds_robots)
        self.crews = Crews(solvers, settings)
        self.planner = JobPlanner(layout, workload, state, self.crews, self.segmenter)
        self.goal_mutexes = self.planner.goal_mutexes
        self.entries = 0
        """How many plans it has entered in an agenda."""
        self._batcher = Batcher(layout, workload, self.planner, self.crews)
        self._state = state
        self._has_future = has_future

        goals = [layout.grounding.goal(layout.tasks.every_goal), *self.planner.goals]
        self._things = solvers.analysis.subjects.of_things
        reserved = union(map(self.segmenter.atoms_of, goals)) | self.segmenter.windows.atoms
        self._fixtures = Fixtures(layout, solvers.analysis.subjects, self.crews, reserved)
        self._interleaver = Interleaver(self._fixtures, self.segmenter)

    def opened(self, robots: Iterable[str]) -> Agenda:
        """With no job yet, and the `given` of these robots."""
        start = self._state
        called = set(robots)
        for robot in (robot for robot in self.layout.robots if robot in called):
            start = self.layout.dynamics.begin(robot, start)
        return Agenda(start, start, Rank(left_out=len(self.workload.jobs)))

    def planned(
        self,
        assignments: Sequence[Assignment],
        effort: Effort,
        budget: Budget,
        like: Agenda | None = None,
        known: Mapping[Batch, Sequence[Plan]] | None = None,
        is_hopeless: Callable[[Agenda], bool] = lambda _: False,
    ) -> Agenda | None:
        """It takes over the beginning that it shares with `like`. A batch keeps `known` plans that still serve."""
        left = batches(self._with_reserves(assignments))
        agenda = self.opened(assignment.robot for assignment in assignments)
        if like and like.start == agenda.start:
            shared = _shared_beginning(left, batches(like.assignments))
            agenda = like.after(sum(map(len, left[:shared])))
            left = left[shared:]
        for batch in left:
            budget.check()
            extended = self.with_batch(agenda, batch, effort, budget, (known or {}).get(batch, ()))
            if extended is None or is_hopeless(extended):
                return None
            agenda = extended
        return self.mended(agenda, effort, budget)

    def with_batch(
        self, agenda: Agenda, batch: Batch, effort: Effort, budget: Budget, known: Sequence[Plan] = ()
    ) -> Agenda | None:
        """Its jobs are entered in the order in which its plan reaches them."""
        parts = list(zip_longest(batch, known))
        first, first_plan = parts[0]
        if len(batch) > 1 and self._serving(agenda, first, first.plan or first_plan) is None:
            parts = self._batcher.parts(agenda, batch, budget) or list(zip_longest(batch, ()))
        for assignment, plan in parts:
            extended = self.extended(agenda, assignment, effort, budget, plan)
            extended = extended or self.extended_at_any_loss(agenda, assignment, effort, budget)
            if extended is None:
                return None
            agenda = extended
        return agenda

    def extended(
        self, agenda: Agenda, assignment: Assignment, effort: Effort, budget: Budget, known: Plan | None = None
    ) -> Agenda | None:
        """With one more job. It undoes no earlier goal that its own does not clash with."""
        assigned = self._serving(agenda, assignment, assignment.plan)
        if assigned is not None and (extended := self.entered(agenda, assignment, assigned)):
            return extended
        return self._with_job(agenda, assignment, self.planner.goal(assignment), agenda.kept, effort, budget, known)

    def extended_at_any_loss(
        self, agenda: Agenda, assignment: Assignment, effort: Effort, budget: Budget
    ) -> Agenda | None:
        return self._with_job(agenda, assignment, self.planner.goal(assignment._replace(case=None)), {}, effort, budget)

    def mended(self, agenda: Agenda, effort: Effort, budget: Budget) -> Agenda:
        """Undone goals are reached again, if more of them could then hold together.

        Each is first tried in any way that keeps the rest. Else it takes the case that was selected for it, and a goal
        that this undoes takes its own in turn.
        """
        if not self.may_keep_more(agenda):
            return agenda
        cases = self.goal_mutexes.most_kept(agenda.jobs, agenda.kept).cases
        best = agenda
        untried = {assignment.job: assignment.robot for assignment in agenda.assignments if assignment.job in cases}
        while undone := [job for job in untried if job not in agenda.kept]:
            job = undone[-1]
            robots = self._robots_for(job, untried.pop(job), agenda)
            kept = {other: way for other, way in agenda.kept.items() if other in cases}
            agendas = (
                self._again(agenda, Assignment(job, robot), cases[job], kept, effort, budget) for robot in robots
            )
            agenda = next(filter(None, agendas), agenda)
            best = min(best, agenda, key=lambda each: each.rank)
        return best

    def may_keep_more(self, agenda: Agenda) -> bool:
        """Whether it undoes more goals than it is proven that it must."""
        return agenda.rank.losses > 0 and agenda.rank.losses > self.goal_mutexes.least_losses(agenda.jobs)

    def entered(self, agenda: Agenda, assignment: Assignment, plan: Plan) -> Agenda | None:
        """With a plan that meets the job's goal, for the first time or again. None if it misses a window."""
        job = assignment.job
        robot = assignment.robot
        terms = self.workload.terms[job]
        before = self._refill_before(job, robot, plan) if terms.release else ()
        options = self.segmenter.options(None, robot, agenda.state, before)
        state = self.layout.grounding.replay(agenda.state, before)
        task = self.workload.jobs[job][robot]
        options += self.segmenter.cut(job, task, state, plan[len(before) :], terms, self.workload.is_in_line(job))
        if job not in agenda.jobs:
            return self._with_options(agenda, (*agenda.assignments, assignment), robot, plan, options)
        return self._with_options(agenda, agenda.assignments, robot, plan, options)

    def with_errands(self, agenda: Agenda, robot: str, plan: Plan) -> Agenda | None:
        """With a plan that belongs to no job."""
        options = self.segmenter.options(None, robot, agenda.state, plan)
        return self._with_options(agenda, agenda.assignments, robot, plan, options)

    def reordered(self, agenda: Agenda, options: Sequence[Option]) -> Agenda:
        """With its own options in another order in which they can run."""
        state = agenda.start
        for option in options:
            state = self.segmenter.after(state, option)
        timetable, _ = Timetable().add(options, joins=False)
        return self._ranked(replace(agenda, state=self._with_clock_of(agenda.state, state), timetable=timetable))

    def outcome(self, agenda: Agenda) -> Condition:
        """Basic literals that settle the kept goals and `every_goal`, as the agenda leaves them."""
        goals = [self.layout.grounding.goal(self.layout.tasks.every_goal)]
        goals += [self.planner.goals[job] for job in agenda.kept]
        atoms = union(self.segmenter.witness(goal, agenda.state) for goal in goals)
        return Condition.of(agenda.state, atoms & ~self.segmenter.windows.atoms)

    def as_one_task(self, agenda: Agenda) -> Task:
        """It asks for nothing, and has the `after` of each goal that still holds."""
        tasks = [self.workload.jobs[each.job][each.robot] for each in agenda.assignments if each.job in agenda.kept]
        idle = self.layout.tasks.idle(agenda.assignments[0].robot)
        return idle._replace(after=sum((task.after for task in tasks), ()))

    def left_by(self, agenda: Agenda) -> State:
        """What later tasks are taken to find."""
        return self.layout.dynamics.finish(self.as_one_task(agenda), agenda.state)

    def is_about_robots(self, job: int) -> bool:
        """Whether its goal says only where robots are or what state they are in, which any later job would disturb."""
        atoms = self.segmenter.atoms_of(self.planner.goals[job])
        return bool(atoms) and not atoms & ~(self._fixtures.of_robots & ~self.goal_mutexes.one_way)

    def _robots_for(self, job: int, first: str, agenda: Agenda) -> list[str]:
        """The others follow as they become free."""
        return sorted(self.workload.jobs[job], key=lambda robot: (robot != first, agenda.timetable.free_at(robot)))

    def _again(
        self,
        agenda: Agenda,
        assignment: Assignment,
        case: Condition,
        kept: Mapping[int, Way],
        effort: Effort,
        budget: Budget,
    ) -> Agenda | None:
        goal = self.planner.goal(assignment)
        if self.goal_mutexes.least_clashing(goal, kept.values())[1]:
            goal = goal.also(self.goal_mutexes.without_heads(case))
        return self._with_job(agenda, assignment, goal, kept, effort, budget)

    def _with_job(
        self,
        agenda: Agenda,
        assignment: Assignment,
        goal: Goal,
        kept: Mapping[int, Way],
        effort: Effort,
        budget: Budget,
        known: Plan | None = None,
    ) -> Agenda | None:
        """It is planned from the world as it is once the robot can start, and protects what is `kept`."""
        windows = self.segmenter.windows
        events = windows.until(self.planner.start(agenda, assignment), agenda.state)
        present = replace(agenda, state=self.layout.grounding.replay(agenda.state, events), kept=kept)
        plan = self._serving(present, assignment, known)
        if plan is None:
            plan = self.planner.keeping(present.state, assignment, goal, kept, effort, budget)
        if plan is not None:
            plan = self.planner.in_time(present, assignment, plan, effort, budget)
        if plan is None:
            return None
        if not assignment.may_strand:
            plan = self.planner.safe(present, assignment, plan, effort, budget)
        return self.entered(agenda, assignment, windows.without_idle_events(events + plan, goal))

    def _with_options(
        self, agenda: Agenda, assignments: tuple[Assignment, ...], robot: str, plan: Plan, options: Sequence[Option]
    ) -> Agenda | None:
        self.entries += 1
        state = self.layout.grounding.replay(agenda.state, plan)
        timetable, slots = agenda.timetable.add(options, joins=False)
        stranded = self._stranded(agenda, self.crews.actors(plan) or [robot], state, timetable)

        is_in_time = not misses_a_window(slots)
        interleaved = self._interleaver.interleaved(agenda.start, timetable, slots, agenda.timetable.free_at(robot))
        if interleaved:
            other_timetable, other_state = interleaved
            is_better = not is_in_time or self._delay(other_timetable) < self._delay(timetable)
            if is_better and not misses_a_window(other_timetable.slots):
                timetable = other_timetable
                state = self._with_clock_of(state, other_state)
                is_in_time = True
        if not is_in_time:
            return None

        extended = replace(
            agenda,
            state=state,
            assignments=assignments,
            plan=plan,
            earlier=agenda,
            timetable=timetable,
            stranded=stranded,
            latest_job=options[-1].task if options else None,
            latest_robot=robot,
        )
        return self._ranked(extended)

    def _ranked(self, agenda: Agenda) -> Agenda:
        """With `kept` and `rank` brought up to date."""
        derived = derive(self.layout.grounding.strata, agenda.state)
        lasting = self.goal_mutexes.lasting(agenda.state)
        kept: dict[int, Way] = {}
        lost = set()
        for assignment in agenda.assignments:
            way = agenda.kept.get(assignment.job)
            if way is None or not way.holds(derived):
                way = way_of(self.planner.goals[assignment.job], derived, lasting)
            if way is None:
                lost.add(self.goal_mutexes.likeness[assignment.job])
            else:
                kept[assignment.job] = way
        slots = agenda.timetable.slots
        rank = Rank(
            left_out=len(self.workload.jobs) - len(agenda.assignments),
            losses=len(lost),
            lateness=lateness(slots),
            stranded=len(agenda.stranded),
            makespan=agenda.timetable.makespan,
            cost=plan_cost([action for slot in slots for action in slot.option.plan]),
        )
        return replace(agenda, kept=kept, rank=rank)

    def _stranded(self, agenda: Agenda, actors: Sequence[str], state: State, timetable: Timetable) -> frozenset[str]:
        if not self._has_future:
            return frozenset()
        stranded = {
            robot for robot in actors if self.planner.recharging.is_stranded(robot, state, timetable.free_at(robot))
        }
        return agenda.stranded.difference(actors) | stranded

    def _delay(self, timetable: Timetable) -> tuple[int, int]:
        return lateness(timetable.slots), sum(map(timetable.free_at, self.layout.robots))

    def _with_clock_of(self, planned: State, state: State) -> State:
        """Options hold no events, so what those have done is taken from the state that was planned."""
        atoms = self.segmenter.windows.atoms
        return state & ~atoms | planned & atoms

    def _refill_before(self, job: int, robot: str, plan: Plan) -> Plan:
        """The start of a plan, if that is a trip to a refill. It need not wait for the job's release."""
        length = 0
        for step, action in enumerate(plan, 1):
            if action.writes & (self._things | self.segmenter.atoms_of(self.planner.goals[job])):
                break
            if self.planner.recharging.is_refill(robot, action):
                length = step
        return plan[:length]

    def _serving(self, agenda: Agenda, assignment: Assignment, plan: Plan | None) -> Plan | None:
        """An earlier plan, fitted to the fixtures, if it still runs and serves."""
        if plan is None:
            return None
        refitted = self._fixtures.refitted(agenda.state, self.segmenter.windows.without_past_events(plan, agenda.state))
        return refitted[0] if refitted and self.planner.serves(agenda, assignment, refitted[1]) else None

    def _with_reserves(self, assignments: Sequence[Assignment]) -> list[Assignment]:
        """Only a robot's last job may strand it, and only if no task will come after that."""
        last = {assignment.robot: assignment.job for assignment in assignments}
        return [each._replace(may_strand=not self._has_future and last[each.robot] == each.job) for each in assignments]


def _shared_beginning(one: Sequence[Batch], other: Sequence[Batch]) -> int:
    """Its length."""
    for place, (first, second) in enumerate(zip(one, other, strict=False)):
        if first != second:
            return place
    return min(len(one), len(other))
