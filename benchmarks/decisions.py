"""Times whole decisions beside one Fast Downward run, in each scenario of a folder. Leave the machine otherwise idle.

python benchmarks/decisions.py FOLDER

Ours is the whole time of `courteous evaluate` with myopic and courteous planning, divided by its 60 tasks. Fast
Downward's is the median of `--alias lama-first` on five of those tasks, each from the state in which it was given.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from statistics import median

from measuring import COURTEOUS, DRIVER, measure

from courteous.domains.grounding.writer import write_problem
from courteous.domains.pddl.atoms import unspell
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.evaluation.runs import Run
from courteous.evaluation.tables import percentage
from courteous.planners.outcomes import Status

OPTIONS = "--planners", "myopic,courteous", "--sequences", 3, "--tasks", 20, "--jobs", 1


def problems(scenario: Scenario, run: Run) -> Iterator[str]:
    """The first myopic sequence's tasks that took a plan."""
    steps = [step for step in run.steps if (step.planner, step.sequence) == ("myopic", 0)]
    layout = Layout.named(scenario, steps[0].problem)
    grounding = layout.grounding
    state = layout.start
    for step in steps:
        if step.status is Status.SOLVED and step.plan:
            goals = [step.goal, scenario.file.every_goal or "(and)"]
            yield write_problem(grounding, "task", layout.dynamics.begin(step.robot, state), goals)
        state = state & ~grounding.state(map(unspell, step.removed)) | grounding.state(map(unspell, step.added))


def ratio(path: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        ours = measure(COURTEOUS, "evaluate", path, "--out", "run", *OPTIONS)
        scenario = Scenario.load(path)
        run = Run.read(Path("run"))
        theirs = []
        Path("domain.pddl").write_text(scenario.domain.text)
        for problem in list(problems(scenario, run))[:5]:
            Path("task.pddl").write_text(problem)
            theirs.append(measure(*DRIVER, "--alias", "lama-first", "domain.pddl", "task.pddl"))
            assert "Solution found" in theirs[-1].output
    figures = run.summary.planners["courteous"]
    baseline = median(usage.wall for usage in theirs)
    saving = run.summary.savings[0]
    times = (baseline, ours.wall / 60, figures.mean_seconds, figures.slowest_seconds)
    cells = [path.name, *(f"{1000 * seconds:.0f} ms" for seconds in times), f"{ours.megabytes} MB"]
    print(
        "|",
        " | ".join([*cells, percentage(saving.saving, saving.margin), f"{ours.wall / 60 / baseline:.2f}"]),
        "|",
        flush=True,
    )
    return ours.wall / 60 / baseline


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (paths := sorted(Path(sys.argv[1]).resolve().glob("*/scenario.toml"))):
        sys.exit(__doc__)
    measure(COURTEOUS, "compile")
    print("| world | Fast Downward | ours, a task | mean decision | slowest | memory | saving | ratio |")
    ratios = [ratio(path.parent) for path in paths]
    print(f"ratio: median {median(ratios):.2f}, worst {max(ratios):.2f}")
