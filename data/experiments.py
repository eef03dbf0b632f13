"""Runs the published experiments, and keeps each one's summary in `data/runs`.

    python data/experiments.py headline    # rebuilds the shipped estimators and the two headline runs
    python data/experiments.py other       # every other row of docs/results.md

Work goes to `build/results`. What is finished there is not done again, so remove that folder to start afresh.
"""

import importlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from courteous.domains.scenario import Scenario
from courteous.domains.worlds import SEEDS, WORLDS, restaurant, world_files
from courteous.estimators.assembly import Assembly
from courteous.planners.settings import Planner, PlanningSettings
from courteous.system.files import write_atomically, write_new_files

DATA = Path(__file__).resolve().parent
WORK = DATA.parent / "build" / "results"
BISTRO = shlex.quote(str(DATA.parent / "tests" / "samples" / "worlds" / "bistro"))
TASKS = {"restaurant": 30, "house": 20, "home": 20}
SEQUENCES = {"restaurant": 200, "house": 100, "home": 100}
SCALES = (0.3, 0.5, 1.5, 2, 2.5, 3, 5, 10)  # of distances, in the further training layouts
ITEMS = (18, 24, 30, 40, 54, 80)  # of the restaurant's
# In the house, a thing's routine differs from layout to layout, so no table carries over. The home has little to save.
TUNING = {
    "restaurant": "--horizons 0.5,0.75,1,1.5,2 --rounds 3",
    "house": "--horizons 1,2,3,5,7 --rounds 0",
    "home": "--horizons 0.5,1,2,3 --rounds 0",
}
PAIR = "--planners myopic,courteous"

PORTER = """
[robots.porter]
given = "(working porter)"

[[robots.porter.tasks]]
goal = "(at ?i ?p)"
each = { "?i" = ["sauce", "salt"], "?p" = ["table1", "table2", "cabinet"] }

[[robots.porter.tasks]]
goal = "(forall (?d - dish) (not (at ?d ?p)))"
each = { "?p" = ["table1", "table2"] }
"""


def courteous(arguments: str, keep: str | None = None) -> None:
    """Run a command in the work folder, unless it ended there before. `keep` names a file for what it prints."""
    mark = WORK / "done" / re.sub(r"\W+", "-", arguments)[-200:]
    if not mark.exists():
        print(f"$ courteous {arguments}", flush=True)
        command = [sys.executable, "-m", "courteous", *shlex.split(arguments)]
        write_atomically(mark, subprocess.run(command, cwd=WORK, stdout=subprocess.PIPE, check=True).stdout)
        print(mark.read_text(), flush=True)
    if keep:
        write_atomically(DATA / "runs" / f"{keep}.txt", mark.read_bytes())


def evaluate(name: str, scenario: str, options: str) -> None:
    courteous(f"evaluate {scenario} --out runs/{name} {options}")
    write_atomically(DATA / "runs" / f"{name}.csv", (WORK / "runs" / name / "summary.csv").read_bytes())


def copy_of_shipped(name: str) -> None:
    if not (WORK / name).exists():
        shutil.copytree(WORLDS["restaurant"] / "estimators", WORK / name)


def widened(world: str) -> None:
    """A copy of a world with further training layouts, of other scales and sizes."""
    generate = importlib.import_module(f"courteous.domains.worlds.{world}").generate
    more = [rescaled(generate("wide", 3000 + number), scale) for number, scale in enumerate(2 * SCALES)]
    more += [generate("wide", 4000 + number, items) for number, items in enumerate(2 * ITEMS) if world == "restaurant"]
    layouts, files = {f"layouts/wide-{number}.pddl": text for number, text in enumerate(more)}, world_files(world)
    files["scenario.toml"] = files["scenario.toml"].replace(
        "\nproblem = [", f"\nproblem = {json.dumps([*layouts])[:-1]},"
    )
    write_new_files(WORK / f"{world}-wide", files | layouts)


def rescaled(layout: str, scale: float) -> str:
    return re.sub(r"(\(distance [^)]*\)) (\d+)", lambda found: f"{found[1]} {round(scale * int(found[2]))}", layout)


def estimators() -> None:
    for world, tasks in TASKS.items():
        widened(world)
        courteous(f"data {world}-wide --out {world}-data --tasks {tasks}")
        courteous(f"train {world}-data --out {world}-estimators", keep=f"{world}-training")


