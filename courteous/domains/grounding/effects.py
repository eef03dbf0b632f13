"""Effects from outside the domain, such as a scenario's `given` and `after`."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from courteous.domains.grounding.goals import reduced_to_fluents
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.numeric import postfix, span, with_value
from courteous.domains.grounding.states import Goal, NumericEffect, State, derive
from courteous.domains.pddl.amounts import UndefinedError
from courteous.domains.pddl.arithmetic import OPERATORS
from courteous.domains.pddl.atoms import Binding, bind, spell
from courteous.domains.pddl.model import Change, Update
from courteous.system.errors import InputError


class OutsideChange(NamedTuple):
    """One part of such an effect. Its condition may be any formula."""

    condition: Goal
    add: int
    delete: int  # for an update, both have all the bits of its fluent
    update: NumericEffect | None = None


Effect = tuple[OutsideChange, ...]


def ground_effect(grounding: Grounding, changes: Iterable[Change]) -> Effect:
    """`changes` must be among those that the grounding was given as `outside`."""
    return tuple(part for change in changes for part in _ground_change(grounding, change))


def apply_effect(grounding: Grounding, effect: Effect, state: State) -> State:
    if not effect:
        return state
    derived = derive(grounding.strata, state)
    added = 0
    deleted = 0
    after = state
    for condition, add, delete, update in effect:
        if not condition.holds(derived):
            continue
        if update is None:
            added |= add
            deleted |= delete
            continue
        value = update.result(state, after)
        if math.isnan(value):
            term = list(grounding.fluents)[update.fluent]
            raise InputError(f"{grounding.problem.origin}: a scenario's effect leaves {spell(term)} undefined")
        after = with_value(after, update.fluent, value)
    return after & ~deleted | added


def _ground_change(grounding: Grounding, change: Change) -> Iterator[OutsideChange]:
    literal = change.literal
    for binding in grounding.problem.vocabulary.bindings(change.variables, {}):
        if isinstance(literal, Update):
            update = _ground_update(grounding, literal, binding)
            bits = span(update.fluent)
            yield OutsideChange(grounding.goal(change.condition, binding), bits, bits, update)
        elif (atom := bind(literal.atom, binding)) in grounding.index:
            bit = 1 << grounding.index[atom]
            add, delete = (bit, 0) if literal.positive else (0, bit)
            yield OutsideChange(grounding.goal(change.condition, binding), add, delete)


def _ground_update(grounding: Grounding, update: Update, binding: Binding) -> NumericEffect:
    try:
        amount = reduced_to_fluents(update.amount, binding, grounding.problem, grounding.fluents)
    except UndefinedError as missing:
        what = f"needs {spell(missing.term)}, which has no value" if missing.term else "divides by 0"
        raise InputError(f"{grounding.problem.origin}: a scenario's effect {what}") from None
    fluent = grounding.fluents[bind(update.target, binding)]
    return NumericEffect(fluent, OPERATORS[update.operator], postfix(amount, grounding.fluents))
