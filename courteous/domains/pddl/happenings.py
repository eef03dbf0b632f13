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
    for (first, first_update), (second, second_update) in combinations(updates, 2):
        if first_update.target[0] != second_update.target[0] or _both_additive(first_update, second_update):
            continue
        same_arguments = map(_equal, first_update.target[1:], second_update.target[1:])
        clash = joined(True, [first.condition, second.condition, *same_arguments])
        if clash == TRUE:
            raise InputError(
                f"{where}: two effects change {spell(first_update.target)} at one instant, and their order would "
                "matter; only 'increase' and 'decrease' go together"
            )
        variables = tuple(dict.fromkeys(first.variables + second.variables))
        some_clash = joined(False, [clash], variables)
        conditions.append(negated(some_clash))
    return joined(True, conditions)


def interferences(timing: Timing) -> Iterator[tuple[Atom, Atom]]:
    """Pairs of an atom or term of the start and one of the end, which interfere if they are the same once ground."""
    start_effects, end_effects = timing.changes
    duration_reads = map(_marked, terms_in(timing.duration))
    start_reads = [*_read(timing.at_start), *duration_reads, *_read_by(start_effects)]
    end_reads = [*_read(timing.at_end), *_read_by(end_effects)]
    for effect in end_effects:
        yield from _pairs_of_one_symbol(_written(effect), start_reads)
    for effect in start_effects:
        yield from _pairs_of_one_symbol(_written(effect), end_reads)
        conflicting_writes = [_written(other) for other in end_effects if not _commute(effect, other)]
        yield from _pairs_of_one_symbol(_written(effect), conflicting_writes)


def _commute(one: Change, other: Change) -> bool:
    """Whether their order would not matter, were they about the same atom or number."""
    if isinstance(one.literal, Update) and isinstance(other.literal, Update):
        return _both_additive(one.literal, other.literal)
    return one.literal.positive == other.literal.positive


def _both_additive(one: Update, other: Update) -> bool:
    return one.operator in ("+", "-") and other.operator in ("+", "-")


def _pairs_of_one_symbol(atom: Atom, others: Sequence[Atom]) -> Iterator[tuple[Atom, Atom]]:
    for other in others:
        if other[0] == atom[0]:
            yield atom, other


def _written(change: Change) -> Atom:
    if isinstance(change.literal, Update):
        return _marked(change.literal.target)
    return change.literal.atom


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
    if one.startswith("?") or other.startswith("?"):
        return Literal(("=", one, other))
    return FALSE
