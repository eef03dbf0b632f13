"""Plan segmentation: cuts a task's plan into options.

Each action that reads or changes the shared world is cut off by itself, so that a robot can set off while a colleague
still has what it needs. Where that gains nothing, the timetable joins travel to the action after it. An initiation set
is read off the states that the plan passes through, which settles conditional effects and derived predicates.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from courteous.domains.grounding.effects import Effect
from courteous.domains.grounding.numeric import NumericCondition, bits_read
from courteous.domains.grounding.states import Action, Condition, Goal, Plan, State, bits, derive, union
from courteous.domains.pddl.atoms import Atom
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.scheduling.options import SEPARATION, TICKS, Option, ticks
from courteous.planners.scheduling.read_write_sets import ReadWriteSets
from courteous.system.memo import Memo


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
        self.goal = Memo(layout.grounding.goal, 256)  # a plan under way is cut again after every report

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

    def cut(self, number: int | None, task: Task, state: State, plan: Plan) -> list[Option]:
        """For a schedule, which has no `given`, `after` or reset between tasks. The last option checks the goal."""
        steps = list(self._steps(task.robot, state, plan))
        end = steps[-1].after if steps else state
        own = frozenset([task.robot])
        reads = self._goal_reads(task, end, own.union(*(step.classes for step in steps)), steps)
        closing = _Change(own, (), reads, 0, end, end)
        return [self._option(number, stretch) for stretch in (*self._stretches(steps), [closing])]

    def by_action(
        self, task: Task, start: State, plan: Plan, crew: frozenset[str], reset: int, before_given: State | None
    ) -> list[Option]:
        """An option for each action, and one that closes the task and holds all of its `crew`.

        That one checks the goal, and has the task's `after` and the reset, of which `reset` has the atoms. If the
        robot's `given` led to `start` from `before_given`, the first option has that too.
        """
        steps = list(self._steps(task.robot, start, plan))
        end = steps[-1].after if steps else start
        reads, writes = self._reads_and_writes(task.after, end)
        reads |= self._goal_reads(task, end, crew, steps, at_hand=reads)
        left = self._layout.dynamics.finish(task, end, reset)
        steps.append(_Change(crew, (), reads, writes | left ^ end, end, left))

        stretches = [[step] for step in steps]
        given = self._layout.dynamics.given[task.robot]
        if given and before_given is not None:
            reads, writes = self._reads_and_writes(given, before_given)
            stretches[0].insert(0, _Change(steps[0].classes | {task.robot}, (), reads, writes, before_given, start))
        return [self._option(None, stretch) for stretch in stretches]

    def also_holding(self, option: Option, call: Atom) -> Option:
        """One that also excludes all that this action may."""
        reads, writes = self._read_write_sets.of_call(call)
        return option._replace(watched=option.watched | reads, touched=option.touched | writes)

    def _steps(self, robot: str, state: State, plan: Plan) -> Iterator[_Change]:
        for action in plan:
            derived = derive(self._grounding.strata, state)
            writes = union(each.add | each.delete for each in action.effects if not each.condition.unmet(derived))
            writes |= action.writes & self._grounding.numeric
            classes = frozenset(action.call[1:]).intersection(self._layout.fleet.members) or frozenset([robot])
            before = state
            state = self._grounding.replay(state, [action])
            yield _Change(classes, (action,), self._basic(action.reads), writes, before, state)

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

    def _goal_reads(
        self, task: Task, end: State, held: frozenset[str], steps: Sequence[_Change], at_hand: int = 0
    ) -> int:
        """`every_goal` covers only the robots that the task holds, and the atoms that it wrote."""
        grounding = self._grounding
        general = self.witness(self.goal(self._layout.tasks.every_goal), end)
        own = union(1 << atom for atom in bits(general) if held.intersection(grounding.atoms[atom][1:]))
        written = union(step.writes for step in steps)
        return self.witness(self.goal(task.formula), end, at_hand) | general & (own | written)

    def _reads_and_writes(self, effect: Effect, state: State) -> tuple[int, int]:
        derived = derive(self._grounding.strata, state)
        writes = union(add | delete for condition, add, delete, _ in effect if condition.holds(derived))
        reads = union(bits_read(change.update.amount) for change in effect if change.update)
        return reads | union(self.witness(condition, state) for condition, *_ in effect), writes

    def witness(self, goal: Goal, state: State, at_hand: int = 0) -> int:
        """Basic atoms whose values settle whether `goal` holds.

        If it does, one way in which it does is enough. The fewer atoms that adds to those `at_hand`, the fewer
        colleagues must wait.
        """
        derived = goal.derive(derive(self._grounding.strata, state))
        heads = union(head for head, _ in goal.axioms)
        met = next((case for case in goal.cases if case.holds(derived)), None)
        if met is None:
            conditions: list[Condition | NumericCondition] = [*goal.cases, *(body for _, body in goal.axioms)]
            return self._basic(union(each.atoms for each in conditions) & ~heads)

        # The goal's own axioms are never negated, and each is defined before it is used.
        atoms = met.atoms
        for head, axioms in groupby(reversed(goal.axioms), key=lambda axiom: axiom.head):
            if head & atoms:
                reasons = [body.atoms for _, body in axioms if body.holds(derived)]
                atoms |= min(reasons, key=lambda own: (own & ~atoms & ~at_hand).bit_count(), default=0)
        return self._basic(atoms & ~heads)
