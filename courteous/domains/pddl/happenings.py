"""PDDL 2.1's rules for what may happen at one instant, as further preconditions of an action.

Two changes to one number commute only if both add or subtract. And an action's start and end must not interfere if
they fall together, which they do when it takes no time.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from courteous.domains.pddl.amounts import terms_in
from courteous.domains.pddl.atoms import Atom, spell
from courteous.domains.pddl.model import (
    FALSE,
    TRUE,
    Change,
    Comparison,
    Formula,
    Literal,
    Timing,
    Update,
    joined,
    literals,
    negated,
)
from courteous.system.errors import InputError

SHORTEST_DURATION = 0.001
"""Up to this, VAL with its default tolerance takes an action's start and end for one happening."""


def commuting(changes: Sequence[Change], where: str) -> Formula:
    """The condition under which these changes, which happen together, commute. It is an error if they never do."""
    updates = [(change, change.literal) for change in changes if isinstance(change.literal, Update)]
    conditions = []
    for (first, one), (second, other) in combinations(updates, 2):
        if one.target[0] != other.target[0] or {one.operator, other.operator} <= {"+", "-"}:
            continue
        both = joined(True, [first.condition, second.condition, *map(_equal, one.target[1:], other.target[1:])])
        if both == TRUE:
            raise InputError(
                f"{where}: two effects change {spell(one.target)} at one instant, and their order would matter; "
                "only 'increase' and 'decrease' go together"
            )
        conditions.append(negated(joined(False, [both], tuple(dict.fromkeys(first.variables + second.variables)))))
    return joined(True, conditions)


def interferences(timing: Timing) -> Iterator[tuple[Atom, Atom]]:
    """Pairs of an atom or term of the start and one of the end, which interfere if they are the same once ground."""
    first, last = timing.changes
    start_reads = [*_read(timing.at_start), *map(_marked, terms_in(timing.duration)), *_read_by(first)]
    end_reads = [*_read(timing.at_end), *_read_by(last)]
    for change in last:
        yield from _alike(_written(change), start_reads)
    for change in first:
        yield from _alike(_written(change), end_reads)
        yield from _alike(_written(change), [_written(other) for other in last if not _agree(change, other)])


def _agree(one: Change, other: Change) -> bool:
    """Whether their order would not matter, were they about the same atom or number."""
    if isinstance(one.literal, Update) and isinstance(other.literal, Update):
        return {one.literal.operator, other.literal.operator} <= {"+", "-"}
    return one.literal.positive == other.literal.positive


def _alike(atom: Atom, others: Sequence[Atom]) -> Iterator[tuple[Atom, Atom]]:
    return ((atom, other) for other in others if other[0] == atom[0])


def _written(change: Change) -> Atom:
    return _marked(change.literal.target) if isinstance(change.literal, Update) else change.literal.atom


def _read(formula: Formula) -> Iterator[Atom]:
    for literal in literals(formula):
        if isinstance(literal, Comparison):
            yield from map(_marked, terms_in(literal.left, literal.right))
        else:
            yield literal.atom


def _read_by(changes: Sequence[Change]) -> Iterator[Atom]:
    for change in changes:
        yield from _read(change.condition)
        if isinstance(change.literal, Update):
            yield from map(_marked, terms_in(change.literal.amount))


def _marked(term: Atom) -> Atom:
    """A function may share its name with a predicate."""
    return (f"={term[0]}", *term[1:])


def _equal(one: str, other: str) -> Formula:
    if one == other:
        return TRUE
    return Literal(("=", one, other)) if "?" in (one[0], other[0]) else FALSE
