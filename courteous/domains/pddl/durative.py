"""Reads a durative action as the one step that it is when nothing else happens meanwhile.

Its later conditions and effects are regressed through its start effects, so that all speak of the state before it.
Plans that need overlap are lost this way.
"""

from collections.abc import Iterable, Iterator, Sequence

from courteous.domains.pddl.amounts import Amount, Arithmetic, functions_in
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
    joined,
    junctions,
    negated,
    symbols_read,
)
from courteous.domains.pddl.syntax import Group, Node, expected, fault, group, show
from courteous.system.errors import UnsupportedError

_START, _OVER_ALL, _END = range(3)
_TIMES = {("at", "start"): _START, ("over", "all"): _OVER_ALL, ("at", "end"): _END}


class DurativeReader:
    """For one action."""

    def __init__(self, reader: FormulaReader, scope: Scope, definitions: Sequence[Definition]) -> None:
        self._reader = reader
        self._scope = scope
        self._definitions = definitions
        self._variables = {variable.name: variable for variable in scope.values()}
        self._first: list[Change] = []

    def read(self, duration: Node, condition: Node, effect: Node) -> tuple[Formula, tuple[Change, ...], Timing]:
        """The step's precondition and changes."""
        reader = self._reader
        self._node = duration
        least, bounds = self._duration(duration)
        reader.duration = least
        reader.taken = set(self._variables)
        at_start, over_all, at_end = (self._condition(condition, self._scope, time) for time in _TIMES.values())
        later = _all(over_all, at_end)
        first, last = (list(self._effect(effect, self._scope, (), TRUE, TRUE, time)) for time in (_START, _END))
        reader.duration = reader.taken = None
        for _, when, (variables, inner, _) in (*first, *last):
            self._declare(variables, when, inner)
        self._declare((), later)

        self._first = [change._replace(condition=_all(early, change.condition)) for early, _, change in first]
        written = [change._replace(condition=_all(early, late, change.condition)) for early, late, change in last]
        if not _is_fixed(duration) and any(_uses_duration(change.literal) for change in (*self._first, *written)):
            message = "a duration that the planner may choose is not supported where an effect uses ?duration"
            raise fault(duration, message, UnsupportedError)
        ends = [
            Change(variables, _all(early, self._regressed(_all(late, inner))), self._later(literal))
            for early, late, (variables, inner, literal) in last
        ]
        changes = [*(self._unless_undone(change, ends) for change in self._first), *ends]
        at_start = _all(at_start, *bounds, commuting(self._first, duration.where))
        timing = Timing(least, at_start, over_all, at_end, (tuple(self._first), tuple(written)))
        precondition = _all(at_start, self._regressed(later), commuting(ends, duration.where))
        return precondition, tuple(change for change in changes if change.condition != FALSE), timing

    def _duration(self, node: Node) -> tuple[Amount, list[Formula]]:
        """The least that is allowed, and the conditions that it meets the other bounds."""
        whole = group(node, "(= ?duration AMOUNT)")
        bounds = []
        for part in whole[1:] if whole.head == "and" else [whole]:
            timed = _timed(part)
            bound = group(timed[1] if timed else part, "(= ?duration AMOUNT)", 3)
            if bound.head not in ("=", ">=", "<=") or bound[1] != "?duration":
                raise expected(bound, "(= ?duration AMOUNT), or the same with <= or >=")
            if timed and timed[0]:
                raise fault(part, "a duration that is judged at the end is not supported", UnsupportedError)
            bounds.append((str(bound.head), self._reader.amount(bound[2], self._scope)))
        lower = [amount for sign, amount in bounds if sign != "<="]
        if len(lower) != 1:
            raise fault(
                node, "a duration is not supported unless it has one value or one lower bound", UnsupportedError
            )
        others = ((sign, amount) for sign, amount in bounds if sign == "<=")
        return lower[0], [comparison(sign, lower[0], amount, self._scope.values()) for sign, amount in others]

    def _condition(self, node: Node, scope: Scope, time: int) -> Formula:
        """Its parts for that time."""
        parts = group(node, "a condition in parentheses")
        if timed := _timed(parts):
            return self._reader.condition(timed[1], scope) if timed[0] == time else TRUE
        if parts.head == "forall":
            _, declared, body = group(node, "(forall (VARIABLES) CONDITION)", 3)
            variables, scope = self._reader.variables(group(declared, "variables in parentheses"), scope)
            return joined(True, [self._condition(body, scope, time)], variables)
        if parts and parts.head != "and":
            raise fault(node, f"in a durative action, {show(node)[:80]} needs 'at start', 'over all' or 'at end'")
        return _all(*(self._condition(part, scope, time) for part in parts[1:]))

    def _effect(
        self, node: Node, scope: Scope, variables: tuple[Variable, ...], early: Formula, late: Formula, time: int
    ) -> Iterator[tuple[Formula, Formula, Change]]:
        """The changes at that time, each with what a `when` around it asks of the start and of later."""
        parts = group(node, "an effect in parentheses")
        timed = _timed(parts)
        if timed and parts.head == "at":
            if timed[0] == time == _START and late != TRUE:
                raise fault(node, "an effect at the start cannot depend on a later condition")
            if timed[0] == time:
                yield from ((early, late, change) for change in self._reader.effect(timed[1], scope, variables))
        elif not parts or parts.head == "and":
            for part in parts[1:]:
                yield from self._effect(part, scope, variables, early, late, time)
        elif parts.head == "forall":
            _, declared, body = group(node, "(forall (VARIABLES) EFFECT)", 3)
            inner, scope = self._reader.variables(group(declared, "variables in parentheses"), scope)
            yield from self._effect(body, scope, variables + inner, early, late, time)
        elif parts.head == "when":
            _, premise, body = group(node, "(when CONDITION EFFECT)", 3)
            early = _all(early, self._condition(premise, scope, _START))
            late = _all(late, self._condition(premise, scope, _OVER_ALL), self._condition(premise, scope, _END))
            yield from self._effect(body, scope, variables, early, late, time)
        else:
            list(self._reader.effect(node, scope))  # which names #t, if that is why there is no time
            raise fault(node, f"in a durative action, the effect {show(node)[:80]} needs 'at start' or 'at end'")

    def _declare(self, variables: Iterable[Variable], *formulas: Formula) -> None:
        inner = (variable for formula in formulas for part in junctions(formula) for variable in part.variables)
        self._variables |= {variable.name: variable for variable in (*variables, *inner)}

    def _unless_undone(self, change: Change, ends: Sequence[Change]) -> Change:
        """Within one step adding wins, but here the end has the last word."""
        if isinstance(change.literal, Update) or not change.literal.positive:
            return change
        undone = self._makes(ends, change.literal.atom, positive=False)
        return change._replace(condition=_all(change.condition, negated(undone)))

    def _regressed(self, formula: Formula) -> Formula:
        """What must hold before the start effects for `formula` to hold after them."""
        if isinstance(formula, Junction):
            return joined(formula.universal, map(self._regressed, formula.parts), formula.variables)
        if isinstance(formula, Comparison):
            sides = self._amount(formula.left), self._amount(formula.right)
            return comparison(formula.operator, *sides, self._variables.values())
        name = formula.atom[0]
        if name in self._reader.vocabulary.derived and self._basis(name) & {each.symbol for each in self._first}:
            message = f"a later condition on '{name}', derived from what the action's start changes, is not supported"
            raise fault(self._node, message, UnsupportedError)
        added, deleted = (self._makes(self._first, formula.atom, positive) for positive in (True, False))
        holds = joined(False, [added, _all(Literal(formula.atom), negated(deleted))])
        return holds if formula.positive else negated(holds)

    def _later(self, literal: Literal) -> Literal:
        if not isinstance(literal, Update):
            return literal
        return update(literal.operator, literal.target, self._amount(literal.amount), self._variables.values())

    def _amount(self, amount: Amount) -> Amount:
        """Its value after the start effects."""
        if isinstance(amount, Arithmetic) and amount.operator != "duration":
            return Arithmetic(amount.operator, tuple(map(self._amount, amount.operands)))
        value = amount
        for variables, condition, change in self._first if isinstance(amount, tuple) else ():
            if isinstance(change, Update) and change.target[0] in functions_in(amount):
                if variables or condition != TRUE:
                    message = f"to read '{change.target[0]}' after a start effect under 'when' or 'forall'"
                    raise fault(self._node, f"{message} is not supported", UnsupportedError)
                new = change.amount if change.operator == "=" else Arithmetic(change.operator, (value, change.amount))
                value = Arithmetic("same", (amount, change.target, new, value))
        return value

    def _makes(self, changes: Iterable[Change], atom: Atom, positive: bool) -> Formula:
        """That one of these changes adds the atom, or else deletes it."""
        ways = (
            joined(False, [_all(condition, *map(self._equal, literal.atom[1:], atom[1:]))], variables)
            for variables, condition, literal in changes
            if (literal.atom[0], literal.positive) == (atom[0], positive)
        )
        return joined(False, ways)

    def _equal(self, one: str, other: str) -> Formula:
        members = self._reader.vocabulary.members

        def values(term: str) -> set[str]:
            return set(members(self._variables[term].types)) if term in self._variables else {term}

        if one == other:
            return TRUE
        return Literal(("=", one, other)) if values(one) & values(other) else FALSE

    def _basis(self, derived: str) -> set[str]:
        found = {derived}
        size = 0
        while size < len(found):
            size = len(found)
            found |= {name for each in self._definitions if each.predicate in found for name in symbols_read(each.body)}
        return found


def _timed(node: Node) -> tuple[int, Node] | None:
    """A predicate `at` has no parentheses among its arguments."""
    if isinstance(node, Group) and len(node) == 3 and isinstance(node[2], Group):
        time = _TIMES.get((node.head, show(node[1])))
        return None if time is None else (time, node[2])
    return None


def _is_fixed(duration: Node) -> bool:
    return "(= ?duration" in show(duration)


def _uses_duration(literal: Literal) -> bool:
    def uses(amount: Amount) -> bool:
        return isinstance(amount, Arithmetic) and (amount.operator == "duration" or any(map(uses, amount.operands)))

    return isinstance(literal, Update) and uses(literal.amount)


def _all(*parts: Formula) -> Formula:
    return joined(True, parts)
