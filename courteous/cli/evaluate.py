"""`courteous evaluate`: planners compared on the same task sequences."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from courteous.cli import options
from courteous.cli.display import progress, tell
from courteous.domains.pddl.syntax import Source, fold
from courteous.planners.budget import Trace
from courteous.planners.settings import DELAY_WEIGHT, DISPATCHED_IDLE_WEIGHT, IDLE_WEIGHT, Planner, PlanningSettings
from courteous.system.tables import table
from courteous.system.workers import Workers


class _Chance(click.ParamType):  # type: ignore[type-arg]
    name = "ACTION=CHANCE"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str, float]:
        action, equals, chance = value.partition("=")
        if not equals:
            self.fail(f"expected ACTION=CHANCE, such as pick=0.1, and found '{value}'.", param, ctx)
        return fold(action).strip(), options.Finite(0, 1).convert(chance, param, ctx)


@click.command()
@options.scenario
@options.out
@click.option("--planners", type=options.Listed(options.choice(Planner)), default=",".join(Planner), help="To compare.")
@options.planning
@click.option(
    "--sequences", type=options.COUNT, help="Task sequences for each planner.  [default: 20, or 1 with --log]"
)
@options.tasks
@options.seed
@click.option("--concurrent", is_flag=True, help="Let the robots work at the same time, and compare that with turns.")
@click.option("--log", "log_path", type=options.FILE, help="Replay the day in this CSV file through the dispatcher.")
@click.option(
    "--fail",
    "failures",
    type=_Chance(),
    multiple=True,
    help="With --log or --concurrent: make this share of such actions fail. It may be repeated.",
)
@click.option("--known", type=click.IntRange(0), default=0, help="In turns: how many coming tasks each decision sees.")
@click.option(
    "--delay-weight",
    type=options.Finite(0),
    default=DELAY_WEIGHT,
    help="With --log or --concurrent: the cost that a choice sees in each unit of time that robots are held idle. "
    "With 0, no robot lets a helper's task go first.",
)
@click.option("--idle", type=options.Listed(), default=(), help="Robots that get no tasks, but prepare before each.")
@click.option("--budget", type=options.Finite(0), help="The most that such a turn may cost.")
@click.option(
    "--idle-weight",
    type=options.Finite(0, min_open=True),
    help="What idle work counts for, beside tasks.  "
    f"[default: {IDLE_WEIGHT}; with a dispatcher, {DISPATCHED_IDLE_WEIGHT}]",
)
@options.workers
@options.verbose
def evaluate(
    scenario_name: str,
    out: Path,
    planners: tuple[str, ...],
    planning: PlanningSettings,
    sequences: int | None,
    tasks: int,
    seed: int,
    concurrent: bool,
    log_path: Path | None,
    failures: tuple[tuple[str, float], ...],
    known: int,
    delay_weight: float,
    idle: tuple[str, ...],
    budget: float | None,
    idle_weight: float | None,
    workers: Workers,
    trace: Trace | None,
) -> None:
    """Compare planners on task sequences in the test layouts, or on a day from a log.

    Writes steps.jsonl, summary.json and summary.csv. The same command resumes an interrupted run.

    \b
    Example:
      courteous evaluate restaurant --out run --sequences 2 --tasks 6
    """
    from courteous.domains.scenarios.logs import read_log
    from courteous.domains.scenarios.scenario import Scenario
    from courteous.estimators.assembly import Assembly
    from courteous.evaluation.runs import arms_for, write_run
    from courteous.evaluation.tables import headline, planner_rows, saving_rows
    from courteous.evaluation.trials import Idle, Trials

    if bool(idle) != (budget is not None):
        raise click.UsageError("--idle and --budget go together")
    if failures and not (log_path or concurrent):
        raise click.UsageError("--fail needs --log or --concurrent")
    is_length_given = click.get_current_context().get_parameter_source("tasks") is not ParameterSource.DEFAULT
    if log_path and (known or is_length_given):
        raise click.UsageError(
            "with --log, the file says which tasks come and when, so --tasks and --known do not apply"
        )
    scenario = Scenario.load(scenario_name)
    log = read_log(Source.read(log_path)) if log_path else None
    tasks = len(log.tasks) if log else tasks
    sequences = sequences or (1 if log else 20)
    idle_weight = idle_weight or (DISPATCHED_IDLE_WEIGHT if log or concurrent else IDLE_WEIGHT)
    idlers = Idle(tuple(map(scenario.robot, idle)), budget or 0.0, idle_weight)
    chosen = [planner for planner in Planner if planner in planners]
    if chosen == [Planner.MYOPIC]:
        planning = replace(planning, lookahead=True)
    assembly = Assembly.of(scenario, planning, idlers.robots)
    arms = arms_for(list(map(assembly.policy, chosen)), idlers, concurrent, delay_weight, known, is_day=bool(log))
    trials = Trials(
        assembly.choosers, arms, assembly.team, "test", tasks, seed, bool(trace), log, dict(failures), assembly.takers
    )
    estimators = assembly.estimators
    with progress("tasks", sequences * len(arms) * tasks) as advance:
        run = write_run(out, trials, sequences, estimators and estimators.identity, workers, advance, trace)
    summary = run.summary
    for misfit in run.misfits:
        tell(f"note: {misfit}")

    click.echo(table(planner_rows(summary)))
    if summary.savings:
        click.echo(f"\n{table(saving_rows(summary))}")
    if summary.has_failures or (summary.is_day and summary.savings):
        click.echo(f"\n{headline(summary)}.")
    if inexact := sum(figures.inexact for figures in summary.planners.values()):
        tell(f"lookahead met {inexact} tasks whose cost it could not prove")
