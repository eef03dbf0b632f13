"""The dispatcher: it gives the queue's tasks to robots, and releases each action as soon as it may run.

The live planner and the simulator of `evaluate` both run this one dispatcher.
"""

from collections.abc import Iterator
from typing import NamedTuple

from courteous.planners.anticipation import Chooser
from courteous.planners.budget import Trace
from courteous.planners.execution.allocation import Allocator
from courteous.planners.execution.dropping import without_errands
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.housekeeping import (
    adopt_plans,
    close_finished_plans,
    finished_plan,
    stop_broken_plans,
)
from courteous.planners.execution.idling import give_errands
from courteous.planners.execution.overtaking import overtaking, work_ahead
from courteous.planners.execution.releasing import Released, released, releasing
from courteous.planners.execution.serving import QueueServer
from courteous.planners.execution.turn import Event, Rules, Turn


class Dispatched(NamedTuple):
    execution: Execution
    ready: list[Released]
    events: list[Event]  # in their order


class Dispatcher:
    def __init__(self, chooser: Chooser) -> None:
        self._chooser = chooser
        self.allocator = Allocator(chooser)

    def dispatch(self, execution: Execution, rules: Rules, time_limit: float, trace: Trace | None = None) -> Dispatched:
        """`time_limit` is for each decision. If nothing has happened since the last dispatch, nothing changes."""
        rules = rules._replace(policy=rules.policy._replace(avoids_dead_ends=True))
        turn = Turn(execution, rules, self._chooser, self.allocator, time_limit, trace)
        if not execution.ledger.is_settled or execution.ledger.period != rules.policy.period:
            _run(turn)
        return Dispatched(turn.execution, list(released(turn.execution)), turn.events)


def _run(turn: Turn) -> None:
    adopt_plans(turn)
    stop_broken_plans(turn)
    if not turn.rules.runs_errands:
        turn.execution = without_errands(turn.execution, turn.execution.ledger.plans, task=0)
    close_finished_plans(turn)

    # Each step says whether it changed a plan. One with nothing to do is then closed, which may free its robot.
    server = QueueServer(turn)
    while server.serve_next() or give_errands(turn, server.giving_way) or _release_actions(turn):
        close_finished_plans(turn)
    turn.execution = turn.execution.settled()


def _release_actions(turn: Turn) -> bool:
    """A robot that is ready is overtaken only if that saves work, as when the lift need not travel empty.

    Returns whether a plan can then be closed, as when a repair has left nothing of it.
    """
    for swapped in _overtakings(turn):
        if work_ahead(swapped) < work_ahead(turn.execution):
            turn.execution = swapped
    turn.execution = releasing(turn.execution)
    for swapped in _overtakings(turn):
        turn.execution = releasing(swapped)
    return finished_plan(turn) is not None


def _overtakings(turn: Turn) -> Iterator[Execution]:
    """For each plan that waits, as the site is by the time its turn comes."""
    for pending in turn.execution.ledger.plans:
        ahead = turn.execution.prospect.of(pending)
        if ahead and ahead.rest.plan and not ahead.clear and not ahead.pending.is_running:
            swapped = overtaking(turn.execution, ahead, turn.chooser.solvers)
            if swapped:
                yield swapped
