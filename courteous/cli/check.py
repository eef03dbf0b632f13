"""`courteous check`: what is wrong with a scenario."""

from functools import cache, partial

import click

from courteous.cli import options
from courteous.cli.display import progress, tell
from courteous.planners.settings import SolverSettings
from courteous.system.errors import ExitCode


@click.command()
@options.scenario
@options.solver
def check(scenario: str, solver: SolverSettings) -> None:
    """Check a scenario and all its layouts.

    Reports impossible tasks, tasks that cost nothing for ever, robots with no actions, and a `given`, `after` or
    `reset` that breaks one of the domain's invariants. Each finding is printed when it is first made, and
    again at the end if it holds in more layouts. The exit code is 11 if a task is impossible.

    \b
    Example:
      courteous check mine/scenario.toml
    """
    from courteous.domains.scenarios.layout import Layout
    from courteous.domains.scenarios.scenario import Scenario
    from courteous.planners.diagnosis.checks import Finding, check_layout

    site = Scenario.load(scenario)
    found: dict[Finding, list[str]] = {}
    tell_once = cache(tell)
    for name in site.problems:
        layout = Layout.named(site, name)
        for note in (*layout.problem.notes, *layout.grounding.notes):
            tell_once(f"note: {note}")
        with progress(f"tasks in {name}", sum(map(len, layout.tasks.values()))) as advance:
            for finding in check_layout(layout, solver, partial(advance, 1)):
                if finding not in found:
                    click.echo(f"{finding.robot}: {finding.message} [{name}]")
                found.setdefault(finding, []).append(name)
        if len(site.problems) > 1:
            tell(f"checked {name}")

    for finding, names in found.items():
        layouts = list(dict.fromkeys(names))
        if len(layouts) > 1:
            where = "all layouts" if len(layouts) == len(site.problems) else ", ".join(layouts)
            click.echo(f"{finding.robot}: {finding.message} [{where}]")
    counts = ", ".join(f"{robot} {len(tasks)}" for robot, tasks in layout.tasks.items())
    click.echo(f"layouts: {len(site.problems)}; tasks: {counts}; findings: {len(found) or 'none'}")
    if any(finding.is_impossible for finding in found):
        raise click.exceptions.Exit(ExitCode.UNSOLVABLE)
