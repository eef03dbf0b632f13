"""A warm live planner: the time of an observation and the next plan, beside that of an ordinary decision.

python benchmarks/observations.py restaurant house
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from statistics import fmean

import psutil

from courteous import LivePlanner
from courteous.domains.grounding.states import bits
from courteous.domains.pddl.atoms import spell
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.sequences import draw_tasks

ROUNDS = 30


def observations(layout: Layout, rng: Random) -> Iterator[tuple[str, dict]]:
    atoms = layout.grounding.atoms
    types = layout.problem.vocabulary.types
    placements = sorted((atom, thing) for thing, own in layout.places.items() for atom in bits(own))
    yield from [("nothing", {})] * ROUNDS
    for number in range(ROUNDS):
        atom, thing = rng.choice(placements)
        new = f"new{number}"
        kind = max(layout.problem.vocabulary.objects[thing], key=lambda each: len(types[each]))
        term, value = rng.choice(sorted(layout.problem.numbers.items()))
        yield "a moved thing", {"true": [spell(atoms[atom])]}
        yield "a changed number", {"numbers": {spell(term): value + 5}}
        yield (
            "a new thing",
            {"objects": {new: kind}, "true": [spell(tuple(new if n == thing else n for n in atoms[atom]))]},
        )
        yield "a thing that is gone", {"gone": [new]}


def measure(world: str) -> None:
    scenario = Scenario.load(world)
    name = scenario.layout_names("test")[0]
    layout = Layout.named(scenario, name)
    planner = LivePlanner(world, name)
    seconds = defaultdict(list)
    memory = []
    tasks = draw_tasks(layout, scenario.team(), 5 * ROUNDS, "test", 0, 0)
    for task, (kind, observation) in zip(tasks, observations(layout, Random(0)), strict=True):
        began = time.perf_counter()
        if observation:
            planner.observe(**observation)
        proposal = planner.plan(task.robot, task.goal_text)
        seconds[kind].append(time.perf_counter() - began)
        memory.append(psutil.Process().memory_info().rss // 2**20)
        if proposal.cost is not None:
            planner.done()
    for kind, own in seconds.items():
        ratio = fmean(own) / fmean(seconds["nothing"])
        print(
            f"{world}, {kind}: mean {1000 * fmean(own):.0f} ms, {ratio:.1f} decisions; slowest {1000 * max(own):.0f} ms"
        )
    print(f"{world}, MB along the way: {memory[ROUNDS - 1 :: ROUNDS]}")


if __name__ == "__main__":
    for each in sys.argv[1:]:
        measure(each)
