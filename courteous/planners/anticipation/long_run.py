"""A state's long-run value: what it costs each robot over all the tasks to come, as `tune` learnt it.

It is a weight times the robot's future cost, plus one number for the condition of each part of the world. An atom
belongs to its first subject or, in the core, to its first argument. A part's condition is its true lasting atoms.
Each number is a part of its own. Its condition is its value, rounded down to an eighth of its usual size, or to a
whole number if it is a small count.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.numeric import (
    CONSTANT,
    Expression,
    NumericCondition,
    bits_read,
    span,
    value_of,
    with_value,
)
from courteous.domains.grounding.states import State, atoms_at, union
from courteous.domains.pddl.arithmetic import ASSIGN, DIVIDE, MULTIPLY, calculate
from courteous.domains.pddl.atoms import spell
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation.config import FUTURE_COSTS
from courteous.planners.search.transforms.subjects import Subjects
from courteous.system.arrays import Lists, distinct
from courteous.system.documents import digest

ANY_LAYOUT = "any"


class LongRun(BaseModel):
    model_config = ConfigDict(frozen=True)

    weights: dict[str, FiniteFloat]  # by robot
    tables: dict[str, dict[str, dict[str, FiniteFloat]]]  # by robot, part and condition

    def times(self, factor: float) -> "LongRun":
        def scaled(numbers: Mapping[str, float]) -> dict[str, float]:
            return {name: float(f"{factor * number:.5g}") for name, number in numbers.items()}

        tables = {robot: {part: scaled(own) for part, own in parts.items()} for robot, parts in self.tables.items()}
        return LongRun(weights=scaled(self.weights), tables=tables)


class Parts:
    def __init__(self, layout: Layout, subjects: Subjects) -> None:
        self._grounding = grounding = layout.grounding
        owners = subjects.subjects_of_atom.firsts(-1)
        if grounding.atom_table.arguments.size:
            owners = np.where(owners < 0, grounding.atom_table.arguments[:, 0], owners)
        atoms_of = Lists.grouped(len(subjects.names) + 1, owners + 1, np.arange(len(owners)))
        masks = {
            name: atoms_at(atoms_of.at(number)) & ~grounding.numeric
            for number, name in enumerate(["", *subjects.names])
        }
        masks |= {spell(term): atoms for term, atoms in grounding.numbers.items()}
        self._steps = _steps(grounding)
        untested = grounding.numeric & ~union(map(span, self._steps))
        lasting = ~layout.dynamics.reset & ~grounding.derived & ~untested
        self.masks = {name: atoms & lasting for name, atoms in sorted(masks.items()) if atoms & lasting}
        problem = layout.problem
        objects = sorted((name, sorted(types)) for name, types in problem.vocabulary.objects.items())
        fixed = sorted(layout.facts(layout.dynamics.home & layout.dynamics.reset)), sorted(problem.numbers.items())
        self.key = digest([objects, fixed, layout.scenario.file.failure_cost])
        """The same for every state of this layout, and for no other layout."""

    def coarse(self, state: State) -> State:
        """With its numbers rounded, so that its parts' bits are their conditions."""
        for fluent, step in self._steps.items():
            value = value_of(state, fluent)
            if not math.isnan(value):
                level = max(
                    -FUTURE_COSTS.levels, min(2 * FUTURE_COSTS.levels, math.floor(calculate(DIVIDE, value, step)))
                )
                state = with_value(state, fluent, calculate(MULTIPLY, step, level))
        return state

    def spell(self, condition: int) -> str:
        return " ".join(self._grounding.spell(condition))


def _steps(grounding: Grounding) -> dict[int, float]:
    """For each numeric fluent that is tested. Its size is the greatest constant that it is set to or compared with."""
    source = grounding.actions.source
    tests = [source.test(number).expression for number in distinct(grounding.actions.tests.items).tolist()]
    tests += [body.expression for layer in grounding.strata for _, body in layer if isinstance(body, NumericCondition)]
    updates = {source.update(number) for number in grounding.actions.updates.items.tolist()}
    steps = {}
    for fluent in grounding.fluents.values():
        compared = [expression for expression in tests if bits_read(expression) & span(fluent)]
        if not compared:
            continue
        own = [update for update in updates if update.fluent == fluent]
        assigned = [update.amount for update in own if update.operator == ASSIGN]
        size = max(map(abs, _constants([*compared, *assigned])), default=0) or FUTURE_COSTS.levels
        is_count = all(len(update.amount) == 1 for update in own)
        is_count &= all(number.is_integer() for number in _constants([update.amount for update in own]))
        steps[fluent] = (
            1.0 if is_count and size <= FUTURE_COSTS.small_count else float(f"{size:.3g}") / FUTURE_COSTS.levels
        )
    return steps


def _constants(expressions: Collection[Expression]) -> list[float]:
    return [operand for expression in expressions for code, operand in expression if code == CONSTANT]


class Table:
    """The tables of some robots, summed, for one layout. It is never negative."""

    def __init__(self, value: LongRun, robots: Collection[str], parts: Parts) -> None:
        self._parts = parts
        self._columns: list[tuple[int, dict[int, float], Mapping[str, float]]] = []
        for name, mask in parts.masks.items():
            sums: defaultdict[str, float] = defaultdict(float)
            for robot in robots:
                for condition, number in value.tables.get(robot, {}).get(name, {}).items():
                    sums[condition] += number
            if len(set(sums.values())) > 1:
                least = min(sums.values())
                self._columns.append((mask, {}, {condition: number - least for condition, number in sums.items()}))

    def __call__(self, state: State) -> float:
        total = 0.0
        state = self._parts.coarse(state)
        for mask, known, spelt in self._columns:
            condition = state & mask
            number = known.get(condition)
            if number is None:
                # A condition that was never met must not look good.
                number = known[condition] = spelt.get(self._parts.spell(condition), max(spelt.values()))
            total += number
        return total
