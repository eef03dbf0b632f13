"""`courteous evaluate`: planners compared on the same task sequences."""

from typing import Any

import click

from courteous.cli import options
from courteous.cli.display import progress, tell
from courteous.domains.pddl.syntax import fold
from courteous.planners.settings import DELAY_WEIGHT, DISPATCHED_IDLE_WEIGHT, IDLE_WEIGHT, Planner, PlanningSettings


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
@click.option("--tasks", type=options.COUNT, help="The length of a task sequence.  [default: 30]")
@options.seed
@click.option("--concurrent", is_flag=True, help="Let the robots work at the same time, and compare that with turns.")
@click.option("--log", type=options.FILE, help="Replay the day in this CSV file through the dispatcher.")
@click.option(
    "--fail",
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
    scenario: str,
    planners: tuple[str, ...],
    planning: PlanningSettings,
    fail: tuple[tuple[str, float], ...],
    **options: Any,
) -> None:
    """Compare planners on task sequences in the test layouts, or on a day from a log.

    Writes steps.jsonl, summary.json and summary.csv. The same command resumes an interrupted run.

    \b
    Example:
      courteous evaluate restaurant --out run --sequences 2 --tasks 6
    """
    from courteous.api import evaluations

    evaluation = evaluations.evaluate(
        scenario, planners=list(planners), fail=dict(fail), progress=progress, **options, **vars(planning)
    )
    click.echo(evaluation)
    if inexact := sum(figures["inexact"] for figures in evaluation.summary["planners"].values()):
        tell(f"lookahead met {inexact} tasks whose cost it could not prove")
