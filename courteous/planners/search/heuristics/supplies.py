"""Proves that a supply, such as a battery's charge, runs out before a goal is reached.

For a numeric fluent that only falls, it finds the most that can be left when each fact first holds, if no fact is ever
deleted. An action is out of reach if it needs more than is left once its preconditions hold. If an action that could
raise the fluent is within reach, the fluent proves nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.numeric import evaluate, value_of, with_value
from courteous.domains.grounding.states import Goal, State, fact_table
from courteous.domains.pddl.arithmetic import NEGATIVE, POSITIVE, UNDEFINED
from courteous.domains.pddl.atoms import spell
from courteous.planners.search.numerics import FALLS, directions, slopes_of
from courteous.system.arrays import Bools, Floats, Ints, Lists, distinct
from courteous.system.memo import Memo

_SLACK = 1e-9  # relative, so that rounding never bars an action


class _Supply(NamedTuple):
    """What each action has to do with one fluent."""

    fluent: int
    needs: Floats  # at least, or minus infinity
    uses: Floats  # surely
    may_raise: Bools


class _Shortage(NamedTuple):
    supply: _Supply
    left: Floats  # by fact; minus infinity if it is out of reach
    available: Floats  # the same by action, once its preconditions hold


class Supplies:
    def __init__(self, grounding: Grounding, actions: ActionTable) -> None:
        self._grounding = grounding
        self._actions = actions
        self._supplies = _supplies(actions)
        self._shortages = Memo(self._find_shortages, 8)  # a label asks about one state for each of its tasks

    def reason(self, state: State, goal: Goal) -> str | None:
        """Why the goal cannot be reached, if a supply shows it."""
        for shortage in self._shortages(state):
            facts = ([fact for fact in case.facts if fact < len(shortage.left)] for case in goal.cases)
            if goal.cases and all(shortage.left[own].min(initial=0) == -math.inf for own in facts):
                return self._told(shortage, state)
        return None

    def _find_shortages(self, state: State) -> list[_Shortage]:
        derived = self._grounding.derived  # which may have either value
        holds = fact_table(state | derived, ~state | derived, len(self._grounding.atoms))
        found = (self._shortage(supply, holds, value_of(state, supply.fluent)) for supply in self._supplies)
        return [shortage for shortage in found if shortage]

    def _shortage(self, supply: _Supply, holds: Bools, level: float) -> _Shortage | None:
        """None if the supply can be raised, or bars no action."""
        precondition = self._actions.precondition
        effects = self._actions.possible_effects
        needs = supply.needs - _SLACK * np.abs(supply.needs)
        if math.isnan(level):
            level = 0.0
            needs = np.where(needs == -math.inf, needs, math.inf)
        left = np.where(holds, level, -math.inf)
        while True:
            available = np.full(len(self._actions), level)
            np.minimum.at(available, precondition.owners, left[precondition.items])
            is_usable = (available > -math.inf) & (available >= needs)
            if (is_usable & supply.may_raise).any():
                return None
            before = left.copy()
            np.maximum.at(left, effects.items, np.where(is_usable, available - supply.uses, -math.inf)[effects.owners])
            if np.array_equal(left, before):
                return _Shortage(supply, left, available) if (~is_usable & (available > -math.inf)).any() else None

    def _told(self, shortage: _Shortage, state: State) -> str:
        supply, left, available = shortage
        term = spell(list(self._grounding.fluents)[supply.fluent])
        level = value_of(state, supply.fluent)
        if math.isnan(level):
            return f"{term} has no value, and the actions that it takes need one"
        effects = self._actions.possible_effects
        is_barred = (available > -math.inf) & (available < supply.needs)
        leads_on = is_barred & effects.any(left[effects.items] == -math.inf)
        rows = np.flatnonzero(leads_on if leads_on.any() else is_barred)
        row = int(rows[np.argmin(supply.needs[rows] - available[rows])])
        return (
            f"{term} is {level:g}, which is too little, and nothing within reach raises it: "
            f"{self._actions[row]} needs {supply.needs[row]:g}, and at most {available[row]:g} is left by then"
        )


def _supplies(actions: ActionTable) -> list[_Supply]:
    source = actions.source
    fluent_of, thresholds = _lower_bounds(actions)
    updates = actions.updates.items
    falls = directions(source)[updates] == FALLS
    amounts = np.abs(source.expressions.operands[source.expressions.codes.starts[source.updates.amount[updates]]])
    is_sure = source.updates.condition.lengths[updates] == 0

    supplies = []
    for fluent in distinct(fluent_of[fluent_of >= 0]).tolist():
        needs = np.full(len(actions), -math.inf)
        is_own = fluent_of[actions.tests.items] == fluent
        np.maximum.at(needs, actions.tests.owners[is_own], thresholds[actions.tests.items[is_own]])
        changes_it = source.updates.fluent[updates] == fluent
        used = np.where(changes_it & falls & is_sure, amounts, 0.0)
        uses = np.bincount(actions.updates.owners, used, len(actions)).astype(np.float64)
        supplies.append(_Supply(fluent, needs, uses, actions.updates.any(changes_it & ~falls)))
    return supplies


def _lower_bounds(actions: ActionTable) -> tuple[Ints, Floats]:
    """For each test, the one fluent that it asks to be at least something, or -1; and that least value."""
    source = actions.source
    fluent_of = np.full(len(source.tests.signs), -1)
    thresholds = np.zeros(len(fluent_of))
    tests = distinct(actions.tests.items)
    read = source.expressions.fluents.take(source.tests.expression[tests])
    read = Lists.sets(len(tests), read.owners, read.items)
    tests = tests[read.lengths == 1]
    fluents = read.firsts(-1)[read.lengths == 1]
    slopes = slopes_of(source.expressions, source.tests.expression[tests], fluents)
    for test, fluent, slope in zip(tests.tolist(), fluents.tolist(), slopes.tolist(), strict=True):
        expression, signs = source.test(test)
        too_low = NEGATIVE if slope > 0 else POSITIVE
        if abs(slope) > 0 and not signs & (too_low | UNDEFINED):
            fluent_of[test] = fluent
            thresholds[test] = -evaluate(expression, with_value(0, fluent, 0.0)) / slope
    return fluent_of, thresholds
