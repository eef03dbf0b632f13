"""`courteous world`: a copy of a bundled world, or the house world with real floor plans."""

from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import tell
from courteous.domains.pddl.requirements import domain_files
from courteous.domains.worlds import WORLDS, world_files


@click.command()
@click.argument("name", type=click.Choice(list(WORLDS)))
@options.out
@click.option("--procthor", "houses", type=options.FILE, multiple=True, help="A ProcTHOR house; once for each.")
@click.option("--assets", type=options.FILE, help="ProcTHOR's asset-database.json.")
def world(name: str, out: Path, houses: tuple[Path, ...], assets: Path | None) -> None:
    """Write out a bundled world, as a starting point for your own.

    With --procthor, the world `house` gets those houses as its layouts.

    \b
    Example:
      courteous world restaurant --out mine
    """
    from courteous.system.files import write_new_files

    if bool(houses) != bool(assets) or (houses and name != "house"):
        raise click.UsageError("--procthor and --assets go together, and with the world `house`")
    if assets:
        from courteous.domains.worlds.house.procthor import imported_files

        shipped = {f"estimators/{path.name}": path.read_bytes() for path in (WORLDS[name] / "estimators").iterdir()}
        files = imported_files(houses, assets)
        write_new_files(out, {**files, **domain_files(files["domain.pddl"]), **shipped})
        tell(f"to plan with the shipped networks, pass --estimators {out / 'estimators'}")
    else:
        files = world_files(name)
        write_new_files(out, files | domain_files(files["domain.pddl"]))
    click.echo(out / "scenario.toml")
