"""Reads a durative action as the one step that it is when nothing else happens meanwhile: action compression.

Its later conditions and effects are regressed through its start effects, so that all speak of the state before it.
A sequence of such steps is a valid temporal plan, but plans that need overlap (required concurrency) are lost.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from courteous.domains.pddl.amounts import Amount, Arithmetic
from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.formulas import FormulaReader, Scope, comparison, update
from courteous.domains.pddl.happenings import commuting
from courteous.domains.pddl.model import (
    FALSE,
    TRUE,
    Change,
    Comparison,
    Definition,
    Formula,
    Junction,
    Literal,
    Timing,
    Update,
    Variable,
    Vocabulary,
    joined,
    junctions,
    negated,
    symbols_read,
)
from courteous.domains.pddl.syntax import Group, Node, expected, fault, group, show
from courteous.system.errors import UnsupportedError


class _Time(Enum):
    START = auto()
    OVER_ALL = auto()
    END = auto()


_TIME_SPECIFIERS = {("at", "start"): _Time.START, ("over", "all"): _Time.OVER_ALL, ("at", "end"): _Time.END}


class _Timed(NamedTuple):
    """`(at start BODY)` or the like."""

    time: _Time
    body: Node


class _Guard(NamedTuple):
    """What the `when`s around a timed effect ask for."""

    at_start: Formula = TRUE
    later: Formula = TRUE  # over all and at the end


class _GuardedEffect(NamedTuple):
    guard: _Guard
    change: Change  # its own condition is from a `when` within the time specifier

    def as_written(self) -> Change:
        """With all its conditions as one, whatever their times."""
        condition = _and(self.guard.at_start, self.guard.later, self.change.condition)
        return self.change._replace(condition=condition)


class DurativeReader:
    """Reads one action. `scope` has its parameters."""

    def __init__(self, reader: FormulaReader, scope: Scope, definitions: Sequence[Definition]) -> None:
        self._reader = reader
        self._scope = scope
        self._definitions = definitions

    def read(self, duration: Node, condition: Node, effect: Node) -> tuple[Formula, tuple[Change, ...], Timing]:
        """The step's precondition and effects, and the action as it is written."""
        least_duration, within_bounds = self._duration(duration)

        # Regression puts formulas inside each other, so their variables are renamed apart.
        self._reader.duration = least_duration
        self._reader.used_names = {parameter.name for parameter in self._scope.values()}
        at_start = self._condition(condition, self._scope, _Time.START)
        over_all = self._condition(condition, self._scope, _Time.OVER_ALL)
        at_end = self._condition(condition, self._scope, _Time.END)
        guarded_start = list(self._effects(effect, self._scope, (), _Guard(), _Time.START))
        guarded_end = list(self._effects(effect, self._scope, (), _Guard(), _Time.END))
        self._reader.duration = None
        self._reader.used_names = None

        start_effects = tuple(guarded.as_written() for guarded in guarded_start)
        end_effects = tuple(guarded.as_written() for guarded in guarded_end)
        _check_use_of_duration(duration, start_effects + end_effects)

        later = _and(over_all, at_end)
        variables = self._all_variables(guarded_start + guarded_end, later)
        regression = _Regression(start_effects, variables, self._reader.vocabulary, self._definitions, duration)
        regressed_end = [regression.end_effect(guarded) for guarded in guarded_end]
        lasting_start = [regression.unless_undone(change, regressed_end) for change in start_effects]
        changes = tuple(change for change in lasting_start + regressed_end if change.condition != FALSE)

        at_start = _and(at_start, *within_bounds, commuting(start_effects, duration.where))
        precondition = _and(at_start, regression.condition(later), commuting(regressed_end, duration.where))
        timing = Timing(least_duration, at_start, over_all, at_end, (start_effects, end_effects))
        return precondition, changes, timing

    def _duration(self, node: Node) -> tuple[Amount, list[Formula]]:
        """The least duration that is allowed, and the conditions that it meets the upper bounds."""
        whole = group(node, "(= ?duration AMOUNT)")
        constraints = whole[1:] if whole.head == "and" else [whole]
        lower_bounds: list[Amount] = []
        upper_bounds: list[Amount] = []
        for constraint in constraints:
            operator, bound = self._duration_constraint(constraint)
            if operator == "<=":
                upper_bounds.append(bound)
            else:
                lower_bounds.append(bound)
        if len(lower_bounds) != 1:
            message = "a duration is not supported unless it has one value or one lower bound"
            raise fault(node, message, UnsupportedError)
        least = lower_bounds[0]
        return least, [comparison("<=", least, bound, self._scope.values()) for bound in upper_bounds]

    def _duration_constraint(self, node: Node) -> tuple[str, Amount]:
        """The operator and the amount in `(OPERATOR ?duration AMOUNT)`."""
        timed = _timed(node)
        body = timed.body if timed else node
        constraint = group(body, "(= ?duration AMOUNT)", 3)
        if constraint.head not in ("=", ">=", "<=") or constraint[1] != "?duration":
            raise expected(constraint, "(= ?duration AMOUNT), or the same with <= or >=")
        if timed and timed.time is not _Time.START:
            raise fault(node, "a duration that is judged at the end is not supported", UnsupportedError)
        return str(constraint.head), self._reader.amount(constraint[2], self._scope)

    def _condition(self, node: Node, scope: Scope, time: _Time) -> Formula:
        """The parts of a durative condition that are for that time."""
        parts = group(node, "a condition in parentheses")
        timed = _timed(parts)
        if timed:
            if timed.time is not time:
                return TRUE
            return self._reader.condition(timed.body, scope)
        if parts.head == "forall":
            variables, inner_scope, body = self._reader.quantified(parts, scope, "CONDITION")
            return joined(True, [self._condition(body, inner_scope, time)], variables)
        if parts and parts.head != "and":
            raise fault(node, f"in a durative action, {show(node)[:80]} needs 'at start', 'over all' or 'at end'")
        conjuncts = [self._condition(part, scope, time) for part in parts[1:]]
        return _and(*conjuncts)

    def _effects(
        self, node: Node, scope: Scope, variables: tuple[Variable, ...], guard: _Guard, time: _Time
    ) -> Iterator[_GuardedEffect]:
        """The effects at that time. `variables` and `guard` are those of the `forall`s and `when`s around `node`."""
        parts = group(node, "an effect in parentheses")
        timed = _timed(parts)
        if timed and timed.time is not _Time.OVER_ALL:
            if timed.time is not time:
                return
            if time is _Time.START and guard.later != TRUE:
                raise fault(node, "an effect at the start cannot depend on a later condition")
            for change in self._reader.effect(timed.body, scope, variables):
                yield _GuardedEffect(guard, change)
        elif not parts or parts.head == "and":
            for part in parts[1:]:
                yield from self._effects(part, scope, variables, guard, time)
        elif parts.head == "forall":
            inner_variables, inner_scope, body = self._reader.quantified(parts, scope, "EFFECT")
            yield from self._effects(body, inner_scope, variables + inner_variables, guard, time)
        elif parts.head == "when":
            _, premise, body = group(node, "(when CONDITION EFFECT)", 3)
            yield from self._effects(body, scope, variables, self._guard(premise, scope, guard), time)
        else:
            list(self._reader.effect(node, scope))  # raises a better error if this is continuous change with #t
            raise fault(node, f"in a durative action, the effect {show(node)[:80]} needs 'at start' or 'at end'")

    def _guard(self, premise: Node, scope: Scope, outer: _Guard) -> _Guard:
        at_start = self._condition(premise, scope, _Time.START)
        over_all = self._condition(premise, scope, _Time.OVER_ALL)
        at_end = self._condition(premise, scope, _Time.END)
        return _Guard(_and(outer.at_start, at_start), _and(outer.later, over_all, at_end))

    def _all_variables(self, effects: Iterable[_GuardedEffect], later: Formula) -> dict[str, Variable]:
        """The parameters, and the quantified variables that regression can meet, by name."""
        variables = list(self._scope.values())
        for guard, change in effects:
            variables.extend(change.variables)
            variables.extend(_quantified_in(guard.later))
            variables.extend(_quantified_in(change.condition))
        variables.extend(_quantified_in(later))
        return {variable.name: variable for variable in variables}


