"""Work that an interruption does not lose: each result is stored as it comes, and is never worked out again."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Protocol, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Stored = TypeVar("_Stored")
_Key = TypeVar("_Key", contravariant=True)
_Written = TypeVar("_Written", contravariant=True)
_Read = TypeVar("_Read", covariant=True)


class Store(Protocol[_Key, _Written, _Read]):
    """Where the results of some items of work are kept. A write is whole or leaves nothing."""

    def has(self, item: _Key, /) -> bool: ...

    def write(self, item: _Key, result: _Written, /) -> None: ...

    def read(self, item: _Key, /) -> _Read: ...


def resumed(
    items: Sequence[_Item],
    store: Store[_Item, _Result, _Stored],
    work: Callable[[Sequence[_Item]], Generator[tuple[_Item, _Result], None, None]],
) -> Generator[_Stored, None, None]:
    """Yields what is stored for each item, in order. Closing the generator stops the work.

    `work` gets the items that the store lacks, and yields each with its result, in any order. New results are read
    back like old ones, so an interruption cannot change what comes of them.
    """
    due = [item for item in items if not store.has(item)]
    with closing(work(due)) as results:
        for item in items:
            while not store.has(item):
                store.write(*next(results))
            yield store.read(item)
        next(results, None)  # so that the work ends of itself, and its workers can be used again
