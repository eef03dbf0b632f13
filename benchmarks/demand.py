"""What it is worth to know the demand: the next few tasks, or their frequencies from a log.

python benchmarks/demand.py known FOLDER... [--sequences N]
python benchmarks/demand.py log FOLDER... [--sequences N]

`known` compares `evaluate --known 3` with `--known 0`. `log` first gives each world's tasks uneven weights, of 1, 1/2,
1/3 and so on in a seeded order. It then compares planners that are given those weights, a log of 300 tasks that were
drawn by them, or even weights. Each folder has a scenario.toml whose robots have only `tasks`.
"""

import argparse
import json
import shutil
import tempfile
from multiprocessing import Pool
from pathlib import Path
from random import Random
from statistics import fmean

from measuring import COURTEOUS, measure

from courteous import LivePlanner
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.domains.scenarios.tasks import Task
from courteous.evaluation.runs import Run

TASKS = 30
LOGGED = 300


def known_savings(folder: Path, sequences: int) -> list[float]:
    savings = []
    for known in (0, 3):
        with tempfile.TemporaryDirectory() as out:
            options = "--planners", "myopic,courteous", "--sequences", sequences, "--known", known, "--jobs", 1
            measure(COURTEOUS, "evaluate", folder, "--out", out, *options)
            savings.append(Run.read(Path(out)).summary.savings[0].saving or 0.0)
    return savings


def layout_of(path: Path) -> Layout:
    scenario = Scenario.load(path)
    return Layout.named(scenario, scenario.layout_names("training")[0])


def entry(task: Task, weight: float) -> str:
    after = f"after = {json.dumps(task.after_text)}\n" if task.after_text else ""
    return f"[[robots.{task.robot}.tasks]]\ngoal = {json.dumps(task.goal_text)}\nweight = {weight}\n{after}"


def total_cost(path: Path, planner_name: str, sequences: list[list[Task]]) -> float:
    planner = LivePlanner(path, planner=planner_name)
    planner.save(start := path.with_suffix(f".{planner_name}.json"))
    total = 0.0
    for tasks in sequences:
        planner.restore(start)
        for task in tasks:
            total += planner.plan(task.robot, task.goal_text).cost or 0.0
            planner.done()
    return total


def log_savings(folder: Path, sequences: int) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        world = Path(shutil.copytree(folder, Path(scratch) / "world"))
        tasks = list(layout_of(world).tasks.all)
        ranks = Random(folder.name).sample(range(1, len(tasks) + 1), len(tasks))
        head = (world / "scenario.toml").read_text().partition("[[robots")[0]
        even = "".join(entry(task, 1) for task in tasks)
        uneven = "".join(entry(task, 1 / rank) for task, rank in zip(tasks, ranks, strict=True))
        scenarios = {"true": head + uneven, "logged": f'log = "log.csv"\n{head}{even}', "even": head + even}
        for name, text in scenarios.items():
            (world / f"{name}.toml").write_text(text)

        layout = layout_of(world / "true.toml")
        team = layout.scenario.team()
        logged = draw_tasks(layout, team, LOGGED, "training", 0, 0)
        (world / "log.csv").write_text("robot,goal\n" + "".join(f"{task.robot},{task.goal_text}\n" for task in logged))
        drawn = [draw_tasks(layout, team, TASKS, "test", 0, number) for number in range(sequences)]
        myopic = total_cost(world / "true.toml", "myopic", drawn)
        return [1 - total_cost(world / f"{name}.toml", "courteous", drawn) / myopic for name in scenarios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["known", "log"])
    parser.add_argument("folders", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--sequences", type=int, default=10)
    arguments = parser.parse_args()

    measured, heading = {
        "known": (known_savings, "| world | none known | three known |"),
        "log": (log_savings, "| world | true weights | a log | even weights |"),
    }[arguments.kind]
    with Pool() as pool:
        rows = pool.starmap(measured, [(folder, arguments.sequences) for folder in arguments.folders], chunksize=1)
    print(heading)
    names = [folder.name for folder in arguments.folders]
    for name, savings in [*zip(names, rows, strict=True), ("mean", map(fmean, zip(*rows, strict=True)))]:
        print(f"| {name} | {' | '.join(f'{saving:.1%}' for saving in savings)} |")


if __name__ == "__main__":
    main()
