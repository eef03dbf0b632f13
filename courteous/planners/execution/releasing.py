"""Releases each action once it excludes no unfinished action before it, of an earlier plan or of its own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from courteous.domains.pddl.atoms import unspell
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Pending
from courteous.planners.execution.monitor import Ahead


class Released(NamedTuple):
    """An action that may run now, and has not been reported."""

    robot: str
    action: str
    duration: float
    pending: Pending
    place: int  # in that plan

    @property
    def step(self) -> int:
        return self.pending.step_at(self.place)

    @property
    def is_errand(self) -> bool:
        return self.place in self.pending.errands


def released(execution: Execution) -> Iterator[Released]:
    layout = execution.monitor.layout
    for ahead in execution.prospect.ahead:
        pending = ahead.pending
        for place in range(pending.executed, pending.released):
            action = pending.plan[place]
            robot = layout.fleet.actor_in(unspell(action)) or pending.robot
            is_seen_to_be_over = place < ahead.first
            duration = 0.0 if is_seen_to_be_over else layout.duration(ahead.rest.plan[place - ahead.first])
            yield Released(robot, action, duration, pending, place)


def releasing(execution: Execution) -> Execution:
    ledger = execution.ledger
    order = execution.prospect.ahead
    for number, ahead in enumerate(order):
        pending = ahead.pending
        is_given_due = not pending.is_begun and bool(execution.monitor.layout.dynamics.given[pending.robot])
        places = list(_clear_places(ahead, order[:number])) if ahead.clear or not is_given_due else []
        if places:
            first = max(pending.executed, pending.released)
            ledger = ledger.with_plan(pending.with_moved(places, to=first).but(released=first + len(places)))
    return execution.but(ledger)


def _clear_places(ahead: Ahead, earlier: Sequence[Ahead]) -> Iterator[int]:
    """Of the actions that are not yet released."""
    if ahead.first > ahead.pending.executed:
        return  # a robot is seen to have ended an action, and its report is awaited
    *actions, closing = ahead.options
    unfinished = None
    for place, option in enumerate(actions, ahead.first):
        waits = unfinished is not None and option.excludes(unfinished)
        if place >= ahead.pending.released and not waits and not any(option.excludes(each.whole) for each in earlier):
            yield place
        unfinished = unfinished.together_with(option) if unfinished else option
        if unfinished.classes == closing.classes:
            return
