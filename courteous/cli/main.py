"""The `courteous` command: finds each subcommand, and turns errors into messages and exit codes."""

import importlib
import signal
import sys
from typing import Any

import click

from courteous.system.errors import CourteousError, ExitCode

# Each is the function of that name in the module of that name, imported only when it is run.
COMMANDS = (
    "plan", "init", "world", "check", "data", "train", "tune", "evaluate", "report",
    "prepare", "schedule", "serve", "rooms",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"courteous.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # As an exception, termination unwinds through the code that stops solvers and workers.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            return super().invoke(ctx)
        except CourteousError as error:
            message, code = str(error), int(error.code)
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            message, code = f"{where}{error.strerror or error}", ExitCode.GAVE_UP
        except MemoryError:
            message, code = "out of memory", ExitCode.MEMORY
        except KeyboardInterrupt:
            message, code = "interrupted", 128 + signal.SIGINT
        click.echo(f"error: {message}", err=True)
        raise click.exceptions.Exit(code)


@click.group(cls=_Commands, name="courteous", context_settings={"show_default": True})
@click.version_option(package_name="courteous")
def main() -> None:
    """Plan for robots that share a world which never resets.

    \b
    Example:
      courteous evaluate restaurant --out run --sequences 4
    """
