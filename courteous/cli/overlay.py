"""`courteous overlay`: a ROS 2 package that stands in for POPF."""

import shlex
import sys
from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import tell


@click.command()
@options.out
def overlay(out: Path) -> None:
    """Write a ROS 2 overlay that makes PlanSys2's stock plug-in call courteous.

    PlanSys2 runs `ros2 run popf popf`. The overlay has a package of that name, whose program is courteous-popf. Source
    its setup.sh after ROS's own, in the shell that starts PlanSys2.

    \b
    Example:
      courteous overlay --out popf-overlay
    """
    from courteous.system.files import write_new_files

    program = "lib/popf/popf"
    prefix = shlex.quote(str(out.resolve()))
    # With -E, the PYTHONPATH that ROS sets for its own Python does not reach ours.
    files = {
        program: f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -E -P -m courteous popf "$@"\n',
        "share/ament_index/resource_index/packages/popf": "",
        "setup.sh": f'export AMENT_PREFIX_PATH={prefix}"${{AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}}"\n',
    }
    write_new_files(out, files)
    (out / program).chmod(0o755)
    click.echo(out / "setup.sh")
    tell("source that file after ROS's own setup, in the shell that starts PlanSys2")
