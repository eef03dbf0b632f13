"""The translator's actions with their numbers worked out, as far as those that never change allow."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from courteous.domains.grounding.translator import Literals, Translation
from courteous.domains.pddl.amounts import Amount, Arithmetic, UndefinedError, compares, exact, reduced, terms_in
from courteous.domains.pddl.atoms import Atom, Binding, bind, spell
from courteous.domains.pddl.model import Comparison, Problem, Schema
from courteous.system.errors import InputError

Values = Callable[[Atom], Amount | None]
"""A ground function's value; the function itself if that is left open; or None if it has none."""


class Check(NamedTuple):
    """A reduced amount compared with 0."""

    comparison: str
    amount: Amount
    positive: bool = True

    @classmethod
    def of(cls, comparison: Comparison, binding: Binding, values: Values) -> "Check | bool":
        difference = Arithmetic("-", (comparison.left, comparison.right))
        return cls(comparison.operator, difference, comparison.positive).given(values, binding)

    def given(self, values: Values, binding: Binding | None = None) -> "Check | bool":
        """Whether it holds, if these values settle that."""
        try:
            amount = reduced(self.amount, binding or {}, values)
        except UndefinedError:
            return not self.positive
        if isinstance(amount, Fraction):
            return compares(self.comparison, amount) == self.positive
        return self._replace(amount=amount)


class Clause(NamedTuple):
    """A conjunction."""

    literals: Literals
    checks: tuple[Check, ...] = ()


ALWAYS = Clause(())


class Shift(NamedTuple):
    """A ground update, which takes place if any of the cases holds."""

    term: Atom
    operator: str
    amount: Amount
    cases: tuple[Clause, ...]

    @property
    def is_sure(self) -> bool:
        return ALWAYS in self.cases


class Call(NamedTuple):
    name: Atom
    precondition: Clause
    effects: list[tuple[Clause, Atom, bool]]  # each with its condition, and whether the atom is added
    shifts: tuple[Shift, ...]
    cost: Amount

    @property
    def terms(self) -> list[Atom]:
        """The numbers that it reads or changes."""
        clauses = [self.precondition, *(e[0] for e in self.effects), *(c for s in self.shifts for c in s.cases)]
        amounts = [check.amount for clause in clauses for check in clause.checks]
        return sorted({*terms_in(self.cost, *amounts, *(each for s in self.shifts for each in (s.term, s.amount)))})


class Calls:
    def __init__(self, problem: Problem, translation: Translation, changeable: Collection[str]) -> None:
        self._problem, self._translation, self._changeable = problem, translation, changeable
        self._schemas = {schema.name: schema for schema in problem.schemas}
        self._checks: dict[tuple[Atom, bool], Check | bool] = {}
        # Floats are quicker, and exact enough for a cost that no condition reads.
        self._number = exact if any(name.startswith("=") for name in changeable) else float

    def value(self, term: Atom) -> Amount | None:
        return term if f"={term[0]}" in self._changeable else self._problem.numbers.get(term)

    def clause(self, conjunction: Literals) -> Clause | None:
        """None if it can never hold."""
        if not conjunction:
            return ALWAYS
        if not (comparisons := self._translation.comparisons):
            return Clause(conjunction)
        checks = [self._check(*literal) for literal in conjunction if literal[0][0] in comparisons]
        rest = tuple(literal for literal in conjunction if literal[0][0] not in comparisons)
        return None if False in checks else Clause(rest, tuple(c for c in checks if isinstance(c, Check)))

    def __iter__(self) -> Iterator[Call]:
        for name, conjunction, results in self._translation.actions:
            if (precondition := self.clause(conjunction)) is None:
                continue
            effects = [(when, atom, adds) for each, atom, adds in results if (when := self.clause(each)) is not None]
            schema = self._schemas[name[0]]
            try:
                yield self._call(name, schema, precondition, effects)
            except UndefinedError as missing:
                added = {atom for _, atom, is_added in results if is_added}
                is_idle = all(atom in added and (atom, True) in conjunction for _, atom, _ in results)
                self._excuse(name, schema, missing.term, is_idle)

    def _call(self, name: Atom, schema: Schema, precondition: Clause, effects: list[tuple[Clause, Atom, bool]]) -> Call:
        binding = schema.binding(name)
        updates, cases, shifts = self._translation.updates, defaultdict[Atom, list[Clause]](list), []
        for when, atom, _ in effects if updates else ():
            cases[atom] += [when] * (atom[0] in updates)
        for atom in sorted(atom for atom in cases if cases[atom]):
            update, variables = updates[atom[0]]
            own = dict(zip(variables, atom[1:], strict=True))
            amount = reduced(update.amount, own, self.value)
            shifts.append(Shift(bind(update.target, own), update.operator, amount, tuple(cases[atom])))
        amounts = {"cost": schema.cost} | ({"duration": schema.timing.duration} if schema.timing else {})
        for what, amount in reversed(amounts.items()):
            cost = reduced(amount, binding, self.value, self._number)
            if isinstance(cost, tuple | Arithmetic):
                precondition = precondition._replace(
                    checks=(*dict.fromkeys((*precondition.checks, Check(">=", cost))),)
                )
            elif not 0 <= cost < 1e100:
                fault = f"a negative {what}, {float(cost):g}" if cost < 0 else f"a {what} that is too large"
                raise InputError(f"{schema.where}: {spell(name)} has {fault}")
        effects = [effect for effect in effects if effect[1][0] not in updates] if shifts else effects
        return Call(name, precondition, effects, tuple(shifts), cost)

    def _excuse(self, name: Atom, schema: Schema, term: Atom | None, is_idle: bool) -> None:
        """An action that needs a missing number cannot be used. That is a fault, unless no plan would miss it."""
        if term is None:
            raise InputError(f"{schema.where}: {spell(name)} has a cost or amount that is undefined: it divides by 0")
        is_from_itself = len(set(term[1:])) < len(term[1:])
        if not (self._problem.bars_undefined or is_idle or is_from_itself):
            raise InputError(
                f"{schema.where}: {spell(name)} may be usable, but {self._problem.origin} gives "
                f"{spell(term)}, which it needs, no value in :init"
            )

    def _check(self, atom: Atom, positive: bool) -> Check | bool:
        if (atom, positive) not in self._checks:
            comparison = self._translation.comparisons[atom[0]]
            binding = dict(zip(comparison.atom[1:], atom[1:], strict=True))
            self._checks[atom, positive] = Check.of(replace(comparison, positive=positive), binding, self.value)
        return self._checks[atom, positive]
