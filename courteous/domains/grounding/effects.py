"""Effects from outside the domain, such as a scenario's `given` and `after`.

The parts whose conditions hold take place as one free action, and so by the same rules as any action's effects.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from courteous.domains.grounding.goals import reduced_to_fluents
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.numeric import postfix, span
from courteous.domains.grounding.states import Action, Condition, Goal, NumericEffect, State, derive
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

_ALWAYS = Condition()


def ground_effect(grounding: Grounding, changes: Iterable[Change]) -> Effect:
    """`changes` must be among those that the grounding was given as `outside`."""
    return tuple(part for change in changes for part in _ground_change(grounding, change))


def apply_effect(grounding: Grounding, effect: Effect, state: State) -> State:
    if not effect:
        return state
    derived = derive(grounding.strata, state)
    changes = [change for change in effect if change.condition.holds(derived)]
    if not changes:
        return state
    action = _as_action(changes)
    after = action.successor(state, derived)
    if after is None:
        undefined = max(action.updates, key=lambda update: math.isnan(update.result(state, state)))
        term = list(grounding.fluents)[undefined.fluent]
        raise InputError(f"{grounding.problem.origin}: a scenario's effect leaves {spell(term)} undefined")
    return after


def _as_action(changes: Iterable[OutsideChange]) -> Action:
    add = 0
    delete = 0
    updates = []
    for change in changes:
        if change.update:
            updates.append(change.update)
        else:
            add |= change.add
            delete |= change.delete
    return Action((), _ALWAYS, add, delete, cost=0.0, updates=tuple(updates))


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
