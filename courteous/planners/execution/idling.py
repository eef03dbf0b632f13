"""The dispatcher's step for robots with no task: it gives them errands."""

from collections.abc import Collection

from courteous.planners.anticipation import Policy
from courteous.planners.execution.config import DISPATCHING
from courteous.planners.execution.proposing import Proposed, Request
from courteous.planners.execution.turn import Turn
from courteous.planners.execution.upcoming import blocked_in, upcoming_in
from courteous.planners.settings import Planner


def give_errands(turn: Turn, otherwise_engaged: Collection[str]) -> bool:
    """Asks one idle robot for errands, and returns whether there was one to ask.

    In a large world the others wait for the next report, so that no call holds up the actions that are ready.
    """
    execution = turn.execution
    runs = execution.ledger.errand_runs
    idle = [robot for robot in turn.rules.robots if runs.get(robot, 0) < DISPATCHING.errand_runs]
    idle = [robot for robot in idle if execution.is_free(robot) and robot not in otherwise_engaged]
    idle = [robot for robot in idle if robot not in execution.ledger.stuck]
    idle = sorted(idle, key=lambda robot: runs.get(robot, 0))
    is_put_off = turn.work > DISPATCHING.idle_work and execution.ledger.plans
    if not idle or not turn.rules.runs_errands or is_put_off:
        return False

    robot = idle[0]
    policy = _idle_policy(turn)
    task = turn.chooser.layout.tasks.idle(robot)
    proposed = turn.propose(Request(task, None, policy, turn.rules.delay_weight))
    ledger = execution.ledger.but(errand_runs=runs | {robot: DISPATCHING.errand_runs})
    if not proposed.pending or not proposed.pending.plan:
        turn.update(ledger)
        return True

    # The value is fitted anew for each decision, so one errand may seem to gain by undoing another.
    added, removed = _changes_to_things(turn, proposed)
    is_undoing = added and added <= set(ledger.tidied_away)
    if is_undoing and not policy.upcoming:
        turn.update(ledger)
        return True

    tidied_away = tuple(sorted(removed.union(ledger.tidied_away)))
    turn.update(ledger.but(errand_runs=runs | {robot: runs.get(robot, 0) + 1}, tidied_away=tidied_away))
    turn.enter(proposed, proposed.pending.but(is_unasked=True))
    return True


def _changes_to_things(turn: Turn, proposed: Proposed) -> tuple[set[str], set[str]]:
    """The atoms that the plan makes true, and false, of those that `every_goal` does not make it change."""
    grounding = turn.chooser.layout.grounding
    decision = proposed.decision
    before = (decision.myopic or decision.chosen).state
    after = decision.chosen.state
    changed = (before ^ after) & turn.chooser.subjects.of_things & ~grounding.numeric
    return set(grounding.spell(after & changed)), set(grounding.spell(before & changed))


def _idle_policy(turn: Turn) -> Policy:
    policy = turn.rules.policy.for_idle(turn.rules.idle_weight)
    upcoming = [*upcoming_in(turn.execution, turn.allocator, {}), *blocked_in(turn.execution)]
    return policy._replace(upcoming=upcoming, tops_up=policy.planner is not Planner.MYOPIC)
