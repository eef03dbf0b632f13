"""Compiles derived predicates and conditional effects away, where few cases result.

Plain actions have a conjunction of basic literals as precondition and unconditional effects. They keep
their calls, so a plan of plain actions is a plan of the original ones. They read no register, and so need write none.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from courteous.domains.grounding.states import Action, Condition, Goal, Strata, bits, conjoin, union

_MAX_CASES = 256
_Case = TypeVar("_Case")


class NotPlainError(Exception):
    """The definitions are recursive, the cases too many, or a register is read."""


class Unfolder:
    def __init__(self, strata: Strata) -> None:
        self._bodies: defaultdict[int, list[Condition]] = defaultdict(list)
        for head, body in (axiom for layer in strata for axiom in layer):
            self._bodies[head] += [body] if isinstance(body, Condition) else []
        self._derived, self._tests = union(self._bodies), union(h for h, own in self._bodies.items() if not own)
        self._unfolded: dict[Condition, list[Condition]] = {}
        self._open: set[Condition] = set()

    def goal(self, goal: Goal) -> Goal:
        if goal.axioms:
            raise NotPlainError
        if not self._derived:
            return goal
        return Goal(tuple(dict.fromkeys(each for case in goal.cases for each in self._cases(case))))

    def actions(self, actions: Iterable[Action]) -> tuple[Action, ...]:
        plain: list[Action] = []
        for action in actions:
            if action.price:
                raise NotPlainError
            is_plain = not action.conditional and not action.updates and not action.precondition.atoms & self._derived
            plain += [action] if is_plain else self._variants(action)
        return tuple(plain)

    def _variants(self, action: Action) -> Iterator[Action]:
        variants = [(case, action.add, action.delete) for case in self._cases(action.precondition)]
        for condition, more_added, more_deleted in action.conditional:
            branches = [(self._cases(condition), more_added, more_deleted), (self._denied(condition), 0, 0)]
            variants = _few(
                [
                    (narrower, add | added, delete | deleted)
                    for case, add, delete in variants
                    for cases, added, deleted in branches
                    for narrower in conjoin([case], cases)
                ]
            )
        for case, add, delete in variants:
            yield Action(action.call, case, add, delete & ~add, action.cost)

    def _cases(self, condition: Condition) -> list[Condition]:
        cases = [condition.within(~self._derived)]
        for atom in bits(condition.atoms & self._derived):
            cases = _few(conjoin(cases, self._literal(condition.within(1 << atom))))
        return cases

    def _denied(self, condition: Condition) -> list[Condition]:
        opposite = Condition(condition.false, condition.true)
        return [case for atom in bits(condition.atoms) for case in self._cases(opposite.within(1 << atom))]

    def _literal(self, literal: Condition) -> list[Condition]:
        if literal not in self._unfolded:
            if literal in self._open or literal.atoms & self._tests or len(self._open) > 50:
                raise NotPlainError
            self._open.add(literal)
            try:
                if literal.true:
                    cases = _few([case for body in self._bodies[literal.true] for case in self._cases(body)])
                else:
                    cases = [Condition()]
                    for body in self._bodies[literal.false]:
                        cases = _few(conjoin(cases, self._denied(body)))
            finally:
                self._open.discard(literal)
            self._unfolded[literal] = cases
        return self._unfolded[literal]


def _few(cases: list[_Case]) -> list[_Case]:
    if len(cases) > _MAX_CASES:
        raise NotPlainError
    return cases
