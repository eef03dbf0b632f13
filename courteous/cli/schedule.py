"""`courteous schedule`: tasks that robots do at the same time."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from courteous.cli import options
from courteous.cli.display import tell
from courteous.domains.ground.states import plain_number, plan_cost
from courteous.domains.ground.writer import spell_plan
from courteous.domains.pddl.syntax import Source
from courteous.planners.settings import SolverSettings
from courteous.planners.termination import Termination

if TYPE_CHECKING:
    from courteous.planners.schedules.together import Together


@click.command()
@options.scenario
@click.option("--task", "given", metavar="ROBOT=GOAL", multiple=True, required=True, help="Once for each task.")
@options.out
@click.option(
    "--termination",
    type=options.choice(Termination),
    default=Termination.CONTINUE.value,
    help="When options that run together give way to the next.",
)
@click.option(
    "--layout", "layout_name", help="The problem to start from, as the scenario spells it.  [default: the first]"
)
@options.as_json
@options.solver
def schedule(
    scenario_name: str,
    given: tuple[str, ...],
    out: Path,
    termination: str,
    layout_name: str | None,
    as_json: bool,
    solver: SolverSettings,
) -> None:
    """Schedule tasks that are given together.

    Writes PDDL 2.1 (domain.pddl, problem.pddl and plan.txt), the same plan in your own domain's actions
    (expansion.txt), what each operator stands for (schedule.json), and a Gantt chart (gantt.svg).

    \b
    Example:
      courteous schedule restaurant --out together \\
        --task "cleaner=(not (dirty mug1))" --task "server=(at salt table1)"
    """
    from courteous.domains.layout import Layout
    from courteous.domains.scenario import Scenario
    from courteous.evaluation.charts import Chart, schedule_bars
    from courteous.planners.schedules.temporal import Temporal
    from courteous.planners.schedules.together import Scheduler
    from courteous.planners.schedules.validation import validate
    from courteous.system.documents import stamped
    from courteous.system.files import write_new_files

    scenario = Scenario.load(scenario_name)
    layout, tasks = Layout.named(scenario, layout_name or scenario.layout_names("training")[0]), []
    for text in given:
        robot, equals, goal = text.partition("=")
        if not equals or "(" in robot:
            raise click.BadParameter(f"expected ROBOT=GOAL, found '{text}'", param_hint="--task")
        tasks.append(layout.task(scenario.robot(robot.strip()), Source(f"--task {robot.strip()}", goal)))
    together = Scheduler(layout, solver).schedule(tasks, Termination(termination))
    temporal = Temporal(together)
    validate(temporal.problem, temporal.plan)

    described, files = {"termination": termination, **_describe(together)}, temporal.files()
    chart = Chart().gantt(schedule_bars(together.schedule), tasks=[f"{task.robot}: {task.goal_text}" for task in tasks])
    extras = {"expansion.txt": spell_plan(together.plan), "schedule.json": stamped("schedule", described)}
    write_new_files(out, {**files, **extras, "gantt.svg": chart})
    click.echo(json.dumps(described) if as_json else files["plan.txt"].rstrip())
    tell(f"makespan {described['makespan']}, against {described['sequential']} with one robot at a time")
    for number in together.undone:
        tell(f"note: {tasks[number].goal_text} is reached, and then undone for a later task")


def _describe(together: "Together") -> dict[str, Any]:
    from courteous.planners.schedules.options import TICKS
    from courteous.planners.schedules.temporal import operator_name

    schedule = together.schedule
    return {
        "makespan": schedule.makespan / TICKS,
        "sequential": schedule.sequential / TICKS,
        "cost": plain_number(plan_cost(together.plan)),
        "tasks": [{"robot": task.robot, "goal": task.goal_text} for task in together.tasks],
        "undone": together.undone,
        "options": [
            {"task": each.task, "classes": sorted(each.classes), "plan": list(map(str, each.plan))}
            for each in schedule.options
        ],
        "operators": [
            {
                "name": operator_name(number, each),
                "start": each.start / TICKS,
                "duration": each.duration / TICKS,
                "members": [{"option": n, "from": a / TICKS, "to": b / TICKS} for n, a, b in each.members],
            }
            for number, each in enumerate(schedule.operators)
        ],
    }
