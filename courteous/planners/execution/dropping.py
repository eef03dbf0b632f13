"""Drops errands for work that is due, as far as no colleague's task has come to rely on them."""

from collections.abc import Iterable, Iterator

from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Pending


def is_droppable(pending: Pending, task: int) -> bool:
    """Errands within a task's plan were weighed against the tasks then queued, and yield only to later ones."""
    is_left = any(step >= max(pending.executed, pending.released) for step in pending.errands)
    return pending.is_dispatched and is_left and (pending.goal is None or task > pending.last_task)


def without_errands(execution: Execution, plans: Iterable[Pending], task: int) -> Execution:
    """With each of these plans cut as short as it can be, for the sake of this task."""
    ids = {each.id for each in plans}
    for pending in reversed(execution.ledger.plans):
        if pending.id in ids and is_droppable(pending, task):
            execution = _cut_short(execution, pending, task)
    return execution


def _cut_short(execution: Execution, pending: Pending, task: int) -> Execution:
    """Other errands that rely on the part that is cut off are dropped too."""
    for step in _stops(execution, pending):
        shortened = execution.but(execution.ledger.with_plan(pending.up_to(step)))
        relying = [each for each in shortened.ledger.plans if each.is_broken]
        if relying:
            freed = without_errands(execution, relying, task)
            shortened = freed.but(freed.ledger.with_plan(pending.up_to(step)))
        if not shortened.broken:
            return shortened
    return execution


def _stops(execution: Execution, pending: Pending) -> Iterator[int]:
    """The steps before which it could end, with its goal and its robot's duties met."""
    ahead = execution.prospect.of(pending)
    if ahead is None:
        return
    layout = execution.monitor.layout
    crew = ahead.whole.classes
    for step, state in enumerate(execution.monitor.progress.states(ahead.rest)[:-1], ahead.first):
        goal = layout.duties.excusing(ahead.task, state, crew).goal
        if step >= pending.released and layout.grounding.meets(goal, state):
            yield step
