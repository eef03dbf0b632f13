"""The execution monitor, of the plans that are under way: what they will leave, and who waits for whom.

Each plan is made from the state that the earlier ones will leave. Each of its actions is an option, which waits for the
earlier plans' options that it excludes. So whatever the order of the reports, the outcome is that of taking turns.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from courteous.domains.grounding.states import Goal, Plan, State, union
from courteous.domains.pddl.atoms import unspell
from courteous.domains.pddl.formulas import read_goal
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.jobs import Job
from courteous.domains.scenarios.keeping import delivered
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.execution.ledger import Pending
from courteous.planners.execution.progress import Progress, Rest
from courteous.planners.scheduling.options import Option
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.system.errors import InputError
from courteous.system.memo import Memo


class Ahead(NamedTuple):
    """What is left of a plan that can run."""

    pending: Pending
    task: Task
    rest: Rest
    options: Sequence[Option]  # one for each action of the rest, and one that closes the task
    whole: Option  # which excludes all that any of them does
    clear: int  # so many of them wait for no other plan
    left: State  # once it is closed

    @property
    def first(self) -> int:
        """The step at which the rest begins."""
        return len(self.pending.plan) - len(self.rest.plan)

    @property
    def running(self) -> Sequence[Option]:
        return self.options[: max(0, self.pending.released - self.first)]

    @property
    def reach(self) -> int:
        """So many of the plan's actions may have run by now."""
        pending = self.pending
        return pending.released if pending.is_dispatched else min(len(pending.plan), self.first + self.clear)


class Prospect(NamedTuple):
    state: State  # once all plans that can run have run
    ahead: Sequence[Ahead]
    plans: tuple[Pending, ...]  # with the others marked as broken

    def of(self, pending: Pending) -> Ahead | None:
        return next((each for each in self.ahead if each.pending.id == pending.id), None)

    def excluded_by(self, options: Iterable[Option]) -> list[Ahead]:
        whole = reduce(Option.together_with, options)
        return [each for each in self.ahead if whole.excludes(each.whole)]


