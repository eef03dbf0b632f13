"""The task with its registers set aside: every test passes, and a cost that depends on one is 0.

Each real plan is still a plan, so the loose task's least cost is a lower bound. Where batteries are ample, its best
plan is the answer, and comes with all the speed and the proofs of a classical task.
"""

from collections.abc import Sequence

from courteous.domains.grounding.registers import Test
from courteous.domains.grounding.states import Action, Goal, Strata, union


def tests_in(strata: Strata) -> int:
    return union(head for layer in strata for head, body in layer if isinstance(body, Test))


def loose_actions(actions: Sequence[Action], strata: Strata) -> tuple[Action, ...] | None:
    """None if an effect or an axiom depends on a test, since that may cut either way."""
    tests = tests_in(strata)
    conditions = [*(e.condition for a in actions for e in a.conditional), *(b for layer in strata for _, b in layer)]
    if any(condition.atoms & tests for condition in conditions):
        return None
    loose = (a._replace(precondition=a.precondition.within(~tests), updates=(), price=()) for a in actions)
    return tuple(dict.fromkeys(loose))


def loose_goal(goal: Goal, strata: Strata) -> Goal:
    """A goal that has tests does without its own axioms."""
    tests = tests_in(strata)
    if not tests and not tests_in((goal.axioms,)):
        return goal
    ignored = tests | union(head for head, _ in goal.axioms)
    return Goal(tuple(dict.fromkeys(case.within(~ignored) for case in goal.cases)))


def reads_registers(actions: Sequence[Action], strata: Strata, goal: Goal) -> bool:
    return bool(tests_in((*strata, goal.axioms))) or any(action.price for action in actions)
