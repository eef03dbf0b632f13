"""Goal mutexes: which goals can hold together, as far as the domain's mutex groups tell."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce

from courteous.domains.grounding.states import Condition, Goal, State
from courteous.domains.scenarios.layout import Layout
from courteous.planners.scheduling.config import ALLOCATION
from courteous.system.memo import Memo


def conjunction(conditions: Iterable[Condition]) -> Condition:
    return reduce(Condition.also, conditions, Condition())


class GoalMutexes:
    def __init__(self, layout: Layout, state: State) -> None:
        groups = layout.mutexes.holding_in(state)
        self._denied = Memo(lambda case: case.false | groups.rivals(case.true), 2**16)
        self.compatible_cases = Memo(self._compatible_cases, 4096)

    def clash(self, one: Condition, other: Condition) -> bool:
        return bool(self._denied(one) & other.true or self._denied(other) & one.true)

    def keeping(self, goal: Goal, kept: Mapping[int, Condition]) -> Goal:
        """The cases of `goal` that clash with the fewest of `kept`, each with all the rest."""
        rests = [[each for each in kept.values() if not self.clash(case, each)] for case in goal.cases]
        most = max(map(len, rests), default=0)
        pairs = zip(goal.cases, rests, strict=True)
        return Goal(tuple(conjunction([case, *rest]) for case, rest in pairs if len(rest) == most), goal.axioms)

    def _compatible_cases(self, ways: tuple[Sequence[Condition], ...]) -> Condition | bool:
        """One case of each, with no clash and the earlier cases preferred. Else whether there may yet be such."""
        stack: list[tuple[Condition, Iterator[Condition]]] = [(Condition(), iter(ways[0]))]
        for _ in range(ALLOCATION.case_choices):
            so_far, cases = stack[-1]
            case = next((each for each in cases if not self.clash(each, so_far)), None)
            if case is None:
                stack.pop()
            elif len(stack) == len(ways):
                return so_far.also(case)
            else:
                stack.append((so_far.also(case), iter(ways[len(stack)])))
            if not stack:
                return False
        return True
