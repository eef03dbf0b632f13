"""Times a live planner at sites of real size: its load, its decisions and its memory. Leave the machine otherwise idle.

python benchmarks/sites.py FOLDER... [--decisions N] [--release CHECKOUT] [--fast-downward]

Each folder has a scenario.toml, a domain.pddl and a problem.pddl. The robots take turns, each with a task drawn from
its list. `--release` times another checkout on the same tasks. `--fast-downward` adds one run of `--alias lama-first`
on the problem's own goal, for which the domain must be classical.
"""

import argparse
import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from random import Random
from statistics import fmean

from measuring import COURTEOUS, DRIVER, measure

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario

ROOT = Path(__file__).resolve().parent.parent

# It uses only the documented API, which every release has.
PROGRAM = """
import json, sys, time
moments = [time.perf_counter()]
from courteous import LivePlanner
planner = LivePlanner(sys.argv[1])
moments.append(time.perf_counter())
for robot, goal in json.loads(sys.argv[2]):
    assert planner.plan(robot, goal).status == "solved"
    planner.done()
    moments.append(time.perf_counter())
print(json.dumps([after - before for before, after in zip(moments, moments[1:])]))
"""


def tasks_in(folder: Path, count: int) -> list[tuple[str, str]]:
    scenario = Scenario.load(folder)
    layout = Layout.named(scenario, scenario.layout_names("training")[0])
    rng = Random(0)
    robots = (scenario.team() * count)[:count]
    return [(robot, rng.choice(layout.tasks[robot]).goal_text) for robot in robots]


def row(folder: Path, name: str, checkout: Path, tasks: list[tuple[str, str]]) -> str:
    usage = measure(sys.executable, "-c", PROGRAM, folder, json.dumps(tasks), PYTHONPATH=str(checkout))
    load, *decisions = json.loads(usage.output)
    seconds = (f"{each:.2f}" for each in (load, decisions[0], fmean(decisions), max(decisions)))
    return f"| {folder.name} | {name} | {' | '.join(seconds)} | {usage.megabytes} |"


def fast_downward_row(folder: Path) -> str:
    usage = measure(*DRIVER, "--alias", "lama-first", folder / "domain.pddl", folder / "problem.pddl")
    assert "Solution found" in usage.output
    return f"| {folder.name} | Fast Downward | | {usage.wall:.2f} | | | {usage.megabytes} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--decisions", type=int, default=30)
    parser.add_argument("--release", type=lambda text: Path(text).resolve())
    parser.add_argument("--fast-downward", action="store_true")
    arguments = parser.parse_args()

    measure(COURTEOUS, "compile")
    print("| site | planner | load | first decision | mean decision | slowest | MB |")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for folder in arguments.folders:
            tasks = tasks_in(folder, arguments.decisions)
            print(row(folder, "courteous", ROOT, tasks), flush=True)
            if arguments.release:
                print(row(folder, "the release", arguments.release, tasks), flush=True)
            if arguments.fast_downward:
                print(fast_downward_row(folder), flush=True)


if __name__ == "__main__":
    main()
