"""Plan segmentation: cuts a task's plan into options.

Each action that reads or changes the shared world is cut off by itself, so that a robot can set off while a colleague
still has what it needs. Where that gains nothing, the timetable joins travel to the action after it. An initiation set
is read off the states that the plan passes through, which settles conditional effects and derived predicates.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from courteous.domains.grounding.effects import Effect
from courteous.domains.grounding.numeric import NumericCondition, bits_read
from courteous.domains.grounding.states import Action, Condition, Goal, Plan, State, bits, derive, union
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.scheduling.options import SEPARATION, TICKS, Option, ticks
from courteous.planners.scheduling.read_write_sets import ReadWriteSets


class _Change(NamedTuple):
    classes: frozenset[str]
    plan: Plan
    reads: int
    writes: int
    before: State
    after: State


class Segmenter:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._grounding = layout.grounding
        self._read_write_sets = ReadWriteSets(layout.grounding)
        self._basic = self._read_write_sets.basic

    @cached_property
    def _shared(self) -> int:
        """The atoms that the actions of two robots, or of none, read or write."""
        fleet = self._layout.fleet
        actions = self._grounding.actions
        nobodys = actions.where(fleet.actors < 0)
        shared = self._basic(nobodys.reads | nobodys.writes)
        seen = 0
        for robot in fleet.members:
            own = actions.where(fleet.is_by([robot]))
            atoms = self._basic(own.reads | own.writes)
            shared |= seen & atoms
            seen |= atoms
        return shared

    def cut(
        self,
        number: int | None,
        task: Task,
        state: State,
        plan: Plan,
        as_turn: bool,
        is_begun: bool = False,
        reset: int = -1,
    ) -> list[Option]:
        """The last option checks the goal.

        With `as_turn`, the first option includes the robot's `given`. The last then includes the task's `after` and
        the reset, and so holds every robot that the task used. A plan that `is_begun` has had its `given`.
        """
        layout = self._layout
        own = frozenset([task.robot])
        steps: list[_Change] = []
        if as_turn and not is_begun and layout.dynamics.given[task.robot]:
            reads, writes = self._reads_and_writes(layout.dynamics.given[task.robot], state)
            before = state
            state = layout.dynamics.begin(task.robot, state)
            steps.append(_Change(own, (), reads, writes, before, state))
        for action in plan:
            derived = derive(self._grounding.strata, state)
            writes = union(each.add | each.delete for each in action.effects if not each.condition.unmet(derived))
            writes |= action.writes & self._grounding.numeric
            classes = frozenset(action.call[1:]).intersection(layout.fleet.members) or own
            before = state
            state = self._grounding.replay(state, [action])
            steps.append(_Change(classes, (action,), self._basic(action.reads), writes, before, state))

        held = own.union(*(step.classes for step in steps))
        reads, writes = self._reads_and_writes(task.after if as_turn else (), state)
        reads |= self._goal_reads(task, state, held, union(step.writes for step in steps))
        left = layout.dynamics.finish(task, state, reset) if as_turn else state
        closing = _Change(held if as_turn else own, (), reads, writes | left ^ state, state, left)
        return [self._option(number, stretch) for stretch in (*self._stretches(steps), [closing])]

    def _stretches(self, steps: Sequence[_Change]) -> Iterator[Sequence[_Change]]:
        first = 0
        for last, step in enumerate(steps, 1):
            pair = steps[last - 1 : last + 1]
            is_shared = any((each.reads | each.writes) & self._shared for each in pair)
            if last == len(steps) or is_shared or steps[last].classes != step.classes:
                yield steps[first:last]
                first = last

    def _option(self, number: int | None, steps: Sequence[_Change]) -> Option:
        reads = writes = 0
        for step in steps:
            reads |= step.reads & ~writes
            writes |= step.writes
        before = steps[0].before
        after = steps[-1].after
        plan: tuple[Action, ...] = tuple(action for step in steps for action in step.plan)
        durations = [self._layout.duration(action) for action in plan]
        duration = lead = round(TICKS * sum(durations))
        if self._layout.problem.is_durative:  # each action is written out, with a pause after it
            lead = sum(map(ticks, durations)) + SEPARATION * len(plan)
            duration = lead - SEPARATION
        meanwhile = [self._read_write_sets.while_running(action) for action in plan]
        return Option(
            number,
            steps[0].classes,
            plan,
            Condition.of(before, reads),
            writes & after,
            writes & ~after,
            max(SEPARATION, duration),
            watched=union(read for read, _ in meanwhile),
            touched=union(written for _, written in meanwhile),
            lead=None if writes & self._shared else lead,
        )

    def _goal_reads(self, task: Task, end: State, held: frozenset[str], written: int) -> int:
        """`every_goal` covers only the robots that the task holds, and the atoms that it wrote."""
        grounding = self._grounding
        general = self.witness(grounding.goal(self._layout.tasks.every_goal), end)
        own = union(1 << atom for atom in bits(general) if held.intersection(grounding.atoms[atom][1:]))
        return self.witness(grounding.goal(task.formula), end) | general & (own | written)

    def _reads_and_writes(self, effect: Effect, state: State) -> tuple[int, int]:
        derived = derive(self._grounding.strata, state)
        writes = union(add | delete for condition, add, delete, _ in effect if condition.holds(derived))
        reads = union(bits_read(change.update.amount) for change in effect if change.update)
        return reads | union(self.witness(condition, state) for condition, *_ in effect), writes

    def witness(self, goal: Goal, state: State) -> int:
        """Basic atoms whose values settle whether `goal` holds."""
        derived = derive(self._grounding.strata, state)
        met = [] if goal.axioms else [case for case in goal.cases if not case.unmet(derived)][:1]
        cases: Sequence[Condition | NumericCondition] = met or [*goal.cases, *(body for _, body in goal.axioms)]
        return self._basic(union(case.atoms for case in cases) & ~union(head for head, _ in goal.axioms))
