"""`courteous compile`: the compiled loops, made ahead of time."""

import time

import click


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
    rehearse()
    click.echo(f"the searches are ready, after {time.monotonic() - began:.1f} s")
