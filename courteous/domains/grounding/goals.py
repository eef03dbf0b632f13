"""Makes a formula ground as a goal: its cases, with axioms of its own for the parts that would make too many."""

import math
from collections.abc import Mapping, Sequence

from courteous.domains.grounding.assembler import Assembler
from courteous.domains.grounding.calls import Check, Clause, Values
from courteous.domains.grounding.quantities import Quantities
from courteous.domains.grounding.registers import Test
from courteous.domains.grounding.states import Axiom, Condition, Goal, conjoin
from courteous.domains.grounding.translator import MAX_GROUND_SIZE
from courteous.domains.pddl.atoms import Atom, Binding, bind
from courteous.domains.pddl.model import Comparison, Formula, Literal, Problem, Vocabulary, junctions
from courteous.system.errors import InputError

MAX_CASES = 512


class GoalMaker:
    """For one goal."""

    def __init__(
        self,
        problem: Problem,
        index: Mapping[Atom, int],
        quantities: Quantities,
        values: Values,
        tests: Sequence[Axiom],
    ) -> None:
        """`tests` are the domain's, whose heads follow the atoms of `index`."""
        self._problem, self._index, self._quantities, self._values = problem, index, quantities, values
        self._heads, self._first_head = {test: head for head, test in tests}, 1 << len(index) + len(tests)
        self._axioms: list[Axiom] = []

    def goal(self, formula: Formula, binding: Binding) -> Goal:
        cases = tuple(self._cases(formula, binding))
        return Goal(cases, tuple(self._axioms))

    def _cases(self, formula: Formula, binding: Binding) -> list[Condition]:
        if isinstance(formula, Comparison):
            if isinstance(check := Check.of(formula, binding, self._values), bool):
                return [Condition()] * check
            return Assembler(self._index, self._quantities, self._head_of).cases(Clause((), (check,)))
        if isinstance(formula, Literal):
            return self._literal(bind(formula.atom, binding), formula.positive)
        bindings = self._problem.vocabulary.bindings(formula.variables, binding)
        parts = (self._cases(part, inner) for inner in bindings for part in formula.parts)
        if not formula.universal:
            cases = list(dict.fromkeys(case for part in parts for case in part))
            return [Condition()] if Condition() in cases else cases
        cases = [Condition()]
        for part in parts:
            too_many = len(part) > 1 and len(cases) * len(part) > MAX_CASES
            cases = conjoin(cases, [Condition(self._named(part))] if too_many else part)
        return cases

    def _literal(self, atom: Atom, positive: bool) -> list[Condition]:
        if atom in self._index:
            bit = 1 << self._index[atom]
            return [Condition(bit, 0) if positive else Condition(0, bit)]
        return [Condition()] if self._problem.satisfies(Literal(atom, positive), {}) else []

    def _head_of(self, test: Test) -> int:
        return self._heads.get(test) or self._heads.setdefault(test, self._named([test]))

    def _named(self, bodies: Sequence[Condition | Test]) -> int:
        head = self._axioms[-1].head << 1 if self._axioms else self._first_head
        self._axioms += [Axiom(head, body) for body in bodies]
        return head


def check_size(formula: Formula, problem: Problem) -> None:
    if any(part.variables for part in junctions(formula)) and _size(formula, problem.vocabulary) > MAX_GROUND_SIZE:
        raise InputError(
            f"{problem.origin}: the quantifiers of a goal or effect expand past the limit of {MAX_GROUND_SIZE:,} atoms"
        )


def _size(formula: Formula, vocabulary: Vocabulary) -> int:
    if isinstance(formula, Literal):
        return 1
    counts = (len(vocabulary.members(variable.types)) for variable in formula.variables)
    return math.prod(counts) * max(1, sum(_size(part, vocabulary) for part in formula.parts))
