"""Keeps every robot of a site busy through `submit` and `dispatch`, and measures its waiting and the time of each call.

python benchmarks/dispatch.py FOLDER... [--tasks N] [--seed N] [--planner NAME] [--state-file]

Each robot always has two tasks from its own list in the queue. Actions take their durations, in simulated time, until
N tasks are done. A robot waits whenever it runs no action. Leave the machine otherwise idle.
"""

import argparse
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import fmean, median

from courteous import LivePlanner, Ready
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario


def row(folder: Path, tasks: int, seed: int, planner_name: str, state_file: Path | None) -> str:
    scenario = Scenario.load(folder)
    listed = Layout.named(scenario, scenario.layout_names("training")[0]).tasks
    team = scenario.team()
    planner = LivePlanner(folder, planner=planner_name, state_file=state_file)
    rng = Random(seed)
    running: dict[tuple[int, int], tuple[float, Ready]] = {}
    now = 0.0
    acting = 0.0
    dispatches = []
    reports = []
    while planner.completed < tasks:
        wanted = [robot for robot in team if sum(each["robot"] == robot for each in planner.queue) < 2]
        for robot in wanted:
            [task] = rng.choices(listed[robot], [each.weight for each in listed[robot]])
            planner.submit(task.goal_text, robot)

        began = time.perf_counter()
        dispatch = planner.dispatch()
        dispatches.append(time.perf_counter() - began)
        for blocked in dispatch.blocked:
            planner.cancel(blocked.task)
        for ready in dispatch.ready:
            running.setdefault((ready.plan, ready.step), (now + ready.duration, ready))
        if len(planner.queue) < 2 * len(team):
            continue

        end, ready = min(running.values(), key=lambda each: each[0])
        acting += (end - now) * len(running)
        now = end
        del running[ready.plan, ready.step]
        began = time.perf_counter()
        planner.progress(ready.step + 1, plan=ready.plan)
        reports.append(time.perf_counter() - began)

    times = (median(dispatches), fmean(dispatches), max(dispatches), fmean(reports))
    milliseconds = " | ".join(f"{1000 * each:.1f}" for each in times)
    return f"| {folder.name} | {planner_name} | {now:.0f} | {1 - acting / (now * len(team)):.1%} | {milliseconds} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--planner", default="courteous")
    parser.add_argument("--state-file", action="store_true")
    arguments = parser.parse_args()

    print("| site | planner | time | waiting | median dispatch, ms | mean | slowest | mean report |")
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            state_file = Path(scratch) / "state.json" if arguments.state_file else None
            print(row(folder, arguments.tasks, arguments.seed, arguments.planner, state_file), flush=True)


if __name__ == "__main__":
    main()
