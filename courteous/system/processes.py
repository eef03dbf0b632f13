"""Child processes that keep to their limits and never outlive us."""

import ctypes
import math
import os
import signal
import subprocess
import sys
from collections.abc import Sequence

_PR_SET_PDEATHSIG = 1
_LONGEST_WAIT = 2e6  # seconds; the system call takes no more


def run_limited(
    command: Sequence[str], text: str, seconds: float, megabytes: int
) -> subprocess.CompletedProcess[str] | None:
    """Feed `text` to a command in its own process group. None if the wall-clock limit stopped it."""
    confine = None
    if sys.platform == "linux":
        import resource

        prctl = ctypes.CDLL(None).prctl
        parent = os.getpid()

        def confine() -> None:
            prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            if os.getppid() != parent:
                os._exit(1)
            hard = resource.getrlimit(resource.RLIMIT_AS)[1]
            ceiling = math.inf if hard == resource.RLIM_INFINITY else hard
            resource.setrlimit(resource.RLIMIT_AS, (int(min(megabytes * 2**20, ceiling)), hard))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, process_group=0, preexec_fn=confine
    ) as process:
        try:
            output, errors = process.communicate(text, timeout=min(seconds, _LONGEST_WAIT))
        except subprocess.TimeoutExpired:
            return None
        finally:
            process.kill()
            process.wait()
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
