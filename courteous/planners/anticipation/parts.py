"""The parts of a world, and their conditions, which are what a long-run value is a function of.

An atom belongs to its first subject or, in the core, to its first argument. A part's condition is its true lasting
atoms. Each number that some action tests is a part of its own. Its condition is its level: its value, rounded down to
an eighth of its usual size, or to a whole number if it is a small count.
"""

import math
from collections.abc import Collection, Hashable, Iterator

import numpy as np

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


class Parts:
    def __init__(self, layout: Layout, subjects: Subjects) -> None:
        grounding = layout.grounding
        owners = subjects.subjects_of_atom.firsts(-1)
        if grounding.atom_table.arguments.size:
            owners = np.where(owners < 0, grounding.atom_table.arguments[:, 0], owners)
        self._part_of_atom = owners + 1
        atoms_of = Lists.grouped(len(subjects.names) + 1, self._part_of_atom, np.arange(len(owners)))
        self._lasting = subjects.everything & ~layout.dynamics.reset & ~grounding.derived & ~grounding.numeric
        self._atoms = [atoms_at(atoms_of.at(part)) & self._lasting for part in range(atoms_of.size)]
        steps = _steps(grounding)
        self._steps = {fluent: step for fluent, step in steps.items() if not span(fluent) & layout.dynamics.reset}

        masks = dict(zip(["", *subjects.names], self._atoms, strict=True))
        masks |= {spell(term): span(fluent) for term, fluent in grounding.fluents.items() if fluent in self._steps}
        self.masks = {name: atoms for name, atoms in sorted(masks.items()) if atoms}
        """Each part's atoms, by its name."""
        self.atoms = union(self.masks.values())

    def differences(self, state: State, anchor: State) -> Iterator[Hashable]:
        """The conditions of `state` that `anchor` lacks. A number has one for each level on the way between them."""
        differing = state ^ anchor
        for fluent in self._steps:
            if differing & span(fluent):
                ends = self._level(state, fluent), self._level(anchor, fluent)
                yield from (("level", fluent, level) for level in range(min(ends), max(ends)))

        differing &= self._lasting
        while differing:
            part = self._part_of_atom.item(differing.bit_length() - 1)
            atoms = self._atoms[part]
            yield part, state & atoms
            differing ^= differing & atoms

    def coarse(self, state: State) -> State:
        """With its numbers rounded, so that its parts' bits are their conditions."""
        for fluent, step in self._steps.items():
            if not math.isnan(value_of(state, fluent)):
                state = with_value(state, fluent, calculate(MULTIPLY, step, self._level(state, fluent)))
        return state

    def _level(self, state: State, fluent: int) -> int:
        value = value_of(state, fluent)
        if math.isnan(value):
            return 0
        level = math.floor(calculate(DIVIDE, value, self._steps[fluent]))
        return max(-FUTURE_COSTS.levels, min(2 * FUTURE_COSTS.levels, level))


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