def headline() -> None:
    for world, sequences in SEQUENCES.items():
        tasks, trained = f"--tasks {TASKS[world]}", f"{world}-estimators"
        courteous(f"tune {world} --estimators {trained} {tasks} {TUNING[world]}", keep=f"{world}-tuning")
        for path in (WORK / trained).glob("[!.]*"):
            write_atomically(WORLDS[world] / "estimators" / path.name, path.read_bytes())
        evaluate(world, world, f"--sequences {sequences} {tasks}")


def tuned_horizon(planner: Planner) -> float:
    return Assembly.of(Scenario.load("restaurant"), PlanningSettings()).policy(planner).horizon


def ablations() -> None:
    horizon = f"--horizon {tuned_horizon(Planner.COURTEOUS):g}"
    evaluate("lookahead-200", "restaurant", f"--sequences 200 {PAIR} --lookahead {horizon}")
    courteous("data restaurant --out restaurant-data --tasks 30")
    for network in ("gin", "linear"):
        courteous(f"train restaurant-data --out {network} --network {network}", keep=f"{network}-training")
    rows = {
        "default": "",
        "placements": f"{PAIR} --sampling placements",
        "one-errand": f"{PAIR} --errands 1",
        "lookahead": f"{PAIR} --lookahead {horizon}",
        "gin": f"{PAIR} --estimators gin {horizon}",
        "linear": f"{PAIR} --estimators linear {horizon}",
        "selfish-3x": f"--planners myopic,selfish --horizon {3 * tuned_horizon(Planner.COURTEOUS):g}",
    }
    for name, options in rows.items():
        evaluate(name, "restaurant", f"--sequences 30 {options}")


def outside_solver() -> None:
    """Few sequences, since a decision takes seconds."""
    evaluate("in-process", "restaurant", f"--sequences 6 {PAIR}")
    evaluate("fast-downward", "restaurant", f"--sequences 6 {PAIR} --solver fast-downward --time-limit 5")


def teams() -> None:
    copy_of_shipped("teams")
    for team in ("cook,cleaner", "cleaner,server", "cook,server"):
        courteous(f"tune restaurant --estimators teams --robots {team} --horizons 0.5,0.75,1,1.5,2")
        evaluate(team.replace(",", "-"), "restaurant", f"--sequences 60 --estimators teams --robots {team}")
    for name, options in {"idle": "", "idle-thrifty": "--idle-weight 1"}.items():
        evaluate(name, "restaurant", f"--sequences 30 {PAIR} --estimators teams --idle cleaner --budget 400 {options}")


def modularity() -> None:
    courteous("data restaurant --out pair-data --robots cook,cleaner")
    courteous("data restaurant --out pair-data --robots cook,server --robot server")
    courteous("train pair-data --out from-pairs")
    horizon = f"--horizon {tuned_horizon(Planner.COURTEOUS):g}"
    evaluate("from-pairs", "restaurant", f"--sequences 30 {PAIR} --estimators from-pairs {horizon}")

    files = world_files("restaurant")
    files["scenario.toml"] += PORTER
    for name, seed in SEEDS.items():
        files[name] = restaurant.generate(Path(name).stem, seed, extra_robots=("porter",))
    for name, content in files.items():
        write_atomically(WORK / "four" / name, content)
    copy_of_shipped("four-estimators")
    courteous("data four --out porter-data --robot porter")
    courteous("train porter-data --out four-estimators")
    evaluate("four-robots", "four", f"--sequences 30 {PAIR} --estimators four-estimators {horizon}")
    evaluate("four-robots-lookahead", "four", f"--sequences 30 {PAIR} {horizon}")


def concurrency() -> None:
    evaluate("concurrent", "restaurant", f"--sequences 60 {PAIR} --concurrent")
    evaluate("concurrent-plain", "restaurant", f"--sequences 60 {PAIR} --concurrent --delay-weight 0")
    evaluate("concurrent-home", "home", f"--sequences 30 --tasks 20 {PAIR} --concurrent")


def other_worlds() -> None:
    courteous(f"data {BISTRO} --out bistro-data")
    courteous("train bistro-data --out bistro-estimators")
    evaluate("bistro", BISTRO, "--estimators bistro-estimators")
    for horizon in (1, 2, 4, 8):
        evaluate(
            f"home-lookahead-{horizon}", "home", f"--sequences 30 --tasks 20 {PAIR} --lookahead --horizon {horizon}"
        )


if __name__ == "__main__":
    groups = {
        "estimators": [estimators],
        "headline": [estimators, headline],
        "other": [teams, concurrency, other_worlds, ablations, modularity, outside_solver],
    }
    if len(sys.argv) != 2 or sys.argv[1] not in groups:
        sys.exit(__doc__)
    WORK.mkdir(parents=True, exist_ok=True)
    for group in groups[sys.argv[1]]:
        group()
