"""Turns calls and clauses into sets of atoms: once for each value of the finite variables that they use."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from courteous.domains.grounding.calls import ALWAYS, Call, Check, Clause
from courteous.domains.grounding.quantities import Quantities
from courteous.domains.grounding.ranges import Valuation, results, settled
from courteous.domains.grounding.registers import Program, Test, program
from courteous.domains.grounding.states import Action, Condition, When, Write, union
from courteous.domains.pddl.amounts import Amount, Arithmetic, UndefinedError, reduced, terms_in
from courteous.domains.pddl.atoms import Atom, reading

_TRUE = Condition()


class Assembler:
    def __init__(self, index: Mapping[Atom, int], quantities: Quantities, head_of: Callable[[Test], int]) -> None:
        """`head_of` gives the derived atom that stands for a test."""
        self._index, self._quantities, self._head_of = index, quantities, head_of
        self._known = frozenset(quantities.terms)

    def cases(self, clause: Clause) -> list[Condition]:
        terms = sorted(set(terms_in(*(check.amount for check in clause.checks))))
        found = (self._condition(clause, each, each) for each in self._quantities.ranges.valuations(terms))
        return [case for case in found if case is not None]

    def actions(self, call: Call, is_durative: bool) -> Iterator[Action]:
        if call.shifts:
            checks = (*call.precondition.checks, *self._quantities.guards(call))
            call = call._replace(precondition=call.precondition._replace(checks=checks))
        for valuation in self._quantities.ranges.valuations(call.terms) if self._known else [{}]:
            precondition, after = (
                self._condition(call.precondition, valuation, valuation),
                results(call.shifts, valuation),
            )
            readings = [reading(term, value) for term, value in (after or {}).items()]  # type: ignore[arg-type]
            if precondition is None or after is None or not all(atom in self._index for atom in readings):
                continue
            add, delete, conditional = self._effects(call, valuation)
            if after:
                add, delete = add | self._set(readings), delete | self._set(reading(t, valuation[t]) for t in after)
            delete &= ~add
            if is_durative:  # a lock that it takes and gives back would keep a move from being seen as one
                add &= ~precondition.true | union(effect.delete for effect in conditional)
            try:
                cost, updates = self._reduced(call.cost, valuation), tuple(self._writes(call, valuation))
            except UndefinedError:
                continue
            cost, price = (0.0, self._program(cost)) if isinstance(cost, tuple | Arithmetic) else (float(cost), ())
            yield Action(call.name, precondition, add, delete, cost, conditional, updates, price)

    def _effects(self, call: Call, valuation: Valuation) -> tuple[int, int, tuple[When, ...]]:
        """What it adds and deletes in any case, and the rest."""
        changes: dict[Condition | None, list[int]] = {_TRUE: [0, 0]}
        for when, atom, is_added in call.effects:
            case = _TRUE if when is ALWAYS else self._condition(when, valuation)
            changes.setdefault(case, [0, 0])[not is_added] |= 1 << self._index[atom]
        add, delete = changes.pop(_TRUE)
        return add, delete, tuple(sorted([When(case, *own) for case, own in changes.items() if case is not None]))

    def _writes(self, call: Call, valuation: Valuation) -> Iterator[Write]:
        for term, operator, amount, clauses in call.shifts:
            cases = (self._condition(clause, valuation) for clause in clauses)
            if term not in valuation and (kept := tuple(sorted({case for case in cases if case is not None}))):
                steps = self._program(self._reduced(amount, valuation))
                yield Write(self._quantities.registers[term], operator, steps, kept)

    def _condition(self, clause: Clause, valuation: Valuation, required: Valuation | None = None) -> Condition | None:
        """None if it cannot hold."""
        true = false = 0
        for atom, positive in clause.literals:
            true, false = (true | 1 << self._index[atom], false) if positive else (true, false | 1 << self._index[atom])
        if required:
            true |= self._set(reading(*each) for each in required.items())
        if clause.checks:
            if (checks := settled(clause.checks, self._with_gaps(valuation, clause.checks))) is None:
                return None
            for comparison, amount, positive in checks:
                head = self._head_of(Test(comparison, self._program(amount)))
                true, false = (true | head, false) if positive else (true, false | head)
        return None if true & false else Condition(true, false)

    def _with_gaps(self, valuation: Valuation, checks: Sequence[Check]) -> Valuation:
        gaps = (term for term in terms_in(*(check.amount for check in checks)) if term not in self._known)
        return {**valuation, **dict.fromkeys(gaps)}  # type: ignore[dict-item]

    def _reduced(self, amount: Amount, valuation: Valuation) -> Amount:
        if isinstance(amount, float):
            return amount
        return reduced(amount, {}, lambda term: valuation.get(term, term) if term in self._known else None)

    def _program(self, amount: Amount) -> Program:
        return program(amount, self._quantities.registers)

    def _set(self, atoms: Iterable[Atom]) -> int:
        return union(1 << self._index[atom] for atom in atoms)
