"""The plan for one job, at the end of an agenda.

A cheapest plan for the job's goal is amended in three steps. It must keep the earlier goals true, fit the windows of
timed literals, and leave its robots within reach of a refill.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from courteous.domains.grounding.states import Goal, Plan, State, derive, plan_cost
from courteous.domains.grounding.ways import Way
from courteous.domains.scenarios.layout import ANYONE, Layout
from courteous.planners.anticipation.errands.refilling import ending_at_a_refill, without_last_stretch
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agendas import Agenda, Assignment
from courteous.planners.scheduling.config import ALLOCATION
from courteous.planners.scheduling.crews import Crews
from courteous.planners.scheduling.goal_mutexes import GoalMutexes
from courteous.planners.scheduling.options import ticks
from courteous.planners.scheduling.recharging import Recharging
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.planners.scheduling.timetable import misses_a_window
from courteous.planners.scheduling.window_search import Node, WindowSearch
from courteous.planners.scheduling.workload import Workload


class JobPlanner:
    def __init__(self, layout: Layout, workload: Workload, state: State, crews: Crews, segmenter: Segmenter) -> None:
        self._layout = layout
        self._grounding = layout.grounding
        self._workload = workload
        self._crews = crews
        self._segmenter = segmenter
        self._windows = segmenter.windows
        formulas = (workload.task(job).formula for job in range(len(workload.jobs)))
        self.goals: Sequence[Goal] = [self._windows.settled(layout.grounding.goal(each)) for each in formulas]
        """By job, without `every_goal`."""
        self.goal_mutexes = GoalMutexes(layout, state, self.goals)
        self.recharging = Recharging(layout, crews, self._windows)

    def goal(self, assignment: Assignment) -> Goal:
        """With `every_goal`, and in the case that is assigned."""
        goal = self._windows.settled(self._workload.jobs[assignment.job][assignment.robot].goal)
        return goal if assignment.case is None else goal.only(goal.cases[assignment.case])

    def start(self, agenda: Agenda, assignment: Assignment) -> int:
        """The soonest that the robot can begin the job. Without robots, an action waits only for what it needs."""
        free = 0 if assignment.robot == ANYONE else agenda.timetable.free_at(assignment.robot)
        return max(free, self._workload.terms[assignment.job].release)

    def nearest_cases(self, assignment: Assignment, state: State) -> list[int]:
        cases = self.goal(assignment._replace(case=None)).cases
        return sorted(range(len(cases)), key=lambda case: cases[case].unmet(state).bit_count())[: ALLOCATION.cases]

    def serves(self, agenda: Agenda, assignment: Assignment, end: State) -> bool:
        """Whether a plan that ends in this state meets the goal, and undoes no more than it must."""
        goal = self.goal(assignment)
        if not self._grounding.meets(goal, end):
            return False
        undone = self.undone(agenda.kept, end)
        return not undone or len(undone) <= self.goal_mutexes.least_clashing(goal, agenda.kept.values())[1]

    def keeping(
        self, state: State, assignment: Assignment, goal: Goal, kept: Mapping[int, Way], effort: Effort, budget: Budget
    ) -> Plan | None:
        """A plan that undoes only such goals as clash with this one.

        The others join the goal once a plan has undone them, since a search for all of them is far slower.
        """
        goal, clashes = self.goal_mutexes.least_clashing(goal, kept.values())
        protected: dict[int, Way] = {}
        while True:
            whole = self.goal_mutexes.protecting(goal, protected.values())
            plans = self._crews.plans(assignment, state, whole, effort, budget)
            plan = next((each for each in plans if self._is_due(assignment, each)), None)
            if plan is None or not kept:
                return plan
            undone = self.undone(kept, self._grounding.replay(state, plan))
            if len(undone) <= clashes or undone <= protected.keys():
                return plan
            protected |= {job: kept[job] for job in sorted(undone)}

    def in_time(
        self, agenda: Agenda, assignment: Assignment, plan: Plan, effort: Effort, budget: Budget
    ) -> Plan | None:
        """This plan, unless it waits for an event or misses a window. Then it is the one found to end first."""
        if not any(map(self._windows.is_event, plan)) and self._fits(agenda, assignment, plan):
            return plan
        crew = {assignment.robot, *self._crews.actors(plan)}
        goal, _ = self.goal_mutexes.least_clashing(self.goal(assignment), agenda.kept.values())
        goal = self.goal_mutexes.protecting(goal, agenda.kept.values())
        without_waiting = self._crews.impatient_solver(crew).first_plan(agenda.state, goal, budget)
        known = [plan, without_waiting.plan] if without_waiting.solved else [plan]

        release = self._workload.terms[assignment.job].release
        root = Node(agenda.state, agenda.timetable, self.start(agenda, assignment))
        search = WindowSearch(self._layout, self._segmenter, self._crews.solver(crew), assignment.robot, goal, release)
        return search.plan(root, known, ALLOCATION.window_nodes[effort], budget)

    def safe(self, agenda: Agenda, assignment: Assignment, plan: Plan, effort: Effort, budget: Budget) -> Plan:
        """For each robot that it would strand, with the cheapest change that is found to avert that."""

        def strands(robot: str, plan: Plan) -> bool:
            if not self.recharging.refills(robot):
                return False
            end = self.start(agenda, assignment) + ticks(sum(map(self._layout.duration, plan)))
            return self.recharging.is_stranded(robot, self._grounding.replay(agenda.state, plan), end)

        for robot in self.actors(assignment, plan):
            if strands(robot, plan):
                others = [
                    *self.detours(agenda, assignment, robot, plan, ALLOCATION.detours, effort, budget),
                    *self._with_a_reserve(agenda, assignment, robot, effort, budget),
                ]
                plan = next((each for each in sorted(others, key=plan_cost) if not strands(robot, each)), plan)
        return plan

    def _with_a_reserve(
        self, agenda: Agenda, assignment: Assignment, robot: str, effort: Effort, budget: Budget
    ) -> Iterator[Plan]:
        """Plans that go on to a refill, without that last stretch. They may refill many times, unlike a detour."""
        for actions in self.recharging.refills(robot).values():
            goal = ending_at_a_refill(self.goal(assignment), actions)
            plan = self.keeping(agenda.state, assignment, goal, agenda.kept, effort, budget)
            if plan is None:
                continue
            plan = without_last_stretch(self._grounding, agenda.state, plan, partial(self.serves, agenda, assignment))
            if self._fits(agenda, assignment, plan):
                yield plan

    def detours(
        self, agenda: Agenda, assignment: Assignment, robot: str, plan: Plan, most: int, effort: Effort, budget: Budget
    ) -> Iterator[Plan]:
        """Plans for the same job in which this robot refills a supply. `most` is as in `Recharging.detours`."""
        goal = self.goal(assignment)

        def finish(state: State) -> Plan | None:
            return self.keeping(state, assignment, goal, agenda.kept, effort, budget)

        detours = self.recharging.detours(robot, agenda.state, self.start(agenda, assignment), plan, finish, most)
        return (each for each in detours if self._fits(agenda, assignment, each))

    def actors(self, assignment: Assignment, plan: Plan) -> list[str]:
        """Actions that name no robot are those of the job's own."""
        return self._crews.actors(plan) or [assignment.robot]

    def _fits(self, agenda: Agenda, assignment: Assignment, plan: Plan) -> bool:
        if not self._windows.events:
            return True
        release = self._workload.terms[assignment.job].release
        options = self._segmenter.options(assignment.job, assignment.robot, agenda.state, plan, release)
        return not misses_a_window(agenda.timetable.slots_for(options))

    def undone(self, kept: Mapping[int, Way], end: State) -> set[int]:
        derived = derive(self._grounding.strata, end)
        return {job for job, way in kept.items() if not way.holds(derived) and not self.goals[job].holds(derived)}

    def _is_due(self, assignment: Assignment, plan: Plan) -> bool:
        """A job for any robot does not go to one that leaves it all to others."""
        return len(self._workload.jobs[assignment.job]) == 1 or assignment.robot in self.actors(assignment, plan)
