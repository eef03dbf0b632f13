"""The `courteous` command: finds each subcommand, and turns errors into messages and exit codes."""

import gc
import importlib
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import Any, NoReturn

import click

import courteous
from courteous.system.errors import CourteousError, ExitCode
from courteous.system.loading import reported

# Each is the function of that name in the module of that name, imported only when it is run.
COMMANDS = (
    "plan", "init", "world", "check", "data", "train", "tune", "evaluate", "report",
    "prepare", "schedule", "serve", "popf", "overlay", "rooms", "compile",
)  # fmt: skip
_YOUNG_OBJECTS = 200_000  # between two passes of the garbage collector. Python's 700 would cost a fifth of the start
_STOPS: dict[int, str] = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated"}


class _Stopped(KeyboardInterrupt):
    """As an exception, a signal unwinds through the code that stops solvers and workers."""


def _stop(number: int, frame: FrameType | None) -> None:
    """A compiler or an import may swallow an exception, or turn it into another, so there the process just ends."""
    packages = {each.f_globals.get("__name__", "").partition(".")[0] for each, _ in traceback.walk_stack(frame)}
    if not packages & {"numba", "llvmlite", "importlib"}:
        raise _Stopped(number)
    _end(number)


def _end_if_stopped(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised within a finalizer, or a callback such as those around a fork."""
    if isinstance(dropped.exc_value, _Stopped):
        _end(dropped.exc_value.args[0])
    sys.__unraisablehook__(dropped)


def _end(number: int) -> NoReturn:
    """Nothing is lost: files are written atomically, and solvers and workers die with their parent."""
    os.write(2, f"error: {_STOPS[number]}\n".encode())
    os._exit(128 + number)


def _loading_listener() -> Callable[[str], None]:
    """It tells each step once."""
    return cache(lambda step: click.echo(f"{step} ...", err=True))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"courteous.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        for number in _STOPS:
            signal.signal(number, _stop)
        sys.unraisablehook = _end_if_stopped
        warnings.showwarning = lambda message, *_, **__: click.echo(f"note: {message}", err=True)
        try:
            with reported(_loading_listener()):
                return super().invoke(ctx)
        except CourteousError as error:
            message = str(error)
            code = int(error.code)
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            message = f"{where}{error.strerror or error}"
            code = ExitCode.GAVE_UP
        except MemoryError:
            message = "out of memory"
            code = ExitCode.MEMORY
        except _Stopped as stop:
            message = _STOPS[stop.args[0]]
            code = 128 + stop.args[0]
        click.echo(f"error: {message}", err=True)
        raise click.exceptions.Exit(code)


@click.group(cls=_Commands, name="courteous", context_settings={"show_default": True})
@click.version_option(courteous.__version__)
def main() -> None:
    """Plan for robots that share a world which never resets.

    \b
    Example:
      courteous evaluate restaurant --out run --sequences 4
    """


def start(*command: str) -> None:
    """Runs the command as a process of its own, which may set what a library must leave alone."""
    gc.set_threshold(_YOUNG_OBJECTS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or its idle threads spin for a while, and crowd the workers
    try:
        main([*command, *sys.argv[1:]], prog_name="courteous")
    finally:
        gc.freeze()  # or the interpreter would go through every object once more as it ends


def start_popf() -> None:
    start("popf")
