"""`courteous world`: a copy of a bundled world."""

from pathlib import Path

import click

from courteous.cli import options
from courteous.domains.worlds import WORLDS, world_files


@click.command()
@click.argument("name", type=click.Choice(list(WORLDS)))
@options.out
def world(name: str, out: Path) -> None:
    """Write out a bundled world, as a starting point for your own.

    \b
    Example:
      courteous world restaurant --out mine
    """
    from courteous.system.files import write_new_files

    write_new_files(out, world_files(name))
    click.echo(out / "scenario.toml")
