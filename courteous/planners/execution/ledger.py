"""The ledger: the queue of tasks and the plans under way. It names things in PDDL, so it outlives any grounding."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from courteous.domains.scenarios.keeping import Kept
from courteous.planners.outcomes import Status

Atoms = tuple[str, ...]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Rewound(Record):
    """A number whose latest reading already shows actions that are not yet reported."""

    term: str
    value: float  # before those actions
    step: int  # the reading is used up once so many of the plan's actions are reported


class Pending(Record):
    """A plan under way.

    Several robots may work on one plan at once, so that its actions start and end out of order. `plan` is kept with the
    reported actions first and the running ones next. All numbers here are places in that order, but for `steps`.
    """

    id: int = 0
    robot: str
    goal: str | None  # None for an idle robot's plan
    plan: tuple[str, ...]
    errands: tuple[int, ...] = ()  # the actions that its goal does not need
    executed: NonNegativeInt = 0
    waits_for: tuple[str, ...] = ()  # for one who runs it as a whole
    is_broken: bool = False
    course: tuple[tuple[Atoms, Atoms], ...] = ()  # what each action was planned to make true, and false
    seen: tuple[Atoms, Atoms] = ((), ())  # what was observed to have become true, and false, since it was planned
    rewound: tuple[Rewound, ...] = ()

    is_dispatched: bool = False  # its actions are released one at a time
    released: NonNegativeInt = 0  # more than `executed` while actions run
    steps: tuple[int, ...] = ()  # once actions have changed places: the step by which the caller knows each
    task: int | None = None  # in the queue
    last_task: int = 0  # that had been submitted when it was planned
    is_unasked: bool = False  # the dispatcher made it for an idle robot
    is_reached: bool = False  # its goal held when nothing but errands was left of it
    is_abandoned: bool = False  # nothing is left of it but the actions that run
    begun_by: tuple[str, ...] = ()  # for the rest of a plan that failed: the robots of that plan, if it had begun
    failures: NonNegativeInt = 0  # of its next action, in a row

    @property
    def is_begun(self) -> bool:
        """Whether its robot has had its `given`."""
        return bool(self.executed or self.begun_by)

    @property
    def is_running(self) -> bool:
        return self.released > self.executed

    def having_seen(self, true: set[str], false: set[str]) -> "Pending":
        now_true = set(self.seen[0]) - false | true
        now_false = set(self.seen[1]) - true | false
        return self.but(seen=(tuple(sorted(now_true)), tuple(sorted(now_false))))

    def step_at(self, place: int) -> int:
        return self.steps[place] if self.steps else place

    def running_place(self, step: int) -> int | None:
        return next((place for place in range(self.executed, self.released) if self.step_at(place) == step), None)

    def with_places(self, places: Sequence[int]) -> "Pending":
        """With the actions that are at these places, in this order."""
        steps = tuple(map(self.step_at, places))
        return self.but(
            plan=tuple(self.plan[place] for place in places),
            course=tuple(self.course[place] for place in places) if self.course else (),
            errands=tuple(new for new, place in enumerate(places) if place in self.errands),
            steps=() if steps == tuple(range(len(steps))) else steps,
        )

    def up_to(self, place: int) -> "Pending":
        return self.with_places(range(place))

    def with_moved(self, places: Sequence[int], to: int) -> "Pending":
        """With the actions at these places, none of which is before `to`, brought forward to there."""
        others = (place for place in range(to, len(self.plan)) if place not in places)
        return self.with_places([*range(to), *places, *others])

    def abandoned(self) -> "Pending":
        """Its task, if it has one, is free for another plan."""
        return self.up_to(max(self.executed, self.released)).but(goal=None, task=None, is_abandoned=True)


class Obstacle(Record):
    """Why a task cannot be done at present."""

    status: Status
    reason: str


class Queued(Record):
    """A task, from when it is submitted until it is done or cancelled."""

    id: int
    goal: str
    robot: str | None = None  # None for any
    deadline: float | None = None
    priority: int = 0
    is_adopted: bool = False  # it stands for a plan that the caller asked for, and goes if that plan is replaced
    passes: NonNegativeInt = 0  # how often it has let a helper's own task go first
    failed_by: tuple[str, ...] = ()  # the robots that have failed at it again and again, since the last news
    obstacle: Obstacle | None = None

    @property
    def urgency(self) -> tuple[int, float]:
        """The least is served first."""
        return -self.priority, math.inf if self.deadline is None else self.deadline


class Ledger(Record):
    plans: tuple[Pending, ...] = ()  # in an order in which they could run one after another
    queue: tuple[Queued, ...] = ()  # in the order in which they are served
    withdrawn: tuple[Pending, ...] = ()  # for each robot, the last plan that was taken away while an action ran
    kept: tuple[Kept[str], ...] = ()
    completed: NonNegativeInt = 0
    last_plan: NonNegativeInt = 0  # the ids that were given out last
    last_task: NonNegativeInt = 0
    errand_runs: dict[str, int] = {}  # by idle robot, since the last news
    tidied_away: Atoms = ()  # the atoms that their errands have made false since then
    stuck: tuple[str, ...] = ()  # the robots that have failed at one action again and again since then
    period: int | None = None  # of the day, at the last dispatch
    is_settled: bool = False  # nothing has happened since the last dispatch

    def plan_of(self, robot: str) -> Pending | None:
        return next((each for each in self.plans if each.robot == robot), None)

    @property
    def waiting(self) -> list[Queued]:
        """The tasks that have no plan, in the order in which they are served."""
        planned = {each.task for each in self.plans}
        return [each for each in self.queue if each.id not in planned]

    def with_plan(self, pending: Pending, in_place_of: int | None = None) -> "Ledger":
        """It takes the place of the plan with its own id, or with that one."""
        old = pending.id if in_place_of is None else in_place_of
        return self.but(plans=tuple(pending if each.id == old else each for each in self.plans))

    def without_plan(self, pending: Pending) -> "Ledger":
        """The other plans wait for it no longer."""
        others = (each for each in self.plans if each.id != pending.id)
        return self.but(plans=tuple(each.but(waits_for=_without(each.waits_for, pending.robot)) for each in others))

    def with_withdrawn(self, pending: Pending) -> "Ledger":
        """If an action of that plan still runs, it may yet be reported."""
        if not pending.is_running:
            return self
        others = (each for each in self.withdrawn if each.robot != pending.robot)
        return self.but(withdrawn=(*others, pending.abandoned()))

    def with_task(self, queued: Queued) -> "Ledger":
        """It takes the place of the task with its id, if there is one."""
        queue = sorted([*self.without_task(queued.id).queue, queued], key=lambda each: (each.urgency, each.id))
        return self.but(queue=tuple(queue), last_task=max(self.last_task, queued.id))

    def without_task(self, task: int | None) -> "Ledger":
        return self.but(queue=tuple(each for each in self.queue if each.id != task))

    def with_obstacle(self, task: int | None, obstacle: Obstacle | None) -> "Ledger":
        return self.but(queue=tuple(each.but(obstacle=obstacle) if each.id == task else each for each in self.queue))

    def after_news(self, is_observation: bool) -> "Ledger":
        """Idle robots look for errands again, and tasks whose actions failed get new attempts.

        An observation may lift any obstacle, so all those tasks get a full search again.
        """
        queue = tuple(
            each.but(obstacle=None, failed_by=()) if is_observation or each.failed_by else each for each in self.queue
        )
        return self.but(queue=queue, errand_runs={}, tidied_away=(), stuck=())


def _without(robots: Iterable[str], robot: str) -> tuple[str, ...]:
    return tuple(name for name in robots if name != robot)
