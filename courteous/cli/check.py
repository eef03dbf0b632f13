"""`courteous check`: what is wrong with a scenario."""

from collections import defaultdict
from functools import partial

import click

from courteous.cli import options
from courteous.cli.display import progress, tell
from courteous.planners.settings import SolverSettings
from courteous.system.errors import ExitCode


@click.command()
@options.scenario
@options.solver
def check(scenario_name: str, solver: SolverSettings) -> None:
    """Check a scenario and all its layouts.

    Reports impossible tasks, tasks that cost nothing for ever, robots with no actions, and a `given`, `after` or
    `reset` that breaks one of the domain's invariants. The exit code is 11 if a task is impossible.

    \b
    Example:
      courteous check mine/scenario.toml
    """
    from courteous.domains.scenarios.layout import Layout
    from courteous.domains.scenarios.scenario import Scenario
    from courteous.planners.diagnosis.checks import Finding, check_layout

    scenario = Scenario.load(scenario_name)
    found: defaultdict[Finding, list[str]] = defaultdict(list)
    notes: dict[str, None] = {}
    for name in scenario.problems:
        layout = Layout.named(scenario, name)
        notes |= dict.fromkeys(layout.problem.notes)
        with progress(f"tasks in {name}", sum(map(len, layout.tasks.values()))) as advance:
            for finding in check_layout(layout, solver, partial(advance, 1)):
                found[finding].append(name)
        if len(scenario.problems) > 1:
            tell(f"checked {name}")
    for note in notes:
        tell(f"note: {note}")
    for finding, names in found.items():
        where = "all layouts" if len(set(names)) == len(scenario.problems) > 1 else ", ".join(dict.fromkeys(names))
        click.echo(f"{finding.robot}: {finding.message} [{where}]")
    counts = ", ".join(f"{robot} {len(tasks)}" for robot, tasks in layout.tasks.items())
    click.echo(f"layouts: {len(scenario.problems)}; tasks: {counts}; findings: {len(found) or 'none'}")
    if any(finding.is_impossible for finding in found):
        raise click.exceptions.Exit(ExitCode.UNSOLVABLE)
