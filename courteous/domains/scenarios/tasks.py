"""One task of one robot."""

from typing import NamedTuple

from courteous.domains.grounding.effects import Effect
from courteous.domains.grounding.states import Goal
from courteous.domains.pddl.model import Formula


class Task(NamedTuple):
    robot: str
    goal_text: str  # as the scenario spells it, with the variables of `each` filled in
    after_text: str | None
    weight: float
    goal: Goal  # with `every_goal`
    after: Effect
    formula: Formula  # without `every_goal`
    keep: int = 0  # for so many tasks after it, no errand may undo `formula`
    duties: Formula | None = None  # what `goal` has of `every_goal`, if not all


def meaning(goal: Goal) -> object:
    """The same for two goals that differ only in the order of their cases.

    Python hashes an int modulo 2^61 - 1, under which atoms 61 apart collide, so the sizes go in too.
    """
    return frozenset((case, case.true.bit_length(), case.false.bit_length()) for case in goal.cases), goal.axioms
