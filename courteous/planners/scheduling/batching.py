"""One plan for several jobs of a robot, which may then fetch two towels in one trip.

The jobs are planned one by one, which chooses the things for each. That plan is improved as a whole, and then split
where each goal comes to hold.
"""

from courteous.domains.grounding.states import Condition, Goal, Plan, State, derive
from courteous.domains.grounding.ways import way_of
from courteous.domains.scenarios.layout import Layout
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agendas import Agenda, Assignment, Batch
from courteous.planners.scheduling.crews import Crews
from courteous.planners.scheduling.job_plans import JobPlanner
from courteous.planners.scheduling.workload import Workload


class Batcher:
    def __init__(self, layout: Layout, workload: Workload, planner: JobPlanner, crews: Crews) -> None:
        self._grounding = layout.grounding
        self._workload = workload
        self._planner = planner
        self._crews = crews

    def parts(self, agenda: Agenda, batch: Batch, budget: Budget) -> list[tuple[Assignment, Plan]] | None:
        """Each job with its part of the plan, in the order reached. None if they do not go together."""
        robot = batch[0].robot
        releases = [self._workload.terms[assignment.job].release for assignment in batch]
        if max(releases) > max(min(releases), agenda.timetable.free_at(robot)):
            return None  # work for one would start before its release
        one_by_one = self._one_by_one(agenda, batch, budget)
        if one_by_one is None:
            return None
        plan, goal = one_by_one
        plan = self._crews.improved({robot, *self._crews.actors(plan)}, agenda.state, goal, plan, budget)

        states = [agenda.state]
        for action in plan:
            states.append(self._grounding.replay(states[-1], [action]))
        steps = {assignment: self._reached_at(assignment, states) for assignment in batch}
        in_order = sorted(batch, key=steps.__getitem__)
        if self._planner.undone(agenda.kept, states[-1]) or self._leaves_the_line(in_order):
            return None
        ends = [*(steps[assignment] for assignment in in_order[:-1]), len(plan)]
        pieces = [plan[first:last] for first, last in zip([0, *ends], ends, strict=False)]
        return [(each._replace(is_batched=place > 0), pieces[place]) for place, each in enumerate(in_order)]

    def _one_by_one(self, agenda: Agenda, batch: Batch, budget: Budget) -> tuple[Plan, Goal] | None:
        """With the goal that asks for all that they reached, in the ways that they did."""
        planner = self._planner
        state = agenda.state
        kept = dict(agenda.kept)
        plan: Plan = ()
        for assignment in batch:
            own = planner.keeping(state, assignment, planner.goal(assignment), kept, Effort.LABEL, budget)
            if own is None:
                return None
            plan += own
            state = self._grounding.replay(state, own)
            derived = derive(self._grounding.strata, state)
            way = way_of(planner.goal(assignment), derived, planner.goal_mutexes.lasting(state))
            assert way is not None
            kept[assignment.job] = way
        ways = [kept[assignment.job] for assignment in batch]
        if not all(way.holds(derived) for way in ways):
            return None
        return plan, planner.goal_mutexes.protecting(Goal((Condition(),)), ways)

    def _reached_at(self, assignment: Assignment, states: list[State]) -> int:
        """The first step from which its goal holds to the end."""
        goal = self._planner.goal(assignment)
        step = len(states) - 1
        while step and self._grounding.meets(goal, states[step - 1]):
            step -= 1
        return step

    def _leaves_the_line(self, batch: list[Assignment]) -> bool:
        line = [assignment.job for assignment in batch if self._workload.is_in_line(assignment.job)]
        return line != sorted(line)
