"""The time of each command and API call, in a small restaurant and a large one. Leave the machine otherwise idle.

A command's time is that of a new process. An API call's is given for its first use in a process, and once warm.
"""

import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from statistics import fmean

from measuring import COURTEOUS, measure
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import OneshotPlanner

import courteous
from courteous.domains.worlds import WORLDS, restaurant, world_files
from courteous.system.files import write_new_files

SCRIPT = Path(__file__).resolve()
SIZES = (12, 60)
ORDERS = [
    f"(exists (?d - bowl) (cooked {food} ?d {place}))" for food in ("pasta", "oats") for place in ("stove", "counter")
]
FILES = ("domain.pddl", "layout.pddl")
NETWORKS = ("--estimators", WORLDS["restaurant"] / "estimators")
COOK = ("--scenario", ".", "--robot", "cook")
COMMANDS = {
    "`plan`, no scenario": ("plan", *FILES, "--goal", "(at salt table1)"),
    "`plan`, networks": ("plan", *FILES, *COOK, "--goal", ORDERS[0], *NETWORKS),
    "`plan`, lookahead": ("plan", *FILES, *COOK, "--goal", ORDERS[0]),
    "`prepare`": ("prepare", *FILES, *COOK, "--budget", 300, *NETWORKS),
    "`schedule`, 3 tasks": (
        "schedule", ".", "--out", "together", *NETWORKS,
        "--task", f"cook={ORDERS[0]}", "--task", "(at salt table1)", "--task", "cleaner=(at mug1 shelf)",
    ),
    "`init`": ("init", *FILES, "--out", "draft.toml"),
    "`check`": ("check", "."),
    "`evaluate`, 10 tasks": ("evaluate", ".", "--out", "run", "--sequences", 1, "--tasks", 10, *NETWORKS),
    "`report`": ("report", "run"),
    "`data`, 100 states": ("data", ".", "--out", "dataset", "--states", 100),
    "`train`, 3 epochs": ("train", "dataset", "--out", "networks", "--epochs", 3),
}  # fmt: skip


def timed(call: Callable[[str], object]) -> str:
    seconds = []
    for order in 3 * ORDERS:
        began = time.perf_counter()
        call(order)
        seconds.append(time.perf_counter() - began)
    return f"{seconds[0]:.2f}, then {fmean(seconds[1:]):.2f} (slowest {max(seconds[1:]):.2f})"


def live() -> str:
    planners: list[courteous.LivePlanner] = []

    def decide(order: str) -> None:
        planners[:] = planners or [courteous.LivePlanner(".", estimators=NETWORKS[1], state_file="state.json")]
        planners[0].plan("cook", order)
        planners[0].done()

    return timed(decide)


def engine() -> str:
    courteous.register_engine()
    text = Path("layout.pddl").read_text()
    reader = PDDLReader()
    goals = {order: re.sub(r"(?s)\(:goal.*?\(:metric", f"(:goal {order}) (:metric", text) for order in ORDERS}
    problems = {order: reader.parse_problem_string(Path(FILES[0]).read_text(), goal) for order, goal in goals.items()}
    with OneshotPlanner(
        name="courteous", params={"scenario": ".", "robot": "cook", "estimators": str(NETWORKS[1])}
    ) as planner:
        return timed(lambda order: planner.solve(problems[order]).plan.actions)


def column(items: int) -> dict[str, str]:
    world = world_files("restaurant")
    scenario = 'problem = "layout.pddl"\n' + re.sub(r"(?ms)^\w*problem = \[.*?\]\n", "", world["scenario.toml"])
    files = {"domain.pddl": world["domain.pddl"], "layout.pddl": restaurant.generate("layout", 2, items)}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_new_files(Path(), files | {"scenario.toml": scenario})
        times = {name: f"{measure(COURTEOUS, *arguments).wall:.1f}" for name, arguments in COMMANDS.items()}
        for name, call in (("`LivePlanner`", "live"), ("unified-planning", "engine")):
            times[name] = measure(sys.executable, SCRIPT, call).output.splitlines()[-1]
    return times


if __name__ == "__main__":
    if sys.argv[1:]:
        print({"live": live, "engine": engine}[sys.argv[1]]())
    else:
        columns = list(map(column, SIZES))
        for row in columns[0]:
            print(f"| {row} | {' | '.join(each[row] for each in columns)} |")
