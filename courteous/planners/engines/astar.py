"""Packs a projection into arrays and searches it. Budgets count nodes, so results never depend on timing."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.ground.states import Condition, State, bits
from courteous.planners.engines import kernels
from courteous.planners.engines.kernels import Heuristic, Ints, Steps, Target
from courteous.planners.heuristics.patterns import Table
from courteous.planners.reductions.projection import Projection
from courteous.planners.reductions.travel import NOWHERE

MAX_NODES = 2**20
_MAX_WORDS = 2**24

Attempts = Sequence[tuple[float, int]]
"""Searches to try in turn, each as the heuristic's weight and the number of nodes that it may keep."""


class Found(NamedTuple):
    steps: list[int] | None  # None if no plan was found
    proven: bool  # the plan is optimal, or there is none under the ceiling


class _Workspace(threading.local):
    """Reused between searches. Memory is committed only as far as a search reaches."""

    def __init__(self) -> None:
        self.words = np.empty(_MAX_WORDS, np.int64)
        self.links = np.empty((MAX_NODES, 3), np.int32)
        self.costs = np.empty((MAX_NODES, 2), np.float64)
        self.slots = np.empty(8 * MAX_NODES, np.int32)


_workspace = _Workspace()


class AStar:
    def __init__(self, projection: Projection) -> None:
        self._travel = travel = projection.structure.travel
        atoms = projection.atoms & ~travel.atoms
        self._local = {atom: number for number, atom in enumerate(bits(atoms))}
        self._atoms, self._words = atoms, len(self._local) // 64 + 1
        self._gather = np.array(list(self._local), np.int64)

        steps = projection.steps
        changes = [[self._local[atom] for atom in bits(step.add | step.delete)] for step in steps]
        width = max(map(len, changes), default=0)
        stops = (len(steps), len(travel.travellers))
        self._steps = Steps(
            self._pack([step.precondition.true for step in steps]),
            self._pack([step.precondition.false for step in steps]),
            self._pack([step.add for step in steps]),
            self._pack([step.delete for step in steps]),
            np.array([row + [-1] * (width - len(row)) for row in changes], np.int64).reshape(len(steps), width),
            np.array([step.needs for step in steps], np.int64).reshape(stops),
            np.array([step.ends for step in steps], np.int64).reshape(stops),
            np.array([choices[0].cost for choices in projection.choices], np.float64),
        )

    def search(
        self, start: State, goal: Condition, tables: Sequence[Table], attempts: Attempts, ceiling: float = math.inf
    ) -> Found:
        """The result of the first attempt that ends. Only plans that cost less than `ceiling` count."""
        travel, space = self._travel, _workspace
        state, true, false = self._pack([start, goal.true, goal.false])
        last_leg = np.zeros(len(travel.distance))
        if goal.atoms & travel.atoms:
            stops = enumerate(travel.last_stops(goal))
            last_leg[:] = [math.inf if stop == NOWHERE else travel.distance[at, stop] for at, stop in stops]
        task = (self._steps, self._heuristic(tables), Target(true, false, last_leg), travel.distance)
        first = [*state, *travel.positions(start)]

        for weight, budget in attempts:
            rows = min(budget, _MAX_WORDS // len(first))
            nodes = space.words[: rows * len(first)].reshape(rows, len(first))
            nodes[0] = first
            node = kernels.best_first(*task, weight, ceiling, nodes, space.links, space.costs, space.slots)
            # A weighted search closes nodes at too high a cost, so it may miss plans under the ceiling.
            if node == kernels.EXHAUSTED:
                return Found(None, proven=weight == 1 or ceiling == math.inf)
            if node != kernels.OUT_OF_ROOM:
                steps = []
                while node:
                    node, step, _ = space.links[node].tolist()
                    steps.append(step)
                return Found(steps[::-1], proven=weight == 1)
        return Found(None, proven=False)

    def _pack(self, sets: Sequence[int]) -> Ints:
        size = self._atoms.bit_length() // 8 + 1
        raw = b"".join([(atoms & self._atoms).to_bytes(size, "little") for atoms in sets])
        flags = np.zeros((len(sets), 64 * self._words), np.uint8)
        spread = np.unpackbits(np.frombuffer(raw, np.uint8).reshape(len(sets), size), axis=1, bitorder="little")
        flags[:, : len(self._gather)] = spread[:, self._gather]
        return np.packbits(flags, axis=1, bitorder="little").view("<i8")

    def _heuristic(self, tables: Sequence[Table]) -> Heuristic:
        weights = np.zeros((len(self._local), len(tables)), np.int64)
        offsets, size = np.empty(len(tables), np.int64), 0
        for column, table in enumerate(tables):
            width = table.values.shape[1]
            for atom, weight in table.weights.items():
                weights[self._local[atom], column] = weight * width
            offsets[column], size = size, size + table.values.size
        values = np.concatenate([np.empty(0), *(table.values.ravel() for table in tables)])
        return Heuristic(values, offsets, weights, sum(table.is_summed for table in tables))
