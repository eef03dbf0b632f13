"""`courteous evaluate`: planners compared on the same task sequences."""

from dataclasses import replace
from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import progress, table, tell
from courteous.planners.budget import Trace
from courteous.planners.settings import DELAY_WEIGHT, Planner, PlanningSettings
from courteous.system.workers import Workers


@click.command()
@options.scenario
@options.out
@click.option("--planners", type=options.Listed(options.choice(Planner)), default=",".join(Planner), help="To compare.")
@options.planning
@click.option("--sequences", type=options.COUNT, default=20, help="Task sequences for each planner.")
@options.tasks
@options.seed
@click.option("--concurrent", is_flag=True, help="Let the robots work at the same time, and compare that with turns.")
@click.option(
    "--delay-weight",
    type=options.Finite(0),
    default=DELAY_WEIGHT,
    help="With --concurrent: the cost that a choice sees in each unit of time that robots are held idle.",
)
@click.option("--idle", type=options.Listed(), default=(), help="Robots that get no tasks, but prepare before each.")
@click.option("--budget", type=options.Finite(0), help="The most that such a turn may cost.")
@options.idle_weight
@options.workers
@options.verbose
def evaluate(
    scenario_name: str,
    out: Path,
    planners: tuple[str, ...],
    planning: PlanningSettings,
    sequences: int,
    tasks: int,
    seed: int,
    concurrent: bool,
    delay_weight: float,
    idle: tuple[str, ...],
    budget: float | None,
    idle_weight: float,
    workers: Workers,
    trace: Trace | None,
) -> None:
    """Compare planners on task sequences in the test layouts.

    Writes steps.jsonl, summary.json and summary.csv. The same command resumes an interrupted run.

    \b
    Example:
      courteous evaluate restaurant --out run --sequences 2 --tasks 6
    """
    from courteous.domains.scenarios.scenario import Scenario
    from courteous.estimators.assembly import Assembly
    from courteous.evaluation.runs import arms_for, write_run
    from courteous.evaluation.tables import headline, planner_rows, saving_rows
    from courteous.evaluation.trials import Idle, Trials

    if bool(idle) != (budget is not None):
        raise click.UsageError("--idle and --budget go together")
    scenario = Scenario.load(scenario_name)
    idlers = Idle(tuple(map(scenario.robot, idle)), budget or 0.0, idle_weight)
    chosen = [planner for planner in Planner if planner in planners]
    if chosen == [Planner.MYOPIC]:
        planning = replace(planning, lookahead=True)
    assembly = Assembly.of(scenario, planning, idlers.robots)
    arms = arms_for(list(map(assembly.policy, chosen)), idlers, concurrent, delay_weight)
    trials = Trials(assembly.choosers, arms, assembly.team, "test", tasks, seed, bool(trace))
    estimators = assembly.estimators
    with progress("tasks", sequences * len(arms) * tasks) as advance:
        run = write_run(out, trials, sequences, estimators and estimators.identity, workers, advance, trace)
    summary = run.summary
    for misfit in run.misfits:
        tell(f"note: {misfit}")

    click.echo(table(planner_rows(summary)))
    if summary.savings:
        click.echo(f"\n{table(saving_rows(summary))}")
    if summary.has_failures:
        click.echo(f"\n{headline(summary)}.")
    if inexact := sum(figures.inexact for figures in summary.planners.values()):
        tell(f"lookahead met {inexact} tasks whose cost it could not prove")
