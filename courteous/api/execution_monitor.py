"""The execution monitor, of the plans that are under way: what they will leave, and who waits for whom.

Each plan is made from the state that the earlier ones will leave, and waits for those that it is not coherent with.
So plans that do not wait for each other can be reported in any order, with the same outcome.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

from courteous.api.saved import Pending
from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Condition, Plan, State, union
from courteous.domains.pddl.atoms import unspell
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.keeping import delivered
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.candidates import Traffic
from courteous.planners.diagnosis.state_completion import StateCompletion
from courteous.planners.scheduling.options import TICKS, Option
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.system.errors import InputError


class Ahead(NamedTuple):
    """What is left of a plan that a new one must reckon with."""

    robot: str
    options: Sequence[Option]
    end: int  # in ticks from now


class Prospect(NamedTuple):
    state: State  # once all plans that can run have run
    ahead: Sequence[Ahead]
    plans: tuple[Pending, ...]  # with the others marked as broken
    kept: Sequence[str]  # the goals that errands must leave alone for their sake


class ExecutionMonitor:
    def __init__(self, layout: Layout, whereabouts: Mapping[str, int]) -> None:
        self._layout = layout
        self._whereabouts = whereabouts
        self._grounding = layout.grounding
        self._segmenter = Segmenter(layout)
        self.completion = StateCompletion(layout)

    def task(self, pending: Pending) -> Task | None:
        """None if its goal names what is gone."""
        with suppress(InputError):
            goal = pending.goal and Source("goal", pending.goal)
            return self._layout.tasks.for_goal(pending.robot, goal) if goal else self._layout.tasks.idle(pending.robot)
        return None

    def prospect(self, state: State, plans: Sequence[Pending]) -> Prospect:
        ahead: list[Ahead] = []
        checked = []
        kept: list[str] = []
        for number, pending in enumerate(plans):
            task = self.task(pending)
            rest = None if pending.is_broken else self._rest(pending, state, is_sure=True)
            if task and rest and self._grounding.meets(self._grounding.goal(task.formula), end := self._end(*rest)):
                start, plan = rest
                reset = self._reset(pending, plans[number + 1 :])
                options = self._segmenter.cut(0, task, start, plan, as_turn=True, is_begun=True, reset=reset)
                if len(plan) == len(pending.plan):
                    options += self._segmenter.cut(
                        0, self._layout.tasks.idle(task.robot), state, (), as_turn=True, reset=0
                    )[:-1]
                waited = max((each.end for each in ahead if each.robot in pending.waits_for), default=0)
                ahead.append(Ahead(pending.robot, options, waited + sum(option.duration for option in options)))
                state = self._layout.dynamics.finish(task, end, reset)
                kept += self._to_keep(pending, task, end, state)
            else:
                pending = pending.model_copy(update={"is_broken": True})
            checked.append(pending)
        return Prospect(state, ahead, tuple(checked), kept)

    def traffic(self, prospect: Prospect, task: Task) -> Traffic | None:
        """Waiting counts as much as working."""

        def delay(plan: Plan) -> float:
            return max((each.end for each in self._awaited(prospect, task, plan)), default=0) / TICKS

        busy = union(option.atoms for each in prospect.ahead for option in each.options)
        return Traffic(delay, busy) if prospect.ahead else None

    def pending(self, prospect: Prospect, task: Task, goal: str | None, plan: Plan) -> Pending:
        waits = tuple(each.robot for each in self._awaited(prospect, task, plan))
        made = Pending(robot=task.robot, goal=goal, plan=tuple(map(str, plan)), waits_for=waits)
        return self.with_course(made, prospect.state)

    def with_course(self, pending: Pending, state: State) -> Pending:
        """For a plan that has not begun. It is left as it is if it cannot run from there."""
        rest = self._rest(pending, state, is_sure=True)
        if not rest:
            return pending
        states = list(accumulate(rest[1], lambda each, action: self._grounding.replay(each, [action]), initial=rest[0]))
        facts = [set(self._grounding.spell(each)) for each in (state, *states[1:])]
        course = tuple((tuple(sorted(new - old)), tuple(sorted(old - new))) for old, new in pairwise(facts))
        return pending.model_copy(update={"course": course})

    def advanced(self, pending: Pending, state: State, executed: int) -> State:
        """Once so many of its actions have run. If what was observed since contradicts them, that has the last word."""
        if executed <= pending.executed:
            return state
        start = state if pending.executed else self._layout.dynamics.begin(pending.robot, state)
        with suppress(InvalidPlanError):
            return self._end(start, self._grounding.plan(start, pending.plan[pending.executed : executed]))
        if pending.waits_for or len(pending.course) < executed:
            why = f"it waits for {', '.join(pending.waits_for)}" if pending.waits_for else "of what was observed"
            raise InputError(f"the plan of {pending.robot} cannot have got that far, because {why}")
        forced, off_course = self._forced(pending, state, executed)
        return self.completion.reconciled(state, forced, off_course)

    def done(self, pending: Pending, state: State, others: Sequence[Pending]) -> tuple[State, list[str]]:
        """The state after it, and the goals that errands must then leave alone."""
        rest = self._rest(pending, state, is_sure=False)
        if not rest:
            raise InputError(
                f"the plan of {pending.robot} is not applicable after what was observed; report that it failed, "
                "with the number of actions that ran"
            )
        task = self.task(pending) or self._layout.tasks.idle(pending.robot)
        end = self._end(*rest)
        state = self._layout.dynamics.finish(task, end, self._reset(pending, others))
        return state, self._to_keep(pending, task, end, state)

    def stopped(self, pending: Pending, state: State, others: Sequence[Pending]) -> State:
        """The robots stay where they are, and keep what they hold. Only marks, such as being on duty, are reset."""
        if not pending.executed:
            return state
        bodily = union(self._layout.mutexes.all.sets) | self._grounding.numeric
        return self._layout.dynamics.finish(
            self._layout.tasks.idle(pending.robot), state, self._reset(pending, others) & ~bodily
        )

    def _to_keep(self, pending: Pending, task: Task, end: State, state: State) -> list[str]:
        if not pending.goal or not task.keep:
            return []
        places = union(delivered(self._layout, task, end, state, self._whereabouts))
        return list(dict.fromkeys([pending.goal, *self._grounding.spell(places)]))

    def _awaited(self, prospect: Prospect, task: Task, plan: Plan) -> list[Ahead]:
        if not prospect.ahead:
            return []
        reset = self._layout.dynamics.resets_of(self._robots(task.robot, map(str, plan)))
        own = self._segmenter.cut(0, task, prospect.state, plan, as_turn=True, reset=reset)
        return [each for each in prospect.ahead if any(one.excludes(other) for one in own for other in each.options)]

    def _rest(self, pending: Pending, state: State, is_sure: bool) -> tuple[State, Plan] | None:
        """The actions that are left, with the state before them. An observation may show that more have run.

        Someone else may have put a thing where the plan would, so only a sight of the robot itself `is_sure`.
        """
        starts = [(pending.executed, state if pending.executed else self._layout.dynamics.begin(pending.robot, state))]
        robots = self._robots(pending.robot, pending.plan)
        for step, changes in enumerate(pending.course if any(pending.seen) else (), 1):
            signs = [atom for side, seen in zip(changes, pending.seen, strict=True) for atom in side if atom in seen]
            if step > pending.executed and any(not is_sure or robots & set(unspell(atom)) for atom in signs):
                forced, off_course = self._forced(pending, state, step)
                starts += [] if off_course.unmet(forced) or self._clashes(forced, state) else [(step, forced)]
        for step, start in starts:
            with suppress(InvalidPlanError):
                return start, self._grounding.plan(start, pending.plan[step:])
        return None

    def _forced(self, pending: Pending, state: State, executed: int) -> tuple[State, Condition]:
        """The state with the planned effects of so many actions, and the observations that none of them explains."""
        grounding = self._grounding
        forced = state
        for added, deleted in pending.course[pending.executed : executed]:
            forced = forced & ~(self._set(deleted) & ~grounding.numeric) & ~self._numbers(added) | self._set(added)
        read = self._numbers(pending.seen[0]) & grounding.numeric  # a meter knows better than the plan
        true, false = (
            self._set(set(seen).difference(*(step[side] for step in pending.course[:executed]))) & ~grounding.numeric
            for side, seen in enumerate(pending.seen)
        )
        return forced & ~read | state & read, Condition(true & state, false & ~state)

    def _numbers(self, atoms: Iterable[str]) -> int:
        """All the atoms of the numbers that these are readings of."""
        own = self._set(atoms)
        return union(each for each in self._grounding.numbers.values() if each & own)

    def _clashes(self, forced: State, state: State) -> bool:
        groups = self._layout.mutexes.all
        return bool(((groups.counts(forced) > 1) & (groups.counts(state) <= 1)).any())

    def _end(self, start: State, plan: Plan) -> State:
        return self._grounding.replay(start, plan)

    def _reset(self, pending: Pending, others: Iterable[Pending]) -> int:
        """That of its robots, and of the world but for what plans under way have brought about."""
        theirs = (atom for each in others for step in each.course[: each.executed] for side in step for atom in side)
        return self._layout.dynamics.resets_of(self._robots(pending.robot, pending.plan)) & ~(
            self._set(theirs) & ~self._grounding.numeric
        )

    def _robots(self, robot: str, plan: Iterable[str]) -> frozenset[str]:
        return self._layout.fleet.members.intersection(name for call in plan for name in unspell(call)[1:]) | {robot}

    def _set(self, atoms: Iterable[str]) -> int:
        return self._grounding.state(filter(self._grounding.knows, map(unspell, atoms)))
