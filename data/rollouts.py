"""Does looking more than one task ahead pay? On validation layouts, since the answer shapes the design.

Candidates come from lookahead at a generous horizon, and are then ranked by what myopic planning goes on to cost:
over random next tasks ("rollouts"), or over the tasks that will really come ("foresight"). No planner can know
those, so foresight shows roughly where the ceiling lies.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from statistics import fmean

from courteous.domains.ground.states import State
from courteous.domains.layout import Layout, Task
from courteous.domains.scenario import Scenario
from courteous.domains.sequences import draw_tasks
from courteous.estimators.assembly import Assembly
from courteous.evaluation.summary import paired_saving
from courteous.planners.choice import Chooser, Policy
from courteous.planners.choice.candidates import Candidate
from courteous.planners.settings import Planner, PlanningSettings
from courteous.system.files import write_atomically
from courteous.system.workers import Workers

WORLDS = {"restaurant": (30, 2.0), "home": (20, 10.0)}  # the length of a sequence, and the generous horizon
SEQUENCES, CANDIDATES, ROLLOUTS, DEPTH = 24, 8, 16, 9
METHODS = ("myopic", "one step", "rollouts", "foresight")


def totals(world: str, number: int) -> list[float]:
    scenario, (length, generous) = Scenario.load(world), WORLDS[world]
    names, team = scenario.layout_names("validation"), scenario.team()
    tuned = Assembly.of(scenario, PlanningSettings()).policy(Planner.COURTEOUS)
    layout = Layout.named(scenario, names[number % len(names)])
    chooser, tasks = (
        Chooser(layout, scenario.file.failure_cost),
        draw_tasks(layout, team, length, "validation", 1, number),
    )

    @lru_cache(100_000)
    def myopic(state: State, task: Task) -> Candidate:
        return chooser.choose(state, task, Policy(Planner.MYOPIC, team)).chosen

    def cost(state: State, coming: Sequence[Task]) -> float:
        total = 0.0
        for task in coming:
            chosen = myopic(state, task)
            total, state = total + chosen.cost, chosen.state
        return total

    def choose(method: str, state: State, step: int) -> Candidate:
        if method == "myopic":
            return myopic(state, tasks[step])
        decision = chooser.choose(state, tasks[step], tuned)
        if method == "one step":
            return decision.chosen
        eager = chooser.choose(state, tasks[step], Policy(Planner.COURTEOUS, team, generous)).candidates
        candidates = [decision.myopic, decision.chosen, *sorted(eager, key=lambda each: each.cost)[:CANDIDATES]]
        futures = [tasks[step + 1 :]]
        if method == "rollouts":
            depth = min(DEPTH, length - step - 1)
            futures = [draw_tasks(layout, team, depth, "training", step, each) for each in range(ROLLOUTS)]
        return min(candidates, key=lambda each: each.cost + fmean(cost(each.state, coming) for coming in futures))

    def total(method: str) -> float:
        state, spent = layout.start, 0.0
        for step in range(length):
            chosen = choose(method, state, step)
            state, spent = chosen.state, spent + chosen.cost
        return spent

    return list(map(total, METHODS))


def spelt(ours: Sequence[float], theirs: Sequence[float]) -> str:
    saving, margin = paired_saving(ours, theirs)
    return f"{saving:.1%} ± {100 * margin:.1f}"


if __name__ == "__main__":
    lines = []
    for name in WORLDS:
        baseline, *others = zip(*Workers(None).map(partial(totals, name), range(SEQUENCES)), strict=True)
        for label, costs in zip(METHODS[1:], others, strict=True):
            line = f"{name}, {label}: {spelt(costs, baseline)} below myopic"
            lines.append(line + ("" if costs is others[0] else f", {spelt(costs, others[0])} below one step") + "\n")
            print(lines[-1], end="", flush=True)
    write_atomically(Path(__file__).parent / "runs" / "rollouts.txt", "".join(lines))
