"""Relaxations that hold where durative actions overlap. The start and the end of each become snap actions."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import State
from courteous.domains.pddl.atoms import is_reading, measured
from courteous.domains.pddl.model import TRUE, Change, Comparison, Formula, Junction, Schema, Update, symbols_read


def snapped(grounding: Grounding, state: State, snap_actions: Iterable[Schema]) -> Grounding:
    """The problem from this state, with these actions in place of its own."""
    problem = grounding.problem
    facts = [*grounding.static, *grounding.facts_in(state)]
    definitions = (each._replace(body=weakened(each.body, grounding.changeable)) for each in problem.definitions)
    return Grounding(
        replace(
            problem,
            schemas=tuple(snap_actions),
            definitions=tuple(definitions),
            init=frozenset(atom for atom in facts if not is_reading(atom)),
            numbers={**problem.numbers, **dict(measured(atom) for atom in facts if is_reading(atom))},
            goal=TRUE,
            bars_undefined=True,
        )
    )


def weakened_change(change: Change, changeable: Collection[str]) -> Change:
    if isinstance(change.literal, Update):
        return change
    return change._replace(condition=weakened(change.condition, changeable))


def weakened(formula: Formula, changeable: Collection[str]) -> Formula:
    """Without comparisons and negations of what can change, since a start and its end see different states."""
    if isinstance(formula, Junction):
        return replace(formula, parts=tuple(weakened(part, changeable) for part in formula.parts))
    is_doubtful = isinstance(formula, Comparison) or not formula.positive
    return TRUE if is_doubtful and any(name in changeable for name in symbols_read(formula)) else formula
