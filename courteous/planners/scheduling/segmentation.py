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
from courteous.domains.grounding.states import EVERY_ATOM, Action, Condition, Goal, Plan, State, bits, derive, union
from courteous.domains.grounding.ways import way_of
from courteous.domains.pddl.atoms import Atom
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.scheduling.options import ANY_TIME, SEPARATION, TICKS, Option, Window, ticks
from courteous.planners.scheduling.read_write_sets import ReadWriteSets
from courteous.planners.scheduling.windows import Windows
from courteous.planners.scheduling.workload import Terms
from courteous.system.memo import Memo


class _Change(NamedTuple):
    classes: frozenset[str]
    plan: Plan
    reads: int
    writes: int
    before: State
    after: State
    window: Window = ANY_TIME


class Segmenter:
    def __init__(self, layout: Layout, holds_robots: bool = True) -> None:
        """Unless options hold their robots, only PDDL's own rules keep them apart, and each has one action."""
        self._holds_robots = holds_robots
        self._layout = layout
        self._grounding = layout.grounding
        self._read_write_sets = ReadWriteSets(layout.grounding)
        self.basic = self._read_write_sets.basic
        self.windows = Windows(layout.grounding, self._read_write_sets)
        self.goal = Memo(layout.grounding.goal, 256)  # a plan under way is cut again after every report

    @cached_property
    def _shared(self) -> int:
        """The atoms that the actions of two robots, or of none, read or write."""
        if not self._holds_robots:
            return EVERY_ATOM
        fleet = self._layout.fleet
        actions = self._grounding.actions
        nobodys = actions.where(fleet.actors < 0)
        shared = self.basic(nobodys.reads | nobodys.writes)
        seen = 0
        for robot in fleet.members:
            own = actions.where(fleet.is_by([robot]))
            atoms = self.basic(own.reads | own.writes)
            shared |= seen & atoms
            seen |= atoms
        return shared

    def cut(self, number: int, task: Task, state: State, plan: Plan, terms: Terms, is_in_line: bool) -> list[Option]:
        """For a schedule, which has no `given`, `after` or reset between tasks. The last option checks the goal.

        If others have met it, the robot need not wait for that, unless it must reach its goals in their order.
        """
        steps = list(self._steps(task.robot, state, plan))
        end = steps[-1].after if steps else state
        own = frozenset([task.robot] if plan or is_in_line else [])
        reads = self._goal_reads(task, end, own.union(*(step.classes for step in steps)), steps)
        window = self.windows.of_goal(reads, end).within(Window(terms.release))
        closing = self._option(number, [_Change(own, (), reads, 0, end, end, window)])
        return [*self._options(number, steps, terms.release), closing._replace(due=terms.due)]

    def options(self, number: int | None, robot: str, state: State, plan: Plan, release: int = 0) -> list[Option]:
        """The same for a plan that closes no task."""
        return self._options(number, list(self._steps(robot, state, plan)), release)

    def cut_again(self, option: Option, state: State, plan: Plan) -> list[Option]:
        """For a plan that takes the place of an option's own, and uses no atom that events change."""
        robot = min(option.actors)
        return self.options(option.task, robot, state, plan, option.window.earliest)

    def as_seen_by(self, option: Option, state: State) -> State:
        """Options hold no events. Their windows see to it that they find the timed atoms as they were planned for."""
        if not self.windows.timed:
            return state
        seen = option.initiation.within(self.windows.timed)
        return state & ~seen.false | seen.true

    def after(self, state: State, option: Option) -> State:
        """For an option that can start in this state."""
        if option.increments:
            return self._grounding.replay(self.as_seen_by(option, state), option.plan)
        return state & ~option.delete | option.add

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
        sets = self._read_write_sets.of_call(call)
        return option._replace(watched=option.watched | sets.reads, touched=option.touched | sets.writes)

    def _classes(self, robot: str, names: Sequence[str]) -> frozenset[str]:
        """The robots among an action's arguments, or else the task's."""
        return self._layout.fleet.members.intersection(names) or frozenset([robot])

    def _options(self, number: int | None, steps: Sequence[_Change], release: int) -> list[Option]:
        options = []
        for stretch in self._stretches([step for step in steps if not self.windows.is_event(step.plan[0])]):
            option = self._option(number, stretch)
            if option.writes & self._grounding.numeric:
                option = option.commuting_in(self._increments(option.plan))
            options.append(option._replace(window=option.window.within(Window(release))) if release else option)
        return options

    def _increments(self, plan: Plan) -> int:
        sets = [self._read_write_sets.of_call(action.call) for action in plan]
        used = union(each.reads | each.writes & ~each.increments for each in sets)
        return union(each.increments for each in sets) & ~used

    def _steps(self, robot: str, state: State, plan: Plan) -> Iterator[_Change]:
        for action in plan:
            derived = derive(self._grounding.strata, state)
            writes = union(each.add | each.delete for each in action.effects if not each.condition.unmet(derived))
            writes |= action.writes & self._grounding.numeric
            classes = self._classes(robot, action.call[1:])
            window = self.windows.of_action(action, state)
            before = state
            state = self._grounding.replay(state, [action])
            yield _Change(classes, (action,), self.basic(action.reads), writes, before, state, window)

    def _stretches(self, steps: Sequence[_Change]) -> Iterator[Sequence[_Change]]:
        first = 0
        for last, step in enumerate(steps, 1):
            pair = steps[last - 1 : last + 1]
            is_shared = any((each.reads | each.writes) & self._shared or each.window != ANY_TIME for each in pair)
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
        meanwhile = [self._read_write_sets.of_call(action.call) for action in plan if action.duration is not None]
        return Option(
            number,
            steps[0].classes if self._holds_robots else frozenset(),
            plan,
            Condition.of(before, reads),
            writes & after,
            writes & ~after,
            max(SEPARATION, duration),
            watched=union(sets.reads for sets in meanwhile),
            touched=union(sets.writes for sets in meanwhile),
            actors=steps[0].classes,
            window=steps[0].window,
            lead=lead if self._holds_robots and not writes & self._shared else None,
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
        way = way_of(goal, derive(self._grounding.strata, state), at_hand)
        if way is not None:
            return self.basic(way.atoms)
        return self.atoms_of(goal)

    def atoms_of(self, goal: Goal) -> int:
        """All the basic atoms that it reads."""
        heads = union(head for head, _ in goal.axioms)
        conditions: list[Condition | NumericCondition] = [*goal.cases, *(body for _, body in goal.axioms)]
        return self.basic(union(each.atoms for each in conditions) & ~heads)
