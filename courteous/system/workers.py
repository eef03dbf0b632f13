"""Spreads planning work over cores or machines. Workers get all they need in the call, and touch no file."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from pickle import PicklingError
from typing import Any, TypeVar

from courteous.system.errors import InputError, LostWorkError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
Listener = Callable[[Any], None]

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda _: None)


def report(news: object) -> None:
    """Passes a small value from work in progress to whoever listens to `Workers.map`."""
    _listener.get()(news)


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1  # None for all cores
    cluster: str | None = None  # the address of a dask.distributed scheduler

    def map(
        self,
        function: Callable[[_Item], _Result],
        items: Sequence[_Item],
        in_order: bool = True,
        listen: Listener = lambda _: None,
    ) -> Generator[_Result, None, None]:
        """Yields each result as soon as it may. Closing the generator stops the workers."""
        if items and self.cluster:
            from courteous.system.cluster import on_cluster

            yield from on_cluster(self.cluster, partial(heard, function), items, in_order, listen)
        elif self.jobs == 1 or len(items) < 2:
            yield from (heard(function, listen, item) for item in items)
        else:
            yield from _on_cores(self.jobs, function, items, in_order, listen)


def heard(function: Callable[[_Item], _Result], listen: Listener, item: _Item) -> _Result:
    token = _listener.set(listen)
    try:
        return function(item)
    finally:
        _listener.reset(token)


class _Relay:
    """The pipe on which this process's workers report. There is one, so that joblib can keep them between calls."""

    def __init__(self) -> None:
        from multiprocessing import Pipe

        self._reader, self.writer = Pipe(duplex=False)
        self.listen: Listener = lambda _: None
        self._is_drained = threading.Event()
        threading.Thread(target=self._pass_on, daemon=True).start()

    def drain(self) -> None:
        """Returns once all that was reported has been heard."""
        self._is_drained.clear()
        self.writer.send(())
        self._is_drained.wait()

    def _pass_on(self) -> None:
        while True:
            if parcel := self._reader.recv():
                with suppress(OSError):  # a listener that cannot write must not leave the workers waiting
                    self.listen(*parcel)
            else:
                self._is_drained.set()


_relay = cache(_Relay)


def _on_cores(
    jobs: int | None, function: Callable[[_Item], _Result], items: Sequence[_Item], in_order: bool, listen: Listener
) -> Generator[_Result, None, None]:
    import joblib

    _relay().listen = listen
    parallel = joblib.Parallel(
        min(jobs or joblib.cpu_count(), len(items)),
        return_as="generator" if in_order else "generator_unordered",
        batch_size=1,
        max_nbytes=None,  # or large arrays would go through temporary files
        initializer=_set_up,
        initargs=(os.getpid(), _relay().writer),
    )
    with _deaf_children():
        results = parallel(map(joblib.delayed(function), items))
    try:
        for _ in items:
            yield next(results)
        next(results, None)  # joblib keeps its workers for the next call only if it is run to its end
        _relay().drain()
    except BrokenExecutor:
        raise LostWorkError("a worker died, perhaps for lack of memory") from None
    except PicklingError as error:
        raise InputError(
            "your function cannot be sent to other processes; give jobs=1 to run it in this one"
        ) from error
    finally:
        _relay().listen = lambda _: None
        with warnings.catch_warnings(action="ignore"):  # that results were left unused
            results.close()


@contextmanager
def _deaf_children() -> Iterator[None]:
    """Ctrl-C reaches every process of a command. Workers inherit this mask, and their parent stops them."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _set_up(parent: int, writer: Any) -> None:
    """After a kill -9, nobody is left to stop the workers, so each watches its parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _listener.set(lambda news: writer.send((news,)))
    threading.Thread(target=watch, daemon=True).start()
