"""Lets a robot that waits go first, where those that it waits for will not be there for a while.

Plans take a lift in the order in which they were made. A robot at the landing would thus wait for a colleague's ride
that is minutes away. Instead, its plan moves ahead of the colleague's, and both are repaired. That trades further
actions for waiting, so it is done only in durative domains, where cost is time.
"""

from collections.abc import Mapping, Sequence

from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Pending
from courteous.planners.execution.monitor import Ahead
from courteous.planners.execution.repair import repaired
from courteous.planners.search.solver import Solver


def overtaking(execution: Execution, ahead: Ahead, solvers: Mapping[str, Solver]) -> Execution | None:
    """With this plan ahead of those that its next action waits for. It is None if that is unsafe, or does not pay."""
    layout = execution.monitor.layout
    order = execution.prospect.ahead
    place = next(number for number, each in enumerate(order) if each.pending.id == ahead.pending.id)
    first = next(number for number, each in enumerate(order) if ahead.options[0].excludes(each.whole))
    passed = order[first:place]
    if not layout.problem.is_durative or not all(_may_pass(ahead, each) for each in passed):
        return None

    swapped = _in_order(execution, [*order[:first], ahead, *passed, *order[place + 1 :]], solvers)
    if swapped is None:
        return None
    if (swapped.prospect.state ^ execution.prospect.state) & layout.grounding.numeric:
        return None  # a repair would use up a supply that the plan was counted on to leave
    return swapped if _pays(execution, swapped, ahead.pending) else None


def work_ahead(execution: Execution) -> int:
    """In ticks, of all plans together."""
    return sum(option.duration for ahead in execution.prospect.ahead for option in ahead.options)


def _may_pass(ahead: Ahead, other: Ahead) -> bool:
    """Neither may touch the other's goal, since the order of the tasks would then matter."""
    if any(map(ahead.whole.excludes, other.running)):
        return False
    return not ahead.options[-1].excludes(other.whole) and not other.options[-1].excludes(ahead.whole)


def _in_order(execution: Execution, order: Sequence[Ahead], solvers: Mapping[str, Solver]) -> Execution | None:
    monitor = execution.monitor
    asked = {each.id for each in execution.ledger.queue if each.is_adopted}
    state = execution.state
    plans: list[Pending] = []
    for ahead in order:
        pending = repaired(monitor, solvers[ahead.pending.robot], ahead, state)
        if pending is None or (pending.task in asked and pending.plan != ahead.pending.plan):
            return None
        plans.append(pending.but(waits_for=()))
        state = monitor.prospect(state, plans[-1:]).state
    swapped = execution.but(execution.ledger.but(plans=tuple(plans)))
    return None if swapped.broken or not _are_running_clear(swapped) else swapped


def _are_running_clear(execution: Execution) -> bool:
    return all(each.clear >= len(each.running) for each in execution.prospect.ahead)


def _pays(before: Execution, after: Execution, pending: Pending) -> bool:
    """The wait that is saved must outweigh what all robots lose, and a task of higher priority must lose nothing."""
    own = after.prospect.of(pending)
    if own is None or not own.clear:
        return False
    saved = before.starts[pending.id][0]
    rank = _priority(before, pending)
    for old in before.prospect.ahead:
        lost = _loss(before, after, old, own)
        if lost > 0 and _priority(before, old.pending) > rank:
            return False
        saved -= lost
    return saved > 0


def _loss(before: Execution, after: Execution, old: Ahead, overtaker: Ahead) -> int:
    """In ticks: the actions that it gains, and its wait for the overtaker's next action."""
    new = after.prospect.of(old.pending)
    assert new
    lost = sum(option.duration for option in new.options) - sum(option.duration for option in old.options)
    if old.pending.id == overtaker.pending.id:
        return lost
    starts = zip(before.starts[old.pending.id], old.options, strict=True)
    first_clash = next((start for start, option in starts if option.excludes(overtaker.options[0])), None)
    return lost if first_clash is None else lost + max(0, overtaker.options[0].duration - first_clash)


def _priority(execution: Execution, pending: Pending) -> float:
    """An idle robot's errands have the least."""
    return next((each.priority for each in execution.ledger.queue if each.id == pending.task), float("-inf"))
