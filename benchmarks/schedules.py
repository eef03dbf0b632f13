"""Makespans of seeded task sets, and of sequences of such batches under myopic and courteous scheduling.

    python benchmarks/schedules.py sets restaurant tests/samples/worlds/bistro
    python benchmarks/schedules.py batches restaurant examples/ward
    python benchmarks/schedules.py day restaurant --tasks 30

All use the test layouts and sequences. Between batches, each goal that still holds has its `after`, and then the reset.
"""

import argparse
import json
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import fmean

from measuring import COURTEOUS, measure

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.estimators.assembly import Assembly
from courteous.evaluation.summary import paired_saving
from courteous.evaluation.tables import percentage
from courteous.planners.scheduling.options import TICKS
from courteous.planners.scheduling.scheduler import Scheduler
from courteous.planners.scheduling.workload import Workload
from courteous.planners.settings import Planner, PlanningSettings
from courteous.planners.termination import Termination
from courteous.system.workers import Workers


def sequence(assembly: Assembly, planner: Planner, size: int, batches: int, number: int) -> tuple[float, float, int]:
    """Its total makespan, its seconds, and how many of its orders are proven."""
    names = assembly.scenario.layout_names("test")
    chooser = assembly.choosers[names[number % len(names)]]
    layout = chooser.layout
    policy = assembly.policy(planner)
    makespan = 0.0
    proven = 0
    began = time.perf_counter()
    state = layout.start
    for batch in range(batches):
        tasks = draw_tasks(layout, assembly.team, size, "test", batch, number)
        scheduler = Scheduler(chooser, Workload.of([{task.robot: task} for task in tasks]), state, policy)
        together = scheduler.schedule(Termination.CONTINUE, chooser.budget())
        state = together.end
        makespan = makespan + together.schedule.makespan / TICKS
        proven = proven + together.is_proven
    return makespan, time.perf_counter() - began, proven


def run(world: str, planner: Planner, size: int, batches: int, count: int) -> list[tuple[float, float, int]]:
    assembly = Assembly.of(Scenario.load(world), PlanningSettings())
    return list(Workers(None).map(partial(sequence, assembly, planner, size, batches), range(count)))


def sets(world: str, size: int) -> str:
    makespans, seconds, proven = zip(*run(world, Planner.MYOPIC, size, 1, 30), strict=True)
    times = f"{fmean(seconds):.2f} s each, at most {max(seconds):.2f}"
    return f"mean makespan {fmean(makespans):.1f}; {sum(proven)} of 30 orders proven; {times}"


def batches(world: str, size: int) -> str:
    myopic, courteous = ([each[0] for each in run(world, p, size, 5, 12)] for p in (Planner.MYOPIC, Planner.COURTEOUS))
    saving = percentage(*paired_saving(courteous, myopic))
    return f"myopic {fmean(myopic):.1f}, courteous {fmean(courteous):.1f} for 5 batches; saves {saving}"


def day(world: str, size: int) -> str:
    """The whole command, with its defaults, on three sets."""
    scenario = Scenario.load(world)
    lines = []
    name = scenario.layout_names("test")[0]
    layout = Layout.named(scenario, name)
    for number in range(3):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "day.txt"
            tasks = draw_tasks(layout, scenario.team(), size, "test", 0, number)
            file.write_text("".join(f"{task.robot}={task.goal_text}\n" for task in tasks))
            usage = measure(
                COURTEOUS, "schedule", world, "--layout", name, "--task-file", file, "--out", folder, "--json"
            )
        record = json.loads(usage.output)
        lines.append(
            f"makespan {record['makespan']}, gap {1 - record['bound'] / record['makespan']:.1%}, {usage.wall:.1f} s"
        )
    return "; ".join(lines)


if __name__ == "__main__":
    kinds = {each.__name__: each for each in (sets, batches, day)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("worlds", nargs="+")
    parser.add_argument("--tasks", type=int, default=6, help="in a set")
    arguments = parser.parse_args()
    for each in arguments.worlds:
        print(f"{each}: {kinds[arguments.kind](each, arguments.tasks)}", flush=True)
