"""Waiting for other processes, and a cluster of them."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result


@contextmanager
def launched(folder, threads, lacks_package=False):
    """A scheduler's address, and the processes: its own, and a worker's for each digit of `threads`."""
    from distributed import Client

    card, processes, environment = folder / "scheduler.json", [], dict(os.environ)
    if lacks_package:
        (folder / "courteous.py").write_text("raise ModuleNotFoundError('courteous')")
        environment["PYTHONPATH"] = str(folder)
    roles = [("dask_scheduler", "--port", "0"), *(("dask_worker", "--nthreads", n, "--no-nanny") for n in threads)]
    try:
        for number, (module, *arguments) in enumerate(roles):
            command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", card, *arguments]
            (own := folder / f"process-{number}").mkdir()
            processes.append(subprocess.Popen(command, cwd=own, env=environment, stderr=subprocess.DEVNULL))
        with Client(scheduler_file=card, set_as_default=False, timeout=120) as client:
            client.wait_for_workers(len(threads), timeout=120)
            address = client.scheduler.address
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()