@dataclass(frozen=True)
class _Regression:
    """Restates what is said of the state after an action's start effects in terms of the state before them."""

    start_effects: Sequence[Change]
    variables: Mapping[str, Variable]
    vocabulary: Vocabulary
    definitions: Sequence[Definition]
    place: Node  # where a fault is reported

    def condition(self, formula: Formula) -> Formula:
        """What must hold before the start effects for `formula` to hold after them."""
        if isinstance(formula, Junction):
            parts = [self.condition(part) for part in formula.parts]
            return joined(formula.universal, parts, formula.variables)
        if isinstance(formula, Comparison):
            left = self._amount(formula.left)
            right = self._amount(formula.right)
            return comparison(formula.operator, left, right, self.variables.values())

        self._check_not_derived_from_start(formula.atom[0])
        added = self._effect_condition(self.start_effects, formula.atom, positive=True)
        deleted = self._effect_condition(self.start_effects, formula.atom, positive=False)
        persists = _and(Literal(formula.atom), negated(deleted))
        holds = joined(False, [added, persists])
        return holds if formula.positive else negated(holds)

    def end_effect(self, effect: _GuardedEffect) -> Change:
        """With its condition and its amount regressed."""
        guard, change = effect
        later = self.condition(_and(guard.later, change.condition))
        literal = change.literal
        if isinstance(literal, Update):
            amount = self._amount(literal.amount)
            literal = update(literal.operator, literal.target, amount, self.variables.values())
        return Change(change.variables, _and(guard.at_start, later), literal)

    def unless_undone(self, start_effect: Change, end_effects: Sequence[Change]) -> Change:
        """Within one step adding wins, but here the end has the last word: it may delete what the start adds."""
        literal = start_effect.literal
        if isinstance(literal, Update) or not literal.positive:
            return start_effect
        undone = self._effect_condition(end_effects, literal.atom, positive=False)
        return start_effect._replace(condition=_and(start_effect.condition, negated(undone)))

    def _amount(self, amount: Amount) -> Amount:
        """Its value after the start effects. The duration is fixed before them."""
        if isinstance(amount, tuple):
            return self._fluent(amount)
        if isinstance(amount, Arithmetic) and amount.operator != "duration":
            operands = tuple(self._amount(operand) for operand in amount.operands)
            return Arithmetic(amount.operator, operands)
        return amount

    def _fluent(self, term: Atom) -> Amount:
        """Its value after each start effect on its function in turn, if that effect's target is this very term."""
        function = term[0]
        value: Amount = term
        for variables, condition, effect in self.start_effects:
            if not isinstance(effect, Update) or effect.target[0] != function:
                continue
            if variables or condition != TRUE:
                message = f"to read '{function}' after a start effect under 'when' or 'forall' is not supported"
                raise fault(self.place, message, UnsupportedError)
            updated = effect.amount if effect.operator == "=" else Arithmetic(effect.operator, (value, effect.amount))
            value = Arithmetic("same", (term, effect.target, updated, value))
        return value

    def _effect_condition(self, effects: Iterable[Change], atom: Atom, positive: bool) -> Formula:
        """The condition under which one of these effects adds the atom, or unless `positive` deletes it."""
        ways = []
        for variables, condition, literal in effects:
            if literal.atom[0] != atom[0] or literal.positive != positive:
                continue
            same_arguments = map(self._equality, literal.atom[1:], atom[1:])
            applies = _and(condition, *same_arguments)
            ways.append(joined(False, [applies], variables))
        return joined(False, ways)

    def _equality(self, one: str, other: str) -> Formula:
        """That two terms are the same object; decided here where names or types settle it."""
        if one == other:
            return TRUE
        if self._possible_objects(one).isdisjoint(self._possible_objects(other)):
            return FALSE
        return Literal(("=", one, other))

    def _possible_objects(self, term: str) -> set[str]:
        if term in self.variables:
            return set(self.vocabulary.members(self.variables[term].types))
        return {term}

    def _check_not_derived_from_start(self, name: str) -> None:
        if name not in self.vocabulary.derived:
            return
        changed = {effect.symbol for effect in self.start_effects}
        if changed & self._dependencies(name):
            message = f"a later condition on '{name}', derived from what the action's start changes, is not supported"
            raise fault(self.place, message, UnsupportedError)

    def _dependencies(self, derived: str) -> set[str]:
        """A derived predicate and the symbols that its axioms read, directly or through other axioms."""
        found = {derived}
        fringe = [derived]
        while fringe:
            predicate = fringe.pop()
            for definition in self.definitions:
                if definition.predicate == predicate:
                    new = set(symbols_read(definition.body)) - found
                    found |= new
                    fringe += new
        return found


