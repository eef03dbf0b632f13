"""The dispatcher's steps for the plans that it already has: it adopts, stops and closes them."""

from courteous.planners.execution.ledger import Pending, Queued
from courteous.planners.execution.turn import Ended, Turn


def adopt_plans(turn: Turn) -> None:
    """A caller's task joins the queue, so that it is planned again if its plan breaks."""
    ledger = turn.execution.ledger
    for pending in ledger.plans:
        if pending.is_dispatched:
            continue
        task = ledger.last_task + 1 if pending.goal else None
        if task and pending.goal:
            ledger = ledger.with_task(Queued(id=task, goal=pending.goal, robot=pending.robot, is_adopted=True))
        ledger = ledger.with_plan(pending.but(is_dispatched=True, task=task))
    period = turn.rules.policy.period
    if period != ledger.period:
        ledger = ledger.but(period=period, errand_runs={})
    turn.update(ledger)


def stop_broken_plans(turn: Turn) -> None:
    """One at a time, since the running action of the first may be all that the others need."""
    while _rejudge(turn):
        pending = next(each for each in turn.execution.ledger.plans if each.is_broken)
        before = turn.execution
        turn.execution = before.withdrawing(pending) if pending.is_abandoned else before.abandoning(pending)
        turn.events.append(Ended(pending, False, before.state, turn.execution.state))


def _rejudge(turn: Turn) -> bool:
    """Returns whether a plan is still broken."""
    if turn.execution.broken:
        plans = tuple(each.but(is_broken=False) for each in turn.execution.ledger.plans)
        turn.update(turn.execution.ledger.but(plans=plans))
    return bool(turn.execution.broken)


def close_finished_plans(turn: Turn) -> None:
    while pending := finished_plan(turn):
        before = turn.execution
        turn.execution = before.done(pending)
        turn.events.append(Ended(pending, not pending.is_abandoned, before.state, turn.execution.state))
        stop_broken_plans(turn)


def finished_plan(turn: Turn) -> Pending | None:
    """One whose actions are all reported, and whose `after` need not wait."""
    for ahead in turn.execution.prospect.ahead:
        if ahead.pending.executed == len(ahead.pending.plan) and ahead.clear:
            return ahead.pending
    return None
