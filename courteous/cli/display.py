"""Messages and progress. Users' names go through as plain text, and a pipe gets no control codes."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from courteous.planners.budget import Entry


def tell(message: str) -> None:
    click.echo(message, err=True)


def tell_notes(notes: Iterable[str]) -> None:
    for note in notes:
        tell(f"note: {note}")


def tell_stage(entry: Entry) -> None:
    work = f"{entry.work:,} work" if entry.work else ""
    tell(f"{entry.stage:<32}{1000 * entry.seconds:>9.1f} ms {work:>17}  {entry.result}")


@contextmanager
def progress(what: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields the function that advances it. A terminal gets a bar, and a log a line now and then."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(desc=what, total=total, unit="", leave=False) as bar:
            yield bar.update
        return
    done = 0
    last = time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, last
        done += count
        if time.monotonic() > last + 5:
            last = time.monotonic()
            tell(f"{what}: {done} of {total}")

    yield advance
