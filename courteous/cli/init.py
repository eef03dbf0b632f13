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
def init(domain_path: Path, problem_path: Path, out: Path) -> None:
    """Draft a scenario file for your own PDDL.

    It guesses the robots and the placement, and takes the parts of PROBLEM's goal as the tasks.

    \b
    Example:
      courteous init mine/domain.pddl mine/layouts/test-01.pddl --out draft.toml
    """
    from courteous.domains.scenarios.drafts import draft_scenario
    from courteous.system.files import write_new_files

    problem = read_problem(Source.read(domain_path), Source.read(problem_path))
    paths = (
        Path(os.path.relpath(path.resolve(), out.parent.resolve())).as_posix() for path in (domain_path, problem_path)
    )
    write_new_files(out.parent, {out.name: draft_scenario(problem, *paths)})
    click.echo(out)
