"""How much of the best possible planner's saving courteous planning makes, in worlds small enough to solve exactly.

python benchmarks/optimum.py FOLDER...

Relative value iteration over all reachable states gives the policy with the least long-run cost, which knows the
chances of the coming tasks and no more. It then does the same sequences as the product, untuned and after `tune`.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import COURTEOUS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from courteous.domains.grounding.states import State, derive
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.domains.scenarios.tasks import Task
from courteous.evaluation.runs import Run

SEQUENCES = 80
TASKS = 30
FREE = 1e-9  # SciPy takes an edge of no cost for no edge


class Graph:
    """The states that one robot's actions reach, from wherever its tasks may start."""

    def __init__(self, layout: Layout, robot: str) -> None:
        self.layout = layout
        self.robot = robot
        self.actions = layout.fleet.actions(robot)
        self.number: dict[State, int] = {}
        self.edges: dict[tuple[int, int], float] = {}

    def extend(self, start: State) -> list[State]:
        """Returns the new states."""
        new = [] if start in self.number else [start]
        self.number.setdefault(start, len(self.number))
        for state in new:
            derived = derive(self.layout.grounding.strata, state)
            for action in self.actions:
                if not action.precondition.unmet(derived):
                    after = action.successor(state, derived)
                    if after not in self.number:
                        self.number[after] = len(self.number)
                        new.append(after)
                    edge = self.number[state], self.number[after]
                    self.edges[edge] = min(action.cost + FREE, self.edges.get(edge, np.inf))
        return new


class Optimum:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.graphs = {robot: Graph(layout, robot) for robot in layout.scenario.team()}
        self.tasks = [task for robot in self.graphs for task in layout.tasks[robot]]
        self.number = {layout.start: 0}
        self.states = [layout.start]
        self.exits: dict[Task, dict[int, int]] = {task: {} for task in self.tasks}
        """For each node that meets the task, the state that the next task finds."""
        for state in self.states:
            for robot, graph in self.graphs.items():
                for end in graph.extend(layout.dynamics.begin(robot, state)):
                    for task in layout.tasks[robot]:
                        if layout.grounding.meets(task.goal, end):
                            self.exits[task][graph.number[end]] = self._numbered(layout.dynamics.finish(task, end))
        self.starts = {
            r: [g.number[layout.dynamics.begin(r, state)] for state in self.states] for r, g in self.graphs.items()
        }
        self.arrays = {r: (np.array(list(g.edges)).T, np.array(list(g.edges.values()))) for r, g in self.graphs.items()}

        self.values = np.zeros(len(self.states))
        change = np.inf
        totals = {robot: sum(task.weight for task in layout.tasks[robot]) for robot in self.graphs}
        while change > 1e-3:
            better = sum(t.weight / totals[t.robot] * self._search(t)[0][self.starts[t.robot]] for t in self.tasks)
            assert np.isfinite(better).all(), "some task can become impossible"
            step = better / len(self.graphs) - self.values
            self.values = self.values + 0.8 * step - (self.values + 0.8 * step).min()
            change = np.ptp(step)
        self.policy = {task: self._search(task) for task in self.tasks}

    def cost(self, tasks: list[Task]) -> float:
        state = 0
        total = 0.0
        for task in tasks:
            worth, toward = self.policy[task]
            start = node = self.starts[task.robot][state]
            while toward[node] != len(toward) - 1:
                node = toward[node]
            state = self.exits[task][node]
            total += worth[start] - self.values[state]
        return total

    def _numbered(self, state: State) -> int:
        if state not in self.number:
            self.number[state] = len(self.states)
            self.states.append(state)
        return self.number[state]

    def _search(self, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """For each node, the least cost of the task plus the value of its end, and the next node on that way."""
        ((sources, targets), costs) = self.arrays[task.robot]
        sink = len(self.graphs[task.robot].number)
        ends, found = np.array(list(self.exits[task].items())).T
        cells = np.concatenate([targets, np.full(len(ends), sink)]), np.concatenate([sources, ends])
        backwards = coo_array((np.concatenate([costs, self.values[found] + FREE]), cells), shape=(sink + 1,) * 2)
        return dijkstra(backwards, indices=sink, return_predecessors=True)


def unrestricted(world: Path, folder: Path) -> Path:
    """A copy with `keep = 0`, since the optimum may undo any goal."""
    copy = Path(shutil.copytree(world, folder / world.name))
    file = copy / "scenario.toml"
    file.write_text("keep = 0\n" + re.sub(r"(?m)^keep *=.*", "", file.read_text()))
    return copy


def means(scenario: str, folder: Path, *options: object) -> list[float]:
    command = ["evaluate", scenario, "--out", folder, "--planners", "myopic,courteous", "--sequences", SEQUENCES]
    subprocess.run([COURTEOUS, *map(str, [*command, "--tasks", TASKS, *options])], capture_output=True, check=True)
    return [figures.mean_cost for figures in Run.read(folder).summary.planners.values()]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("| world | optimum saves | untuned | its share | after `tune` | its share | `tune` takes |")
    for name in sys.argv[1:]:
        world = Scenario.load(name)
        [layout_name] = world.problems
        optimum = Optimum(Layout.named(world, layout_name))
        sequences = (draw_tasks(optimum.layout, world.team(), TASKS, "test", 0, n) for n in range(SEQUENCES))
        least = sum(map(optimum.cost, sequences)) / SEQUENCES / TASKS
        with tempfile.TemporaryDirectory() as scratch:
            name = str(unrestricted(Path(name), Path(scratch)))
            began = time.perf_counter()
            tuned = Path(scratch, "tuned")
            subprocess.run([COURTEOUS, "tune", name, "--out", tuned], capture_output=True, check=True)
            seconds = time.perf_counter() - began
            myopic, untuned = means(name, Path(scratch, "untuned"))
            after_tuning = means(name, Path(scratch, "after_tuning"), "--estimators", tuned)[1]
        cells = [
            f"{1 - cost / myopic:.1%} | {(myopic - cost) / (myopic - least):.0%}" for cost in (untuned, after_tuning)
        ]
        print(f"| {Path(name).name} | {1 - least / myopic:.1%} | {' | '.join(cells)} | {seconds:.0f} s |", flush=True)
