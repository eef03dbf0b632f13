"""Gives ground actions their numeric parts: costs, comparisons and updates.

As PDDL 2.1 has it, an action cannot be used if it needs a value that is missing, or divides by zero. Only in a
classical domain is a missing cost a fault, since there it is nearly always a slip that would make plans dearer unseen.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import ActionTable, NumericConditions, NumericEffects, Source
from courteous.domains.grounding.atoms import AtomTable
from courteous.domains.grounding.expressions import Expressions, Functions, GroundAmounts, variables_in
from courteous.domains.grounding.instantiation import Skeleton, compared_by, condition_facts, is_consistent
from courteous.domains.grounding.normal_form import NormalEffect, reads_fluents
from courteous.domains.grounding.numeric import NumericCondition
from courteous.domains.grounding.reachability import ACTION, Instances, Reachability
from courteous.domains.grounding.relations import Bindings
from courteous.domains.grounding.states import Axiom
from courteous.domains.pddl.amounts import Amount, Arithmetic, terms_read
from courteous.domains.pddl.arithmetic import OPERATORS, SIGNS, UNDEFINED
from courteous.domains.pddl.atoms import Atom, bind, is_reading, measured, spell
from courteous.domains.pddl.happenings import SHORTEST_DURATION, interferences
from courteous.domains.pddl.model import Comparison, Problem, Schema, Update
from courteous.system.arrays import Bools, Ints, Lists, concatenated
from courteous.system.errors import InputError
from courteous.system.loading import checkpoint

_LARGEST_COST = 1e100  # so that no sum of costs overflows
_NAMED = 3  # values in a note


class _Rows(NamedTuple):
    """Some instances of one action, with their rows in the table."""

    schema: Schema
    bindings: Bindings
    rows: Ints

    def where(self, is_kept: Bools) -> "_Rows":
        return _Rows(self.schema, self.bindings.where(is_kept), self.rows[is_kept])


class Pricing:
    """`table` has the actions that can be used, `axioms` those that compare numbers, and `notes` what is missing."""

    def __init__(
        self,
        problem: Problem,
        reachability: Reachability,
        skeleton: Skeleton,
        atoms: AtomTable,
        fluents: Mapping[Atom, int],
    ) -> None:
        self._problem = problem
        self._reachability = reachability
        self._skeleton = skeleton
        self._atoms = atoms
        self._functions = Functions(reachability.objects, problem.numbers, fluents)
        is_numeric = any(symbol.startswith("=") for symbol in reachability.varying)
        self._needs_costs = not (is_numeric or problem.is_durative or problem.bars_undefined)

        size = len(skeleton.calls.rows)
        self.is_usable = skeleton.is_consistent.copy()
        self._costs = np.zeros(size)
        self._prices = np.full(size, -1)
        self._expressions: list[Expressions] = []
        self._tests: list[NumericConditions] = []
        self._tested: list[tuple[Ints, Ints]] = []  # rows, and the test of each
        self._updates: list[NumericEffects] = []
        self._updated: list[Ints] = []  # the row of each update
        self._missing: dict[Atom, None] = {}
        self._notes: dict[str, None] = {}

        for instances, rows in zip(reachability.actions, skeleton.rows, strict=True):
            checkpoint(f"pricing the action {instances.action.schema.name}")
            self._price(instances, rows)
        self.table = self._table().where(self.is_usable)
        self.axioms = list(self._comparing_axioms())
        self.notes = (*self._missing_notes(fluents), *self._notes)

    def _price(self, instances: Instances, rows: Ints) -> None:
        action = instances.action
        own = _Rows(action.schema, instances.bindings, rows)
        for literal in action.precondition.literals:
            if isinstance(literal, Comparison) and reads_fluents(literal, self._reachability.varying):
                self._add_test(own, literal.difference, literal.signs)
        for effect, bindings in zip(action.effects, instances.effects, strict=True):
            if isinstance(effect.literal, Update) and bindings.size:
                self._add_update(_Rows(own.schema, bindings, rows[bindings.columns[ACTION]]), effect, effect.literal)
        if own.schema.timing:
            self._bound_duration(own, own.schema.timing.duration)
        self._set_cost(own)

    def _add_test(self, own: _Rows, amount: Amount, signs: int) -> None:
        bindings, which = own.bindings.distinct(variables_in([amount]))
        amounts = self._functions.ground(amount, bindings)
        if not signs & UNDEFINED:
            self._bar(own.where(amounts.is_undefined[which]), amount)
        first = sum(len(tests.signs) for tests in self._tests)
        self._tests.append(NumericConditions(self._stored(amounts), np.full(bindings.size, signs)))
        self._tested.append((own.rows, first + which))

    def _add_update(self, own: _Rows, effect: NormalEffect, update: Update) -> None:
        conditions = condition_facts(effect.condition, own.bindings, self._atoms)
        bindings, which = own.bindings.distinct(variables_in([update.amount]))
        amounts = self._functions.ground(update.amount, bindings)
        fluents = self._functions.fluents(update.target, own.bindings)

        # Under a condition, an undefined result bars the action only in the states that meet the condition.
        result = Arithmetic(update.operator.replace("=", "+"), (update.target, update.amount))
        is_undefined = self._functions.ground(result, own.bindings).is_undefined
        self._bar(own.where(is_undefined & (conditions.lengths == 0)), result)

        kept = np.flatnonzero((fluents >= 0) & is_consistent(conditions))
        operators = np.full(len(kept), OPERATORS[update.operator])
        self._updates.append(
            NumericEffects(fluents[kept], operators, self._stored(amounts)[which[kept]], conditions.take(kept))
        )
        self._updated.append(own.rows[kept])

    def _bound_duration(self, own: _Rows, duration: Amount) -> None:
        """It must be defined and not negative, and above the shortest if the action's start and end interfere."""
        self._nonnegative(own, duration, "duration")
        interfering = own.where(self._interferes(own))
        amounts = self._functions.ground(duration, interfering.bindings)
        if amounts.values is None:
            self._add_test(interfering, Arithmetic("-", (duration, SHORTEST_DURATION)), SIGNS[">"])
            return
        instant = interfering.rows[(amounts.values <= SHORTEST_DURATION) & self.is_usable[interfering.rows]]
        self.is_usable[instant] = False
        missed = instant[~self._is_idle(instant)]
        if len(missed):
            reason = "cannot be used: it takes no time, so its start and its end would interfere"
            self._notes[f"{own.schema.where}: {self._spell(missed[0])} {reason}"] = None

    def _interferes(self, own: _Rows) -> Bools:
        assert own.schema.timing
        bindings = own.bindings
        parameters = {variable.name for variable in own.schema.parameters}
        interferes = np.zeros(bindings.size, np.bool_)
        for one, other in interferences(own.schema.timing):
            is_same = np.ones(bindings.size, np.bool_)
            for terms in zip(one[1:], other[1:], strict=True):
                # A quantified variable may be any object.
                if all(term in parameters or not term.startswith("?") for term in terms):
                    is_same &= bindings.column(terms[0]) == bindings.column(terms[1])
            interferes |= is_same
        return interferes

    def _set_cost(self, own: _Rows) -> None:
        cost = own.schema.cost
        amounts, which = self._nonnegative(own, cost, "cost")
        if amounts.values is None:
            self._prices[own.rows] = self._stored(amounts)[which]
        else:
            self._costs[own.rows] = np.nan_to_num(amounts.values)[which]

    def _nonnegative(self, own: _Rows, amount: Amount, what: str) -> tuple[GroundAmounts, Ints]:
        """Grounds a cost or a duration. A fixed one that is negative is a fault, and any other bars its action."""
        bindings, which = own.bindings.distinct(variables_in([amount]))
        amounts = self._functions.ground(amount, bindings)
        if amounts.values is None:
            self._add_test(own, amount, SIGNS[">="])
            return amounts, which
        self._bar(own.where(amounts.is_undefined[which]), amount, is_fault=self._needs_costs)
        values = amounts.values[which]
        for number in np.flatnonzero(((values < 0) | (values >= _LARGEST_COST)) & self.is_usable[own.rows])[:1]:
            fault = f"a negative {what}, {values[number]:g}" if values[number] < 0 else f"a {what} that is too large"
            raise InputError(f"{own.schema.where}: {self._spell(own.rows[number])} has {fault}")
        return amounts, which

    def _bar(self, own: _Rows, amount: Amount, is_fault: bool = False) -> None:
        """Takes away actions for which an amount is undefined, and names the cause unless no plan would miss them."""
        if not len(own.rows):
            return
        missed = own.where(self.is_usable[own.rows] & ~self._is_idle(own.rows))
        self.is_usable[own.rows] = False
        is_explained = np.zeros(len(missed.rows), np.bool_)
        for term in terms_read(amount):
            is_missing = self._functions.ground(term, missed.bindings).is_undefined
            is_explained |= is_missing
            lacking = missed.where(is_missing & ~_has_a_repeat(missed.bindings.rows(term[1:])))
            bindings, _ = lacking.bindings.distinct(term[1:])
            terms = bindings.objects.atoms(term[0], bindings.rows(term[1:])) if bindings.size else []
            if terms and is_fault:
                first = int(lacking.rows.min())
                needed = bind(term, own.schema.binding(self._skeleton.calls.at(first)))
                raise InputError(
                    f"{own.schema.where}: {self._spell(first)} may be usable, but {self._problem.origin} gives "
                    f"{spell(needed)}, which it needs, no value in :init"
                )
            self._missing |= dict.fromkeys(terms)
        if not is_explained.all():
            divisors = ", ".join(map(spell, self._zeros(amount, own.schema, int(missed.rows[~is_explained][0]))))
            cause = f"it divides by 0, as {divisors} is 0" if divisors else "it divides by 0"
            self._notes[f"{own.schema.where}: {self._spell(missed.rows[~is_explained][0])} cannot be used: {cause}"] = (
                None
            )

    def _zeros(self, amount: Amount, schema: Schema, row: int) -> list[Atom]:
        binding = schema.binding(self._skeleton.calls.at(row))
        terms = (bind(term, binding) for term in terms_read(amount))
        return [term for term in dict.fromkeys(terms) if self._problem.numbers.get(term) == 0]

    def _is_idle(self, rows: Ints) -> Bools:
        """Whether an action leaves every atom as it was, as a move from a place to itself does."""
        skeleton = self._skeleton
        effects = skeleton.effect.take(rows)
        changes = effects.any(~effects.among(skeleton.precondition.take(rows)))
        has_repeat = _has_a_repeat(skeleton.calls.rows[rows, 1:])
        is_idle: Bools = ~changes & (skeleton.conditional.lengths[rows] == 0) & (has_repeat | self._needs_costs)
        return is_idle

    def _stored(self, amounts: GroundAmounts) -> Ints:
        """Returns the numbers of their expressions."""
        first = sum(each.codes.size for each in self._expressions)
        self._expressions.append(amounts.expressions)
        return first + np.arange(len(amounts.is_undefined))

    def _spell(self, row: int) -> str:
        return spell(self._skeleton.calls.at(row))

    def _table(self) -> ActionTable:
        skeleton = self._skeleton
        size = len(skeleton.calls.rows)
        tests = NumericConditions(
            concatenated(each.expression for each in self._tests),
            concatenated(each.signs for each in self._tests),
        )
        updates = NumericEffects(
            concatenated(each.fluent for each in self._updates),
            concatenated(each.operator for each in self._updates),
            concatenated(each.amount for each in self._updates),
            Lists.stacked([each.condition for each in self._updates]),
        )
        expressions = Expressions.stacked(self._expressions)
        source = Source(
            len(self._atoms), skeleton.calls, self._costs, skeleton.conditional_effects, tests, updates, expressions
        )
        tested_rows = concatenated(rows for rows, _ in self._tested)
        return ActionTable(
            source,
            call=np.arange(size),
            precondition=skeleton.precondition,
            effect=skeleton.effect,
            conditional=skeleton.conditional,
            tests=Lists.grouped(size, tested_rows, concatenated(numbers for _, numbers in self._tested)),
            updates=Lists.grouped(size, concatenated(self._updated), np.arange(len(updates.fluent))),
            price=self._prices,
        )

    def _comparing_axioms(self) -> Iterator[Axiom]:
        for axiom, bindings in self._reachability.axioms:
            if comparison := compared_by(axiom.body, axiom.head[0]):
                expressions = self._functions.ground(comparison.difference, bindings).expressions
                for number, head in enumerate(self._atoms.find(axiom.head, bindings).tolist()):
                    yield Axiom(1 << head, NumericCondition(expressions.at(number), comparison.signs))

    def _missing_notes(self, fluents: Mapping[Atom, int]) -> Sequence[str]:
        """Also for a fluent that actions read, and that has no value until one of them assigns it."""
        given = {measured(atom)[0] for atom in self._problem.init if is_reading(atom)} if fluents else set()
        read = set(self.table.fluents_read.items.tolist()) if fluents else set()
        missing = [*self._missing, *(term for term, number in fluents.items() if number in read and term not in given)]
        if not missing:
            return []
        named = ", ".join(map(spell, missing[:_NAMED]))
        more = f" and {len(missing) - _NAMED:,} more" if len(missing) > _NAMED else ""
        return [f"{self._problem.origin} gives no value to {named}{more}; an action that needs one cannot be used"]


def _has_a_repeat(rows: Ints) -> Bools:
    """Whether a row names an object twice, as the distance from a place to itself does."""
    ordered = np.sort(rows, axis=1)
    has_repeat: Bools = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)
    return has_repeat
