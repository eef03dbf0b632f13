"""The numbers that can change: which are finite variables and which are registers, and their values in a state."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from fractions import Fraction

from courteous.domains.grounding.calls import Call, Check, Shift
from courteous.domains.grounding.ranges import Ranges
from courteous.domains.grounding.registers import WIDTH, fits
from courteous.domains.pddl.amounts import Arithmetic, functions_in, terms_in
from courteous.domains.pddl.atoms import Atom, is_reading, measured, reading, spell
from courteous.domains.pddl.model import Problem, formulas_of, symbols_read
from courteous.system.errors import InputError

FEW_VALUES = 12
"""For a finite variable among many searches. Each value multiplies the actions that use it."""


class Quantities:
    def __init__(
        self,
        problem: Problem,
        calls: Sequence[Call],
        outside: Sequence[Shift],
        seeds: Iterable[Atom],
        meddled: Collection[str],
        most: int,
    ) -> None:
        """`outside` are a scenario's own changes, and `seeds` further atoms that may hold."""
        shifts = [*outside, *(shift for call in calls for shift in call.shifts)]
        start = dict(measured(atom) for atom in problem.init if is_reading(atom))
        written = {shift.term for shift in shifts}
        assigned = {shift.term for shift in shifts if shift.operator == "="}
        if not problem.bars_undefined and (missing := written - assigned - start.keys()):
            raise InputError(
                f"{problem.origin} gives {spell(min(missing))} no value in :init, so nothing can change it"
            )

        starts = defaultdict(set, {term: {value} for term, value in start.items()})
        for term, value in (measured(atom) for atom in seeds if is_reading(atom)):
            starts[term].add(value)
        # A number that nothing reads is best carried along in a register, which no search then needs to look at.
        formulas = (problem.goal, *formulas_of(problem.schemas, problem.definitions))
        read = {name for formula in formulas for name in symbols_read(formula)}
        read |= {f"={name}" for call in calls for name in functions_in(call.cost)}
        read |= {f"={name}" for call in calls for c in call.precondition.checks for name in functions_in(c.amount)}
        ruled_out = {shift.term for call in calls for shift in call.shifts if not shift.is_sure}
        for term, operator, amount, _ in outside:
            if operator == "=" and isinstance(amount, Fraction):
                starts[term].add(amount)
            else:
                ruled_out.add(term)
        candidates = {t: starts[t] for t in start if t not in ruled_out and f"={t[0]}" in read}
        self.ranges = Ranges(calls, candidates, problem.init, meddled, most)
        self.terms = sorted({*starts, *written})
        """All that have a value, or can get one."""
        self.registers = {t: n for n, t in enumerate(term for term in self.terms if term not in self.ranges.values)}
        self.unset = self.registers.keys() - start.keys()
        if odd := [term for term in self.registers.keys() & start.keys() if not fits(start[term])]:
            raise InputError(f"{problem.origin}: the value of {spell(min(odd))} has too many digits to be kept exactly")

    def bit_atoms(self) -> Iterator[Atom]:
        """Stand-ins for the registers' bits, so that each is about its number's objects."""
        return ((f"={name} bit{bit}", *rest) for name, *rest in self.registers for bit in range(WIDTH))

    def readings(self, term: Atom) -> list[Atom]:
        """Those of a finite variable."""
        return [reading(term, value) for value in sorted(self.ranges.values.get(term, ()))]

    def are_within_bounds(self, facts: Collection[Atom]) -> bool:
        """Whether plans from these facts stay among the values that were found from the start's."""
        bounds = {term: own for term, own in self.ranges.bounds.items() if term in self.ranges.values}
        values = (measured(atom) for atom in facts if is_reading(atom)) if bounds else ()
        return all(bound.holds(value, facts) for term, value in values for bound in bounds.get(term, ()))

    def guards(self, call: Call) -> Iterator[Check]:
        """That what it computes is defined, where that is in doubt."""
        for term, operator, amount, _ in (shift for shift in call.shifts if shift.is_sure):
            if operator == "/":
                yield Check("/=", amount)
            if operator != "=" and term in self.unset:
                yield Check("defined", term)
            if isinstance(amount, Arithmetic) or self.unset.intersection(terms_in(amount)):
                yield Check("defined", amount)
