"""Runs a command, and measures it."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from courteous.planners.search.external.fast_downward import installation

COURTEOUS = Path(sys.executable).with_name("courteous")
DRIVER = (sys.executable, installation() / "fast-downward.py")


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: int
    output: str


def measure(*command: object, may_fail: bool = False, **environment: str) -> Usage:
    """The peak memory is the child's own: a small launcher keeps it from inheriting ours."""
    launcher = (
        "import os, subprocess, sys, time; began = time.perf_counter(); child = subprocess.Popen(sys.argv[1:]); "
        "_, status, use = os.wait4(child.pid, 0); "
        "print(time.perf_counter() - began, use.ru_utime + use.ru_stime, use.ru_maxrss // 1024); sys.exit(bool(status))"
    )
    arguments = [sys.executable, "-c", launcher, *map(str, command)]
    done = subprocess.run(arguments, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode and not may_fail:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    *lines, last = done.stdout.splitlines()
    wall, cpu, megabytes = last.split()
    return Usage(float(wall), float(cpu), int(megabytes), "\n".join(lines))
