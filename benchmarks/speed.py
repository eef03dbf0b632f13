"""Measures courteous beside Fast Downward, in one run. Leave the machine otherwise idle.

python benchmarks/speed.py [labels] [start] [items]
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from random import Random
from statistics import fmean, median

from measuring import COURTEOUS, DRIVER, Usage, measure

from courteous.domains.grounding.states import State
from courteous.domains.grounding.writer import write_problem
from courteous.domains.pddl.atoms import unspell
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.tasks import Task
from courteous.domains.worlds import restaurant, world_files
from courteous.estimators.datasets import Dataset
from courteous.planners.anticipation import Chooser
from courteous.planners.budget import Budget, Effort
from courteous.system.files import write_new_files

SAMPLES = Path(__file__).resolve().parent.parent / "tests" / "samples"
BISTRO = SAMPLES / "worlds" / "bistro"
CAP = 8


def label(scenario: object, folder: str, states: int, jobs: int = 1, **environment: str) -> Usage:
    usage = measure(COURTEOUS, "data", scenario, "--out", folder, "--states", states, "--jobs", jobs, **environment)
    assert {len(Dataset.read(each).records) for each in Path(folder).glob("[!.]*")} == {states}
    return usage


def solves(folder: Path) -> Iterator[tuple[Layout, Task, State]]:
    """Each task once, from states that `data` labelled."""
    scenario = Scenario.load(BISTRO)
    rng = Random(0)
    layouts = {name: Layout.named(scenario, name) for name in scenario.problems}
    for robot in scenario.team():
        records = Dataset.read(folder / robot).records
        for number in range(len(layouts[records[0].problem].tasks[robot])):
            record = rng.choice(records)
            layout = layouts[record.problem]
            state = layout.dynamics.begin(robot, layout.grounding.state(map(unspell, record.state)))
            yield layout, layout.tasks[robot][number], state


def labels() -> None:
    runs = {when: label(BISTRO, when, 1000, NUMBA_CACHE_DIR="compiled") for when in ("first", "later")}
    driver = []
    dearer = 0
    capped = 0
    for layout, task, state in solves(Path("later")):
        problem = write_problem(layout.grounding, "solve", state, [task.goal_text, layout.scenario.file.every_goal])
        Path("solve.pddl").write_text(problem)
        search = BISTRO / "domain.pddl", "solve.pddl", "--search", "astar(ff())"
        usage = measure(*DRIVER, "--overall-time-limit", f"{CAP}s", *search, may_fail=True)
        driver.append(usage)
        ours = Chooser(layout, 0).solvers[task.robot].solve(state, task.goal, Effort.PROVE, Budget())
        theirs = re.search(r"Plan cost: (\d+)", usage.output)
        assert ours.optimal and (ours.cost <= int(theirs[1]) if theirs else usage.cpu > CAP / 2)
        dearer = dearer + bool(theirs and ours.cost < int(theirs[1]))
        capped = capped + (not theirs)

    baseline = fmean(each.cpu for each in driver)
    typical = median(each.cpu for each in driver)
    print(f"Fast Downward, {len(driver)} solves: mean {1000 * baseline:.0f} ms, median {1000 * typical:.0f} ms of CPU")
    print(f"  {capped} hit the cap, and {dearer} plans cost more than ours")
    for when, usage in runs.items():
        each = usage.cpu / 57_000
        print(f"data, {when} run: {usage.cpu:.1f} s of CPU, {usage.megabytes} MB, {1e6 * each:.0f} µs a solve", end="")
        print(f": {baseline / each:.0f} times Fast Downward")


def start() -> None:
    files = [SAMPLES / "cases" / "base" / f"{name}.pddl" for name in ("domain", "problem")]
    commands = (COURTEOUS, "plan", *files), (*DRIVER, *files, "--search", "astar(lmcut())")
    runs = [[measure(*command) for command in commands] for _ in range(21)]
    assert "cost = 6" in runs[0][0].output and "Plan cost: 6" in runs[0][1].output
    ours, theirs = (median(usage.wall for usage in column) for column in zip(*runs, strict=True))
    print(
        f"a cold plan: {1000 * ours:.0f} ms, Fast Downward's driver {1000 * theirs:.0f} ms: {ours / theirs:.2f} times"
    )


def items() -> None:
    world = world_files("restaurant")
    text = 'problem = "layout.pddl"\n' + re.sub(r"(?ms)^\w*problem = \[.*?\]\n", "", world["scenario.toml"])
    for count in (12, 40, 120):
        own = {"scenario.toml": text, "layout.pddl": restaurant.generate("layout", 1, count)}
        folder = Path(f"items-{count}")
        write_new_files(folder, {"domain.pddl": world["domain.pddl"], **own})
        files = folder / "domain.pddl", folder / "layout.pddl"
        task = "--robot", "cook", "--goal", "(exists (?d - bowl) (cooked pasta ?d stove))"
        usage = measure(COURTEOUS, "plan", *files, "--scenario", folder, *task)
        assert "; cost" in usage.output
        tasks = sum(map(len, Layout.named(Scenario.load(folder), "layout.pddl").tasks.values()))
        print(f"{count} items, {tasks} tasks: a cold plan by lookahead in {usage.wall:.1f} s and {usage.megabytes} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (labels, start, items)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for part_name in sys.argv[1:] or parts:
            parts[part_name]()
