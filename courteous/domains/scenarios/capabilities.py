"""Which robots can do a task that is for any of them, judged by the effects of their actions and with no search."""

from collections.abc import Mapping, Sequence

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.numeric import NumericCondition
from courteous.domains.grounding.states import Condition, Goal


class Capabilities:
    """A robot cannot do a task if each way to its goal needs a literal that only other robots can bring about.

    So what happens to be true at present plays no part, unless it is `given`.
    """

    def __init__(
        self, grounding: Grounding, actions_of: Mapping[str, ActionTable], given: Condition = Condition()
    ) -> None:
        self._axioms = [axiom for layer in grounding.strata for axiom in layer]
        self._derived = grounding.derived
        everyones = grounding.actions.may_bring_about
        changing = grounding.actions.writes & grounding.numeric
        self._lacking = {}
        for robot, actions in actions_of.items():
            own = actions.may_bring_about.also(given)
            numbers = changing & ~actions.writes
            self._lacking[robot] = Condition(everyones.true & ~own.true | numbers, everyones.false & ~own.false)

    def able(self, goal: Goal, robots: Sequence[str]) -> Sequence[str]:
        """If none of these can, it is all of them, so that the task is not lost and `check` reports it."""
        return [robot for robot in robots if self._can(robot, goal)] or robots

    def _can(self, robot: str, goal: Goal) -> bool:
        axioms = [*self._axioms, *goal.axioms]
        lacking = self._lacking[robot].true | self._derived
        for head, _ in goal.axioms:
            lacking |= head

        def is_possible(condition: Condition | NumericCondition) -> bool:
            if isinstance(condition, NumericCondition):
                return not condition.atoms or bool(condition.atoms & ~lacking)
            return not condition.true & lacking and not condition.false & self._lacking[robot].false

        before = None
        while lacking != before:
            before = lacking
            for head, body in axioms:
                if head & lacking and is_possible(body):
                    lacking ^= head
        return any(map(is_possible, goal.cases))