def _timed(node: Node) -> _Timed | None:
    """None if it has no time specifier. A predicate `at` has no parentheses among its arguments."""
    if not isinstance(node, Group) or len(node) != 3 or not isinstance(node[2], Group):
        return None
    specifier = (node.head, show(node[1]))
    if specifier not in _TIME_SPECIFIERS:
        return None
    return _Timed(_TIME_SPECIFIERS[specifier], node[2])


def _check_use_of_duration(duration: Node, effects: Iterable[Change]) -> None:
    """The step takes the least duration, which loses plans if a longer one would have other effects."""
    is_fixed = "(= ?duration" in show(duration)
    if is_fixed:
        return
    for effect in effects:
        if isinstance(effect.literal, Update) and _uses_duration(effect.literal.amount):
            message = "a duration that the planner may choose is not supported where an effect uses ?duration"
            raise fault(duration, message, UnsupportedError)


def _uses_duration(amount: Amount) -> bool:
    if not isinstance(amount, Arithmetic):
        return False
    return amount.operator == "duration" or any(_uses_duration(operand) for operand in amount.operands)


def _quantified_in(formula: Formula) -> Iterator[Variable]:
    for junction in junctions(formula):
        yield from junction.variables


def _and(*parts: Formula) -> Formula:
    return joined(True, parts)
