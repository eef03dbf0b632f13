"""Spreads planning work over cores or machines. Workers get all they need in the call, and touch no file."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import TypeVar

from courteous.system.errors import CourteousError, InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_LOST = "a worker died, perhaps for lack of memory; finished work is kept, and the same command resumes it"


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1  # None for all cores
    cluster: str | None = None  # the address of a dask.distributed scheduler

    def map(
        self, function: Callable[[_Item], _Result], items: Sequence[_Item], in_order: bool = True
    ) -> Generator[_Result, None, None]:
        """Yields each result as soon as it may. Closing the generator stops the workers."""
        if items and self.cluster:
            yield from _on_cluster(self.cluster, function, items, in_order)
        elif self.jobs == 1 or len(items) < 2:
            yield from map(function, items)
        else:
            yield from _on_cores(self.jobs, function, items, in_order)


def _on_cores(
    jobs: int | None, function: Callable[[_Item], _Result], items: Sequence[_Item], in_order: bool
) -> Generator[_Result, None, None]:
    import joblib

    parallel = joblib.Parallel(
        min(jobs or joblib.cpu_count(), len(items)),
        return_as="generator" if in_order else "generator_unordered",
        batch_size=1,
        max_nbytes=None,  # or large arrays would go through temporary files
        initializer=_die_with,
        initargs=(os.getpid(),),
    )
    results = parallel(map(joblib.delayed(function), items))
    try:
        for _ in items:
            yield next(results)
        next(results, None)  # joblib keeps its workers for the next call only if it is run to its end
    except BrokenExecutor:
        raise CourteousError(_LOST) from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # that results were left unused
            results.close()


def _die_with(parent: int) -> None:
    """After a kill -9, nobody is left to stop the workers."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(
    address: str, function: Callable[[_Item], _Result], items: Sequence[_Item], in_order: bool
) -> Generator[_Result, None, None]:
    try:
        import distributed
    except ImportError:
        raise InputError("--cluster needs dask.distributed; install courteous[cluster]") from None
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"there is no dask scheduler at {address}: {error}") from None
    with client:
        futures = client.map(function, items, pure=False)
        try:
            for future in futures if in_order else distributed.as_completed(futures, loop=client.loop):
                yield future.result()
                future.release()
        except distributed.KilledWorker:
            raise CourteousError(_LOST) from None
