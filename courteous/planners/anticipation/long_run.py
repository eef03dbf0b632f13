"""A long-run value as `tune` stores it: what a state costs each robot over all the tasks to come.

It is a weight times the robot's future cost, plus one number for the condition of each of the world's `parts`.
The states that it was fitted to have a correction each, since their values are known exactly.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import State
from courteous.domains.pddl.atoms import unspell
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation.parts import Parts
from courteous.system.arrays import Floats
from courteous.system.documents import digest

ANY_LAYOUT = "any"


class Correction(BaseModel):
    model_config = ConfigDict(frozen=True)

    state: list[str]  # its parts' conditions
    by_robot: dict[str, FiniteFloat]


class LongRun(BaseModel):
    model_config = ConfigDict(frozen=True)

    weights: dict[str, FiniteFloat]  # by robot
    tables: dict[str, dict[str, dict[str, FiniteFloat]]]  # by robot, part and condition
    corrections: list[Correction] = []  # version 1 has none


def layout_key(layout: Layout) -> str:
    """The same for every state of this layout, and for no other layout."""
    problem = layout.problem
    objects = sorted((name, sorted(types)) for name, types in problem.vocabulary.objects.items())
    fixed = sorted(layout.facts(layout.dynamics.home & layout.dynamics.reset)), sorted(problem.numbers.items())
    return digest([objects, fixed, layout.scenario.file.failure_cost])


def spell_condition(grounding: Grounding, condition: int) -> str:
    return " ".join(grounding.spell(condition))


class StoredValue:
    """A `LongRun` in one layout, for the robots whose future counts."""

    def __init__(self, value: LongRun, robots: Sequence[str], parts: Parts, grounding: Grounding) -> None:
        self.weights = np.array([value.weights[robot] for robot in robots])
        self._parts = parts
        self._tables = []
        for name, mask in parts.masks.items():
            by_robot = [value.tables.get(robot, {}).get(name, {}) for robot in robots]
            if any(len(set(numbers.values())) > 1 for numbers in by_robot):
                self._tables.append(_PartTable(mask, by_robot, grounding))

        self._corrections = {}
        for correction in value.corrections:
            atoms = list(map(unspell, correction.state))
            if all(map(grounding.knows, atoms)):
                state = grounding.state(atoms) & parts.atoms
                self._corrections[state] = [correction.by_robot[robot] for robot in robots]

    def rest(self, states: Sequence[State]) -> Floats:
        total = np.zeros((len(states), len(self.weights)))
        coarse = list(map(self._parts.coarse, states))
        for table in self._tables:
            total += table.numbers[table.rows(coarse)]
        for row, state in enumerate(coarse if self._corrections else ()):
            total[row] += self._corrections.get(state & self._parts.atoms, 0.0)
        return total


class _PartTable:
    """A row for each condition of one part, and a column for each robot."""

    def __init__(self, atoms: int, by_robot: Sequence[Mapping[str, float]], grounding: Grounding) -> None:
        self._atoms = atoms
        self._grounding = grounding
        conditions = list(dict.fromkeys(condition for numbers in by_robot for condition in numbers))
        numbers = np.array([[own.get(condition, 0.0) for own in by_robot] for condition in conditions])
        self.numbers = numbers - numbers[numbers.sum(axis=1).argmin()]
        self._worst = int(numbers.sum(axis=1).argmax())
        self._row_by_name = {condition: row for row, condition in enumerate(conditions)}
        self._row_by_atoms: dict[int, int] = {}

    def rows(self, states: Sequence[State]) -> list[int]:
        """A condition that was never met must not look good, so it gets the worst row."""
        conditions = [state & self._atoms for state in states]
        for condition in set(conditions).difference(self._row_by_atoms):
            name = spell_condition(self._grounding, condition)
            self._row_by_atoms[condition] = self._row_by_name.get(name, self._worst)
        return [self._row_by_atoms[condition] for condition in conditions]
