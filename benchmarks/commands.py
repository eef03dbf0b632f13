"""The time of each command and API call, with a column for each site. Leave the machine otherwise idle.

    python benchmarks/commands.py restaurant examples/laboratory

A site is a scenario's file or folder, or a bundled world. The tasks are drawn from its first test layout. A command's
time is that of a new process. An API call's is given for its first use in a process, and then once it is warm.
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from statistics import fmean
from subprocess import PIPE, Popen
from typing import NamedTuple

from measuring import COURTEOUS, measure

import courteous

SCRIPT = Path(__file__).resolve()
FILES = ("domain.pddl", "layout.pddl")
TASKS = 6


class Site(NamedTuple):
    scenario: str
    layout: str
    tasks: list[tuple[str, str]]  # each a robot and a goal

    @property
    def jobs(self) -> list[str]:
        return [f"{robot}={goal}" for robot, goal in self.tasks]


def written_site(name: str) -> Site:
    """Writes `FILES` too."""
    from courteous.domains.scenarios.layout import Layout
    from courteous.domains.scenarios.scenario import Scenario
    from courteous.domains.scenarios.sequences import draw_tasks

    scenario = Scenario.load(name)
    layout = scenario.layout_names("test")[0]
    for file, source in zip(FILES, (scenario.domain, scenario.problems[layout]), strict=True):
        Path(file).write_text(source.text)
    tasks = draw_tasks(Layout.named(scenario, layout), scenario.team(), TASKS, "test", 0, 0)
    return Site(name, layout, [(task.robot, task.goal_text) for task in tasks])


def commands(site: Site) -> dict[str, tuple[object, ...]]:
    """In an order in which each finds what it needs."""
    robot, goal = site.tasks[0]
    task = (*FILES, "--goal", goal)
    team = ("--scenario", site.scenario)
    jobs = [word for job in site.jobs for word in ("--task", job)]
    return {
        "`plan`, no scenario": ("plan", *task),
        "`plan`": ("plan", *task, *team, "--robot", robot),
        "`popf`, no robot named": ("popf", *task, *team),
        "`prepare`": ("prepare", *FILES, *team, "--robot", robot, "--budget", 300),
        f"`schedule`, {TASKS} tasks": ("schedule", site.scenario, "--layout", site.layout, "--out", "shift", *jobs),
        "`init`": ("init", *FILES, "--out", "draft.toml"),
        "`check`": ("check", site.scenario),
        "`evaluate`, 10 tasks": ("evaluate", site.scenario, "--out", "run", "--sequences", 1, "--tasks", 10),
        "`report`": ("report", "run"),
        "`tune`, 20 tasks": ("tune", site.scenario, "--out", "tuned", "--rounds", 1, "--sequences", 2, "--tasks", 10),
        "`data`, 100 states": ("data", site.scenario, "--out", "dataset", "--states", 100),
        "`train`, 3 epochs": ("train", "dataset", "--out", "networks", "--epochs", 3),
    }


# Each of these yields after each call.


def plan(site: Site) -> Iterator[object]:
    for robot, goal in site.tasks:
        yield courteous.plan(*FILES, scenario=site.scenario, robot=robot, goal=goal)


def schedule(site: Site) -> Iterator[object]:
    for _ in range(3):
        yield courteous.schedule(site.scenario, site.jobs, layout=site.layout)


def evaluate(site: Site) -> Iterator[object]:
    for seed in range(3):
        yield courteous.evaluate(site.scenario, sequences=1, tasks=10, seed=seed)


def live(site: Site) -> Iterator[object]:
    planner = courteous.LivePlanner(site.scenario, site.layout, state_file="state.json")
    for robot, goal in site.tasks:
        planner.plan(robot, goal)
        yield planner.done()


def serve(site: Site) -> Iterator[object]:
    with Popen([COURTEOUS, "serve", site.scenario, "--layout", site.layout], stdin=PIPE, stdout=PIPE) as server:
        for robot, goal in site.tasks:
            for request in ({"op": "plan", "robot": robot, "goal": goal}, {"op": "done"}):
                server.stdin.write(json.dumps(request).encode() + b"\n")
                server.stdin.flush()
                assert json.loads(server.stdout.readline())["ok"]
            yield None


def engine(site: Site) -> Iterator[object]:
    """The caller's own problems are made before the clock starts."""
    from unified_planning.io import PDDLReader
    from unified_planning.shortcuts import OneshotPlanner

    domain, layout = (Path(file).read_text() for file in FILES)
    robot, goal = site.tasks[0]
    problem = PDDLReader().parse_problem_string(
        domain, re.sub(r"(?s)\(:goal.*?(?=\(:metric)", f"(:goal {goal})", layout)
    )

    def calls() -> Iterator[object]:
        courteous.register_engine()
        with OneshotPlanner(name="courteous", params={"scenario": site.scenario, "robot": robot}) as planner:
            for _ in site.tasks:
                result = planner.solve(problem)
                assert result.plan is not None
                yield result

    return calls()


CALLS: dict[str, Callable[[Site], Iterator[object]]] = {
    "`courteous.plan`": plan,
    "`courteous.schedule`": schedule,
    "`courteous.evaluate`": evaluate,
    "`LivePlanner`": live,
    "`serve`": serve,
    "unified-planning": engine,
}


def timed(calls: Iterator[object]) -> str:
    seconds = []
    began = time.perf_counter()
    for _ in calls:
        seconds.append(time.perf_counter() - began)
        began = time.perf_counter()
    first, *warm = seconds
    return f"{first:.2f}, then {fmean(warm):.2f} (slowest {max(warm):.2f})"


def column(name: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        site = written_site(name)
        times = {row: f"{measure(COURTEOUS, *arguments).wall:.1f}" for row, arguments in commands(site).items()}
        for row in CALLS:
            times[row] = measure(sys.executable, SCRIPT, "--call", row, json.dumps(site)).output.splitlines()[-1]
    return times


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            sys.exit(__doc__)
        case ["--call", row, site]:
            print(timed(CALLS[row](Site(*json.loads(site)))))
        case names:
            columns = [column(str(Path(name).resolve()) if Path(name).exists() else name) for name in names]
            for row in columns[0]:
                print(f"| {row} | {' | '.join(each[row] for each in columns)} |")
