"""Makes a formula ground as a goal: its cases, with axioms of its own for the parts that would make too many."""

import math
from collections.abc import Mapping, Sequence

from courteous.domains.grounding.numeric import NumericCondition, postfix
from courteous.domains.grounding.relations import MAX_GROUND_SIZE
from courteous.domains.grounding.states import Axiom, Condition, Goal, conjoin
from courteous.domains.pddl.amounts import Amount, Arithmetic, UndefinedError, reduced
from courteous.domains.pddl.arithmetic import sign
from courteous.domains.pddl.atoms import Atom, Binding, bind
from courteous.domains.pddl.model import Comparison, Formula, Junction, Literal, Problem, Vocabulary, junctions
from courteous.system.errors import InputError

_MAX_CASES = 512  # each is a search of its own

Cases = list[Condition]


class GoalMaker:
    """For one goal."""

    def __init__(self, problem: Problem, index: Mapping[Atom, int], fluents: Mapping[Atom, int]) -> None:
        self._problem = problem
        self._index = index
        self._fluents = fluents
        self._axioms: list[Axiom] = []

    def goal(self, formula: Formula, binding: Binding) -> Goal:
        cases = tuple(self._cases(formula, binding))
        return Goal(cases, tuple(self._axioms))

    def _cases(self, formula: Formula, binding: Binding) -> Cases:
        if isinstance(formula, Comparison):
            return self._comparison(formula, binding)
        if isinstance(formula, Literal):
            return self._literal(bind(formula.atom, binding), formula.positive)
        if formula.universal:
            return self._conjunction(self._conjuncts(formula, binding))
        bindings = self._problem.vocabulary.bindings(formula.variables, binding)
        parts = (self._cases(part, inner) for inner in bindings for part in formula.parts)
        cases = list(dict.fromkeys(case for part in parts for case in part))
        return [Condition()] if Condition() in cases else cases

    def _conjuncts(self, formula: Formula, binding: Binding) -> list[Cases]:
        if not (isinstance(formula, Junction) and formula.universal):
            return [self._cases(formula, binding)]
        bindings = self._problem.vocabulary.bindings(formula.variables, binding)
        return [cases for inner in bindings for part in formula.parts for cases in self._conjuncts(part, inner)]

    def _conjunction(self, parts: Sequence[Cases]) -> Cases:
        """All parts multiplied out if that gives few cases. Else the cases are those of the largest part alone."""
        if len(parts) == 1:
            return parts[0]
        cases = [Condition()]
        for part in parts:
            cases = conjoin(cases, part)
            if len(cases) > max(_MAX_CASES, len(part)):
                break
        else:
            return cases

        largest = max(parts, key=len)
        rest = [Condition()]
        for part in parts:
            if part is not largest:
                rest = conjoin(rest, [self._named(part)] if len(part) > 1 else part)
        return conjoin(rest, largest)

    def _literal(self, atom: Atom, positive: bool) -> Cases:
        if atom in self._index:
            bit = 1 << self._index[atom]
            return [Condition(true=bit) if positive else Condition(false=bit)]
        return [Condition()] if self._problem.satisfies(Literal(atom, positive), {}) else []

    def _comparison(self, comparison: Comparison, binding: Binding) -> Cases:
        try:
            difference = reduced_to_fluents(comparison.difference, binding, self._problem, self._fluents)
        except UndefinedError:
            difference = math.nan
        if isinstance(difference, tuple | Arithmetic):
            return [self._named([NumericCondition(postfix(difference, self._fluents), comparison.signs)])]
        return [Condition()] if sign(difference) & comparison.signs else []

    def _named(self, bodies: Sequence[Condition | NumericCondition]) -> Condition:
        head = self._axioms[-1].head << 1 if self._axioms else 1 << len(self._index)
        self._axioms += [Axiom(head, body) for body in bodies]
        return Condition(true=head)


def reduced_to_fluents(amount: Amount, binding: Binding, problem: Problem, fluents: Mapping[Atom, int]) -> Amount:
    """Ground, and worked out as far as the fixed numbers allow."""
    return reduced(amount, binding, lambda term: term if term in fluents else problem.numbers.get(term))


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
