"""Runs the published experiments, and keeps each one's summary in `data/runs`.

    python data/experiments.py headline    # rebuilds the shipped estimators and the headline runs
    python data/experiments.py other       # every other row of docs/results.md

Work goes to `build/results`. What is finished there is not done again, so remove that folder to start afresh.
"""

import importlib
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

from courteous.domains.worlds import WORLDS, world_files
from courteous.system.files import write_atomically, write_new_files

DATA = Path(__file__).resolve().parent
WORK = DATA.parent / "build" / "results"
TASKS = {"restaurant": 30, "house": 20, "home": 20}
SEQUENCES = {"restaurant": 100, "house": 100, "home": 30}
SCALES = (0.3, 0.5, 1.5, 2, 2.5, 3, 5, 10)  # of distances, in the further training layouts
ITEMS = (18, 24, 30, 40, 54, 80)  # of the restaurant's
# In the house, a thing's routine differs from layout to layout, so no table carries over. The home has too
# little to save for tuning to tell from noise, so it stays untuned.
TUNING = {
    "restaurant": "--horizons 0.5,0.75,1,1.5,2 --rounds 3 --sequences 12",
    "house": "--horizons 1,2,3,5,7 --rounds 0 --sequences 12",
}
PAIR = "--planners myopic,courteous"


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


def widened(world: str) -> None:
    """A copy of a world with further training layouts, of other scales and sizes."""
    generate = importlib.import_module(f"courteous.domains.worlds.{world}").generate
    more = [rescaled(generate("wide", 3000 + number), scale) for number, scale in enumerate(2 * SCALES)]
    more += [generate("wide", 4000 + number, items) for number, items in enumerate(2 * ITEMS) if world == "restaurant"]
    layouts = {f"layouts/wide-{number}.pddl": text for number, text in enumerate(more)}
    files = world_files(world)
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
        tasks = f"--tasks {TASKS[world]}"
        trained = f"{world}-estimators"
        if world in TUNING:
            courteous(f"tune {world} --estimators {trained} {tasks} {TUNING[world]}", keep=f"{world}-tuning")
        for path in (WORK / trained).glob("[!.]*"):
            write_atomically(WORLDS[world] / "estimators" / path.name, path.read_bytes())
        evaluate(world, world, f"--sequences {sequences} {tasks}")


def ablations() -> None:
    rows = {
        "default": "",
        "placements": "--sampling placements",
        "lookahead": "--lookahead",
    }
    for name, options in rows.items():
        evaluate(name, "restaurant", f"--sequences 6 {PAIR} {options}")
    for name, solver in {"in-process": "auto", "fast-downward": "fast-downward"}.items():
        evaluate(
            name,
            "restaurant",
            f"--sequences 2 --tasks 15 {PAIR} --sampling placements --solver {solver} --time-limit 5",
        )


def teamwork() -> None:
    evaluate("idle", "restaurant", f"--sequences 6 {PAIR} --idle cleaner --budget 400")
    evaluate("concurrent", "restaurant", f"--sequences 40 {PAIR} --concurrent")


if __name__ == "__main__":
    groups = {
        "headline": [estimators, headline],
        "other": [ablations, teamwork],
    }
    if len(sys.argv) != 2 or sys.argv[1] not in groups:
        sys.exit(__doc__)
    WORK.mkdir(parents=True, exist_ok=True)
    for group in groups[sys.argv[1]]:
        group()
