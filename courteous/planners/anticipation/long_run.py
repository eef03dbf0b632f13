"""A state's long-run value: what it costs each robot over all the tasks to come, as `tune` learnt it.

It is a weight times the robot's future cost, plus one number for the condition of each part of the world. An atom
belongs to its first subject or, in the core, to its first argument. A part's condition is its true lasting atoms.
Each number is a part of its own. A register's condition is its value, rounded down to an eighth of its usual size.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from fractions import Fraction

from pydantic import BaseModel, ConfigDict, FiniteFloat

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.registers import Test, fetched, span, spans, stored
from courteous.domains.grounding.states import State, union
from courteous.domains.pddl.atoms import spell
from courteous.domains.scenarios.layout import Layout
from courteous.planners.search.transforms.subjects import Subjects
from courteous.system.documents import digest

ANY_LAYOUT = "any"
_LEVELS = 8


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
        masks = defaultdict[str, int](int)
        for index, (_, *names) in enumerate(grounding.atoms):
            own = subjects.of(1 << index)
            masks[next((name for name in names if name in own or not own), "")] |= 1 << index
        self._steps = _steps(grounding)
        numbers = {spell(term): atoms for term, atoms in grounding.numbers.items()}
        masks = defaultdict(int, {name: atoms & ~grounding.numeric for name, atoms in masks.items()} | numbers)
        lasting = ~layout.reset & ~grounding.derived & ~(grounding.registers & ~union(map(span, self._steps)))
        self.masks = {name: atoms & lasting for name, atoms in sorted(masks.items()) if atoms & lasting}
        problem = layout.problem
        objects = sorted((name, sorted(types)) for name, types in problem.vocabulary.objects.items())
        fixed = sorted(layout.facts(layout.home & layout.reset)), sorted(problem.numbers.items())
        self.key = digest([objects, fixed, layout.scenario.file.failure_cost])
        """The same for every state of this layout, and for no other layout."""

    def coarse(self, state: State) -> State:
        """With its registers rounded, so that its parts' bits are their conditions."""
        for register, step in self._steps.items():
            if (value := fetched(state, register)) is not None:
                state = stored(state, register, step * max(-_LEVELS, min(2 * _LEVELS, value // step)))
        return state

    def spell(self, condition: int) -> str:
        return " ".join(self._grounding.spell(condition))


def _steps(grounding: Grounding) -> dict[int, Fraction]:
    """For each register that is tested. Its size is the greatest constant that it is set to or compared with."""
    tests = [test.amount for _, test in grounding.strata[0] if isinstance(test, Test)] if grounding.tests else []
    writes = {write for action in grounding.actions for write in action.updates if write.operator == "="}
    steps = {}
    for register in grounding.quantities.registers.values():
        if own := [amount for amount in tests if spans(amount) & span(register)]:
            own += [write.amount for write in writes if write.register == register]
            size = max((abs(Fraction(n)) for amount in own for name, n in amount if name == "number"), default=0)
            steps[register] = Fraction(f"{float(size) or _LEVELS:.3g}") / _LEVELS
    return steps


class Table:
    """The tables of some robots, summed, for one layout. It is never negative."""

    def __init__(self, value: LongRun, robots: Collection[str], parts: Parts) -> None:
        self._parts, self._columns = parts, list[tuple[int, dict[int, float], Mapping[str, float]]]()
        for name, mask in parts.masks.items():
            sums: defaultdict[str, float] = defaultdict(float)
            for robot in robots:
                for condition, number in value.tables.get(robot, {}).get(name, {}).items():
                    sums[condition] += number
            if len(set(sums.values())) > 1:
                least = min(sums.values())
                self._columns.append((mask, {}, {condition: number - least for condition, number in sums.items()}))

    def __call__(self, state: State) -> float:
        total, state = 0.0, self._parts.coarse(state)
        for mask, known, spelt in self._columns:
            if (number := known.get(condition := state & mask)) is None:
                # A condition that was never met must not look good.
                number = known[condition] = spelt.get(self._parts.spell(condition), max(spelt.values()))
            total += number
        return total
