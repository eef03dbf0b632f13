"""Work on a dask.distributed scheduler."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from courteous.system.errors import CourteousError, InputError, LostWorkError

_UNSTAFFED_SECONDS = 20.0  # for which a scheduler may have no worker


def on_cluster(
    address: str,
    function: Callable[[Callable[[Any], None], Any], Any],
    items: Sequence[Any],
    in_order: bool,
    listen: Callable[[Any], None],
) -> Generator[Any, None, None]:
    """`function` takes a listener and an item."""
    try:
        import distributed
    except ImportError:
        raise InputError('--cluster needs dask.distributed; run: pip install ".[cluster]" in the checkout') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)  # it logs each fault that it also raises
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"there is no dask scheduler at {address}: {error}") from None
    with client:
        topic = uuid.uuid4().hex
        client.subscribe_topic(topic, lambda event: listen(event[1]))
        pending = []
        try:
            for future in client.map(partial(function, partial(_log, topic)), items, pure=False):
                pending.append(asyncio.run_coroutine_threadsafe(_fetched(future), client.loop.asyncio_loop))
            while pending:
                future = _await_one(client, pending[:1] if in_order else pending)
                pending.remove(future)
                yield future.result()
        except distributed.KilledWorker:
            raise LostWorkError("a worker died, perhaps for lack of memory") from None
        except (ImportError, RuntimeError) as error:
            raise CourteousError(
                f"the cluster at {address} cannot run this; its scheduler and workers need this release of courteous "
                f"({str(error).splitlines()[0]})"
            ) from None
        except (CancelledError, OSError):
            raise LostWorkError(f"the connection to the scheduler at {address} was lost") from None
        finally:
            for future in pending:
                future.cancel()


async def _fetched(future: Any) -> Any:
    """A finished result lies with its worker, which may yet die. So only one that is fetched counts as done."""
    return await future


def _await_one(client: Any, futures: Sequence[Any]) -> Any:
    staffed = checked = time.monotonic()
    while not (done := [future for future in futures if future.done()]):
        time.sleep(0.02)
        if time.monotonic() > checked + 1:
            checked = time.monotonic()
            if client.status != "running":
                raise CancelledError
            staffed = checked if client.nthreads() else staffed
            if checked > staffed + _UNSTAFFED_SECONDS:
                raise LostWorkError(
                    f"the scheduler at {client.scheduler.address} has had no worker for {_UNSTAFFED_SECONDS:g} s"
                )
    return done[0]


def _log(topic: str, news: object) -> None:
    import distributed

    distributed.get_worker().log_event(topic, news)
