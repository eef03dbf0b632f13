"""`courteous compile`: the compiled loops, made ahead of time."""

import compileall
import time
from pathlib import Path

import click

import courteous


@click.command()
def compile() -> None:
    """Compile the searches now, so that no later command waits for that.

    Run it once after installing or upgrading, or while building an image. The result is kept beside the package, or
    in NUMBA_CACHE_DIR if that is set.

    \b
    Example:
      courteous compile
    """
    from courteous.api.rehearsal import rehearse

    began = time.monotonic()
    compileall.compile_dir(Path(courteous.__file__).parent, quiet=2)  # which not every installer does
    rehearse()
    click.echo(f"the searches are ready, after {time.monotonic() - began:.1f} s")
