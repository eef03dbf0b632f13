"""A finished schedule, with what became of each task, and the check that it passes before anyone sees it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Action, Condition, Plan, State
from courteous.domains.pddl.atoms import Atom
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.scheduling.operators import Schedule
from courteous.planners.scheduling.options import SEPARATION, Option, ticks
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.planners.scheduling.timed import TimedPlan
from courteous.planners.scheduling.timetable import Slot, misses_a_window
from courteous.planners.scheduling.workload import Workload


class Span(NamedTuple):
    """Of one task, in ticks."""

    start: int
    end: int  # when its goal is reached, for the last time
    late: int


class Step(NamedTuple):
    """One action of a schedule."""

    start: int
    duration: float  # as the domain has it, and not in ticks
    action: Action
    option: Option
    is_errand: bool


class TeamSchedule(NamedTuple):
    layout: Layout
    workload: Workload
    robots: Mapping[int, str]  # by job, the one that got it. Those that are left out have none
    start: State
    last: State  # where its last action leaves the world
    end: State  # and what later tasks find, after the `after` of each goal and the reset
    schedule: Schedule
    bound: int  # no order of these options that is as little late ends sooner
    is_proven: bool  # that their order is the best
    kept: Condition  # the literals of the goals that still hold at the end
    undone: tuple[int, ...]  # the tasks whose goals are reached, and then had to give way to others
    faults: Mapping[int, str]  # why a task is left out, or is undone with no proof that one must be
    errands: frozenset[tuple[int, Atom]]  # the refills, and the actions that their tasks could do without

    @property
    def tasks(self) -> list[Task]:
        """Each is that of the robot that got it."""
        jobs = enumerate(self.workload.jobs)
        return [
            job[self.robots[number]] if number in self.robots else self.workload.task(number) for number, job in jobs
        ]

    @property
    def left_out(self) -> list[int]:
        return [job for job in range(len(self.workload.jobs)) if job not in self.robots]

    def actors(self, job: int) -> list[str]:
        """The robots that act in its plan."""
        return sorted(
            {robot for option in self.schedule.options if option.task == job and option.plan for robot in option.actors}
        )

    @property
    def plan(self) -> Plan:
        return tuple(action for option in self.schedule.expansion() for action in option.plan)

    @property
    def times(self) -> TimedPlan:
        return TimedPlan.of_steps([(step.start, step.action, step.duration) for step in self.steps])

    @property
    def steps(self) -> list[Step]:
        """Each option's actions follow each other from its start, with no stop at a checkpoint."""
        steps = []
        for start, _, option in sorted(self.schedule.slots, key=lambda slot: slot.start):
            for action in option.plan:
                duration = self.layout.duration(action)
                is_errand = option.task is None or (option.task, action.call) in self.errands
                steps.append(Step(start, duration, action, option, is_errand))
                start += ticks(duration) + (SEPARATION if self.layout.problem.is_durative else 0)
        return steps

    @property
    def spans(self) -> dict[int, Span]:
        """By task, for those that are not left out."""
        slots = self.schedule.slots
        spans = {}
        for closing in sorted((slot for slot in slots if not slot.option.plan), key=lambda slot: slot.start):
            job = closing.option.task
            assert job is not None
            awaited = [slot.end for slot in slots if slot.end <= closing.start and _brings_about(slot, closing)]
            end = max([closing.option.window.earliest, *awaited])
            start = min([end, *(slot.start for slot in slots if slot.option.task == job)])
            spans[job] = Span(start, end, max(0, end - closing.option.due.deadline) if closing.option.due else 0)
        return spans

    def check(self) -> None:
        self._check_times(self.schedule.slots)
        self._check_expansion()

    def _check_times(self, slots: Sequence[Slot]) -> None:
        """Options keep to their windows, and those that exclude each other are apart."""
        if misses_a_window(slots) or any(slot.start < slot.option.window.earliest for slot in slots):
            raise InvalidPlanError("an option starts outside its window")
        running: list[Slot] = []
        for slot in sorted(slots, key=lambda slot: slot.start):
            running = [other for other in running if slot.start < other.end + SEPARATION]
            if any(slot.option.excludes(other.option) for other in running):
                raise InvalidPlanError("two options exclude each other, and are not apart")
            running.append(slot)

    def _check_expansion(self) -> None:
        """The expansion runs as it was planned, and each goal holds when its task closes."""
        grounding = self.layout.grounding
        segmenter = Segmenter(self.layout)
        tasks = self.tasks
        state = self.start
        closed = set()
        for option in self.schedule.expansion():
            plan, state = grounding.run(segmenter.as_seen_by(option, state), (action.call for action in option.plan))
            if [action.duration for action in plan] != [action.duration for action in option.plan]:
                raise InvalidPlanError(f"{plan[0]} does not last as long as it was planned to")
            if option.task is None or option.plan:
                continue
            task = tasks[option.task]
            if not grounding.meets(grounding.goal(task.formula), state):
                raise InvalidPlanError(f"the schedule misses the goal {task.goal_text}")
            closed.add(option.task)
        if closed != self.robots.keys() or self.kept.within(~grounding.numeric).unmet(state):
            raise InvalidPlanError("the schedule ends before its goals are met")


def _brings_about(slot: Slot, closing: Slot) -> bool:
    """Whether it is of the same task, or changes what that task's goal reads."""
    option = slot.option
    return bool(option.plan) and (option.task == closing.option.task or bool(option.changes & closing.option.uses))
