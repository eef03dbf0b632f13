"""A way in which a goal holds: one conjunction, with a choice made for each `or` and `exists`."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from courteous.domains.grounding.numeric import NumericCondition
from courteous.domains.grounding.states import Axiom, Condition, Goal, conjoin, union


class Way(NamedTuple):
    literals: Condition = Condition()  # none is of a goal's own derived atoms
    tests: tuple[NumericCondition, ...] = ()

    @property
    def atoms(self) -> int:
        return self.literals.atoms | union(test.atoms for test in self.tests)

    def holds(self, derived: int) -> bool:
        """`derived` is a state with the domain's derived atoms."""
        return self.literals.holds(derived) and all(test.holds(derived) for test in self.tests)


def way_of(goal: Goal, derived: int, at_hand: int = 0) -> Way | None:
    """One that adds few atoms to those `at_hand`. It is None if the goal does not hold."""
    derived = goal.derive(derived)
    literals = next((case for case in goal.cases if case.holds(derived)), None)
    if literals is None:
        return None

    # The goal's own axioms are never negated, and each is defined before it is used.
    tests = []
    for head, axioms in groupby(reversed(goal.axioms), key=lambda axiom: axiom.head):
        if not head & literals.true:
            continue
        known = literals.atoms | at_hand
        bodies = [body for _, body in axioms if body.holds(derived)]
        body = min(bodies, key=lambda each: (each.atoms & ~known).bit_count())
        literals = literals.within(~head)
        if isinstance(body, Condition):
            literals = literals.also(body)
        else:
            tests.append(body)
    return Way(literals, tuple(tests))


def with_ways(goal: Goal, case: Condition, ways: Iterable[Way], atom_count: int) -> Goal:
    """One case of a goal, with these ways too. Their tests are added to its axioms."""
    axioms = list(goal.axioms)
    for way in ways:
        case = case.also(way.literals)
        for test in way.tests:
            head = next((head for head, body in axioms if body == test), None)
            if head is None:
                head = axioms[-1].head << 1 if axioms else 1 << atom_count
                axioms.append(Axiom(head, test))
            case = case.also(Condition(head))
    return Goal(tuple(conjoin([case], [Condition()])), tuple(axioms))
