"""The sample worlds, and ways to run the command."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from courteous.cli.main import main
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.planners.budget import Budget, Effort
from courteous.planners.search.bare import bare_task
from courteous.planners.search.classical import solve_whole, verified
from courteous.planners.search.solver import solvers_for
from courteous.planners.search.views import Analysis
from courteous.planners.settings import SolverSettings

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
WORLDS = SAMPLES / "worlds"
TRAY, BISTRO, WARD = WORLDS / "tray", WORLDS / "bistro", ROOT / "examples" / "ward"
PLANT = ROOT / "examples" / "plant"
LABORATORY = ROOT / "examples" / "laboratory"
LIBRARY = ROOT / "examples" / "library"


def run(*arguments, code=0, stdin=None):
    """In this process. An uncaught exception fails the test."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code in ([code] if isinstance(code, int) else code), result.output
    return result


def start(*arguments, **options):
    """As a process in a group of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    return subprocess.Popen([sys.executable, "-m", "courteous", *map(str, arguments)], **pipes | options)


def plan_in(world, robot, *more, code=0):
    files = world / "domain.pddl", world / "problem.pddl"
    return run("plan", *files, "--scenario", world / "scenario.toml", "--robot", robot, *more, code=code)


def variant(world, folder, **replacements):
    """A copy of a world. Each keyword is a file's stem, with the text to find in it and its replacement."""
    copy = Path(shutil.copytree(world, folder / "world"))
    for stem, (old, new) in replacements.items():
        [path] = copy.glob(f"{stem}.*")
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new, 1))
    return copy


def first_layout(world):
    scenario = Scenario.load(world)
    return Layout.named(scenario, scenario.layout_names("training")[0])


def ground(domain, problem):
    return Grounding(read_problem(Source("domain.pddl", domain), Source("problem.pddl", problem)))


def solver_for(layout, robot="r0", name="auto"):
    return solvers_for(Analysis(layout), SolverSettings(name))[robot]


def solve_problem(grounding, engine):
    """A problem's own goal, by an outside planner alone."""
    task = bare_task(grounding.problem)
    return verified(solve_whole(task, engine, Effort.PROVE, Budget()), task.grounding, task.start, task.goal)


def records(path):
    """Of a file or of a folder's files, without timings."""
    paths = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
    lines = (line for each in paths for line in each.read_text().splitlines())
    return [{key: value for key, value in json.loads(line).items() if key != "seconds"} for line in lines]


def evaluate(world, folder, *options):
    """Its steps and its summary."""
    run("evaluate", world, "--out", folder, "--jobs", 1, *options)
    return records(folder / "steps.jsonl"), json.loads((folder / "summary.json").read_text())
