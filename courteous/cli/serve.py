"""`courteous serve`: the live planner for any program."""

import gc
import sys
from contextlib import nullcontext
from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import tell
from courteous.planners.settings import Planner, PlanningSettings


@click.command()
@options.scenario
@click.option("--layout", help="The problem to start from, as the scenario spells it.  [default: the first]")
@click.option(
    "--state",
    "state_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save there before each reply, and resume from there.",
)
@click.option("--planner", type=options.choice(Planner), default=Planner.COURTEOUS.value, help="Whose future counts.")
@options.planning
def serve(
    scenario: str,
    layout: str | None,
    state_file: Path | None,
    planner: str,
    planning: PlanningSettings,
) -> None:
    """Answer requests, one line of JSON each, on standard input and output.

    A request's "op" is submit, cancel, dispatch, plan, prepare, progress, done, failed, observe, state, save or
    restore.

    \b
    Example:
      echo '{"op": "plan", "robot": "cleaner", "goal": "(not (dirty mug1))"}' | courteous serve restaurant
    """
    from courteous.api.live import LivePlanner
    from courteous.api.requests import Server
    from courteous.system.files import locked_file

    with locked_file(state_file) if state_file else nullcontext():
        live = LivePlanner(scenario, layout, planner=planner, state_file=state_file, **vars(planning))
        server = Server(live)
        gc.freeze()  # or each full collection would go through all that was loaded, in the middle of a decision
        tell("ready")
        for line in sys.stdin.buffer:
            if request := line.decode("utf-8-sig", "replace").strip():
                click.echo(server.reply_to(request))
