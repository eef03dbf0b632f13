"""`courteous schedule`: tasks that robots do at the same time."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from courteous.cli import options
from courteous.cli.display import tell, tell_notes
from courteous.domains.pddl.syntax import Source
from courteous.planners.budget import Budget, Trace
from courteous.planners.settings import Planner, PlanningSettings
from courteous.planners.termination import Termination

if TYPE_CHECKING:
    from courteous.planners.scheduling.scheduler import TeamSchedule

_WRITING = 0.6  # seconds of the time limit that are kept for the chart and the files


@click.command()
@options.scenario
@click.option("--task", "given", metavar="[ROBOT=]GOAL", multiple=True, help="With no robot, it goes to the best one.")
@click.option("--task-file", type=options.FILE, help="A file of tasks in the same form, one a line.")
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
@click.option("--planner", type=options.choice(Planner), default=Planner.COURTEOUS.value, help="Whose future counts.")
@options.planning
@options.as_json
@options.verbose
def schedule(
    scenario_name: str,
    given: tuple[str, ...],
    task_file: Path | None,
    out: Path,
    termination: str,
    layout_name: str | None,
    planner: str,
    planning: PlanningSettings,
    as_json: bool,
    trace: Trace | None,
) -> None:
    """Schedule tasks that are given together.

    Writes PDDL 2.1 (domain.pddl, problem.pddl and plan.txt), the same work in your own domain (expansion.pddl and
    expansion.txt), what each operator stands for (schedule.json), and a Gantt chart (gantt.svg).

    \b
    Example:
      courteous schedule restaurant --out together \\
        --task "cleaner=(not (dirty mug1))" --task "(at salt table1)"
    """
    whole = Budget()
    from courteous.domains.scenarios.jobs import read_job, split_jobs
    from courteous.domains.scenarios.layout import Layout
    from courteous.domains.scenarios.scenario import Scenario
    from courteous.estimators.assembly import Assembly
    from courteous.evaluation.charts import Chart, schedule_bars
    from courteous.planners.scheduling.files import described, pddl_files
    from courteous.planners.scheduling.scheduler import Scheduler
    from courteous.system.documents import stamped
    from courteous.system.files import write_new_files

    texts = [*(Source("--task", text, number) for number, text in enumerate(given, 1))]
    texts += split_jobs(Source.read(task_file)) if task_file else ()
    if not texts:
        raise click.UsageError("there are no tasks; give them with --task or --task-file")
    importing = whole.elapsed
    budget = Budget(planning.solver.time_limit, trace)
    with budget.loading():
        scenario = Scenario.load(scenario_name)
        layout = Layout.named(scenario, layout_name or scenario.layout_names("training")[0])
        tell_notes(layout.grounding.notes)
        takers = tuple(map(scenario.robot, planning.robots)) or layout.robots
        jobs = [read_job(text, layout, takers) for text in texts]
        planning = replace(planning, lookahead=True) if planner == Planner.MYOPIC else planning
        assembly = Assembly.for_schedule(scenario, planning)
        chooser = assembly.choosers.new(layout)
        if chooser.misfit:
            tell(f"note: {chooser.misfit}")
        scheduler = Scheduler(chooser, jobs, layout.start, planning.solver)
    policy = assembly.policy(Planner(planner))
    team = scheduler.schedule(policy, Termination(termination), budget, importing + _WRITING)

    record = {"termination": termination, "planner": planner, **described(team)}
    files = pddl_files(team)
    names = [f"{task.robot}: {task.goal_text}" for task in team.tasks]
    chart = Chart().gantt(schedule_bars(team.schedule), tasks=names)
    write_new_files(out, {**files, "schedule.json": stamped("schedule", record), "gantt.svg": chart})
    click.echo(json.dumps(record) if as_json else files["plan.txt"].rstrip())
    tell(f"makespan {record['makespan']}, against {record['sequential']} with one robot at a time")
    gap = 1 - team.bound / team.schedule.makespan
    tell(f"bound {record['bound']}, gap {gap:.1%}: the order is {'' if team.is_proven else 'not '}proven best")
    for job, task in zip(jobs, team.tasks, strict=True):
        if len(job) > 1:
            tell(f"{task.robot} takes {task.goal_text}")
    _tell_remarks(team, budget)


def _tell_remarks(team: "TeamSchedule", budget: Budget) -> None:
    idle = [option for option in team.schedule.expansion() if option.task is None]
    for robot in sorted({robot for option in idle for robot in option.classes}):
        actions = (str(action) for option in idle if robot in option.classes for action in option.plan)
        tell(f"{robot} runs errands while it would stand idle: {' '.join(actions)}")
    for number in team.undone:
        tell(f"note: {team.tasks[number].goal_text} is reached, and then undone for a later task")
    if budget.is_cut_short:
        tell("note: the time limit cut the search short, and this is the best so far")
