"""`courteous schedule`: tasks that robots do at the same time."""

import json
from pathlib import Path
from typing import Any

import click

from courteous.cli import options
from courteous.cli.display import tell
from courteous.planners.settings import Planner, PlanningSettings
from courteous.planners.termination import Termination
from courteous.system.errors import CourteousError
from courteous.system.tables import table


@click.command()
@options.scenario
@click.option("--task", "tasks", metavar="[ROBOT=]GOAL", multiple=True, help="With no robot, it goes to the best one.")
@click.option(
    "--task-file",
    type=options.FILE,
    help="Tasks in the same form, one a line. Or CSV, with the column goal and any of time, deadline, priority, robot.",
)
@click.option(
    "--now", metavar="TIME", help="When the schedule starts, by the CSV file's clock.  [default: 0, or its first date]"
)
@options.out
@click.option(
    "--termination",
    type=options.choice(Termination),
    default=Termination.CONTINUE.value,
    help="When options that run together give way to the next.",
)
@click.option("--layout", help="The problem to start from, as the scenario spells it.  [default: the first]")
@click.option("--planner", type=options.choice(Planner), default=Planner.COURTEOUS.value, help="Whose future counts.")
@options.planning
@options.as_json
@options.verbose
def schedule(
    scenario: str, tasks: tuple[str, ...], out: Path, planning: PlanningSettings, as_json: bool, **options: Any
) -> None:
    """Schedule tasks that are given together.

    Prints a timed plan of your own actions. Writes that work in your own domain (expansion.pddl and expansion.txt) and
    compiled to PDDL 2.1 (domain.pddl, problem.pddl and plan.txt), each task's times (schedule.json), and a Gantt chart
    (gantt.svg). If a task is left out, or a goal is undone with no proof that one must be, the exit code is 12.

    \b
    Example:
      courteous schedule restaurant --out together \\
        --task "cleaner=(not (dirty mug1))" --task "(at salt table1)"
    """
    from courteous.api import schedules

    result = schedules.schedule(scenario, tasks, out=out, **options, **vars(planning))
    click.echo(json.dumps(result.record) if as_json else str(result), nl=as_json)
    [rows] = result.tables()
    tell(table(rows, left=(1, len(rows[0]) - 1)))
    for remark in result.remarks():
        tell(remark)
    if result.cut_short:
        tell("note: the time limit cut the search short, and this is the best so far")
    if result.faults:
        raise CourteousError("\n  ".join([f"the schedule in {out} does not do all that was asked:", *result.faults]))