class ExecutionMonitor:
    def __init__(self, layout: Layout, whereabouts: Mapping[str, int]) -> None:
        self.layout = layout
        self.progress = Progress(layout)
        self._whereabouts = whereabouts
        self._grounding = layout.grounding
        self._segmenter = Segmenter(layout)
        self.job = Memo(self._read_job, 1024)
        self._goal = Memo(self._read_goal, 256)
        self._resets_of = Memo(layout.dynamics.resets_of, 256)

    def task(self, pending: Pending) -> Task | None:
        """None if its goal names what is gone."""
        with suppress(InputError):
            return self.job(pending.goal, pending.robot)[pending.robot]
        return None

    def goal(self, task: Task) -> Goal:
        """Without `every_goal`."""
        return self._segmenter.goal(task.formula)

    def is_met(self, pending: Pending, state: State) -> bool:
        task = self.task(pending)
        return task is not None and self._grounding.meets(self.goal(task), state)

    def prospect(self, state: State, plans: Sequence[Pending]) -> Prospect:
        """A plan that is run as a whole also breaks if it now needs to wait for a robot that it was not told of."""
        ahead: list[Ahead] = []
        checked = []
        for number, pending in enumerate(plans):
            own = None if pending.is_broken else self._ahead(pending, state, plans[number + 1 :], ahead)
            awaited = [each.pending.robot for each in ahead if own and own.whole.excludes(each.whole)]
            untold = [robot for robot in awaited if robot not in pending.waits_for]
            if untold:
                pending = pending.but(waits_for=(*pending.waits_for, *untold))
            if own is None or (untold and not pending.is_dispatched):
                pending = pending.but(is_broken=True)
            else:
                ahead.append(own._replace(pending=pending))
                state = own.left
            checked.append(pending)
        return Prospect(state, ahead, tuple(checked))

    def options(self, task: Task, state: State, plan: Plan) -> list[Option]:
        """Of a new plan, for a world that is in this state before the robot's `given`."""
        crew = self.progress.robots(task.robot, map(str, plan))
        start = self.layout.dynamics.begin(task.robot, state)
        return self._segmenter.by_action(task, start, plan, crew, self._resets_of(crew), before_given=state)

    def done(self, pending: Pending, state: State, others: Sequence[Pending]) -> tuple[State, list[str]]:
        """The state after it, and the goals that errands must then leave alone."""
        rest = self.progress.rest(pending, state, is_sure=False)
        if not rest:
            raise InputError(
                f"the plan of {pending.robot} is not applicable after what was observed; report that it failed, "
                "with the number of actions that ran"
            )
        task = self.task(pending) or self.layout.tasks.idle(pending.robot)
        state = self.layout.dynamics.finish(task, rest.end, self._reset(pending, others))
        return state, self._to_keep(pending, task, rest.end, state)

    def stopped(self, pending: Pending, state: State, others: Sequence[Pending]) -> State:
        if not pending.is_begun:
            return state
        reset = self._reset(pending.but(is_abandoned=True), others)
        return self.layout.dynamics.finish(self.layout.tasks.idle(pending.robot), state, reset)

    def kept_goals(self, finished: Iterable[str], prospect: Prospect) -> list[Goal]:
        """Those of these finished tasks, and of the tasks under way, which come before a new one."""
        texts = list(finished)
        for each in prospect.ahead:
            texts += self._to_keep(each.pending, each.task, each.rest.end, each.left)
        goals = []
        for text in dict.fromkeys(texts):
            with suppress(InputError):  # it names what is gone
                goals.append(self._goal(text))
        return goals

    def _ahead(
        self, pending: Pending, state: State, later: Sequence[Pending], earlier: Sequence[Ahead]
    ) -> Ahead | None:
        task = self.task(pending)
        rest = self.progress.rest(pending, state, is_sure=True)
        if not task or not rest or not self._grounding.meets(self.goal(task), rest.end):
            return None
        reset = self._reset(pending, later)
        is_begun = pending.is_begun or len(rest.plan) < len(pending.plan)
        crew = self.progress.crew(pending)
        options = self._segmenter.by_action(task, rest.start, rest.plan, crew, reset, None if is_begun else state)
        for call in pending.plan[pending.executed : min(pending.released, len(pending.plan) - len(rest.plan))]:
            options[0] = self._segmenter.also_holding(options[0], unspell(call))  # seen, and not yet reported
        waits = (any(option.excludes(each.whole) for each in earlier) for option in options)
        clear = next((number for number, is_waiting in enumerate(waits) if is_waiting), len(options))
        left = self.layout.dynamics.finish(task, rest.end, reset)
        return Ahead(pending, task, rest, options, reduce(Option.together_with, options), clear, left)

    def _to_keep(self, pending: Pending, task: Task, end: State, state: State) -> list[str]:
        if not pending.goal or not task.keep:
            return []
        places = union(delivered(self.layout, task, end, state, self._whereabouts))
        return list(dict.fromkeys([pending.goal, *self._grounding.spell(places)]))

    def _reset(self, pending: Pending, others: Iterable[Pending]) -> int:
        """That of its robots, and of the world but for what plans under way have brought about.

        The robots of an abandoned plan stay where they are, and keep what they hold. Only marks, such as being on duty,
        are reset.
        """
        reset = self._resets_of(self.progress.crew(pending))
        if reset and pending.is_abandoned:
            reset &= ~union(self.layout.mutexes.all.sets) & ~self._grounding.numeric
        return reset and reset & ~union(map(self.progress.changed_so_far, others))

    def _read_job(self, goal: str | None, robot: str | None) -> Job:
        """With no goal, it is the robot's idle task. With no robot, it is for each that may take it."""
        tasks = self.layout.tasks
        if robot is None:
            return tasks.for_anyone(Source("goal", goal or ""))
        robot = self.layout.scenario.robot(robot)
        return {robot: tasks.idle(robot) if goal is None else tasks.for_goal(robot, Source("goal", goal))}

    def _read_goal(self, text: str) -> Goal:
        return self._grounding.goal(read_goal(Source("goal", text), self._grounding.problem.vocabulary))
