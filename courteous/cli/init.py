"""`courteous init`: a first scenario file."""

import os
from pathlib import Path

import click

from courteous.cli import options
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source


@click.command()
@click.argument("domain_path", metavar="DOMAIN", type=options.FILE)
@click.argument("problem_path", metavar="PROBLEM", type=options.FILE)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), default="scenario.toml", help="The file to write."
)
@click.option("--log", "log_path", type=options.FILE, help="A CSV file of past tasks, to draft the tasks from.")
def init(domain_path: Path, problem_path: Path, out: Path, log_path: Path | None) -> None:
    """Draft a scenario file for your own PDDL.

    It guesses the robots and the placement, and takes the tasks from the log, or else from PROBLEM's goal.

    \b
    Example:
      courteous init mine/domain.pddl mine/layouts/test-01.pddl --out draft.toml
    """
    from courteous.domains.scenarios.drafts import draft_scenario
    from courteous.domains.scenarios.logs import read_log
    from courteous.system.files import write_new_files

    problem = read_problem(Source.read(domain_path), Source.read(problem_path))
    log = read_log(Source.read(log_path)) if log_path else None

    def relative(path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), out.parent.resolve())).as_posix()

    paths = relative(domain_path), relative(problem_path)
    draft = draft_scenario(problem, *paths, log, relative(log_path) if log_path else None)
    write_new_files(out.parent, {out.name: draft})
    click.echo(out)
