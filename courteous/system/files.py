"""Files that survive a crash: atomic writes, and locks."""

import glob
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from itertools import chain, count
from pathlib import Path

from filelock import FileLock, Timeout

from courteous.system.errors import InputError

# No other program uses these endings, so only our own files are ever locked or cleared away.
_PARTIAL = ".courteous.partial"
_LOCK = ".courteous.lock"


def write_atomically(path: Path, content: str | bytes) -> None:
    """Leave `path` with all of `content`, or as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{_PARTIAL}")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_new_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write files by name, unless that would replace one that says something else."""
    encoded = {folder / name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    for path, content in encoded.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and would be overwritten; remove it or choose another folder")
    for path, content in encoded.items():
        write_atomically(path, content)


def write_beside_edits(path: Path, text: str, comment: str) -> Path:
    """Write a file that users may edit. It replaces only what this function wrote, and else takes a numbered name.

    `comment` is a template for the last line, which holds a checksum of the rest.
    """

    def signed(body: bytes) -> bytes:
        return body + f"{comment.format(f'written by courteous, {zlib.crc32(body):08x}')}\n".encode()

    def is_ours(content: bytes) -> bool:
        return content == signed(content[: content.rfind(b"\n", 0, -1) + 1])

    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    target = next(name for name in names if not name.exists() or (name.is_file() and is_ours(name.read_bytes())))
    write_atomically(target, signed(text.rstrip("\n").encode() + b"\n"))
    return target


def locked(folder: Path, *subfolders: str) -> AbstractContextManager[None]:
    """Keep other commands out of `folder`, and clear away the writes that a killed one left unfinished."""
    return _locked(folder, folder / _LOCK, [f"{each}/.*{_PARTIAL}" for each in (".", *subfolders)])


def locked_file(path: Path) -> AbstractContextManager[None]:
    """The same for one file."""
    return _locked(path, path.with_name(f".{path.name}{_LOCK}"), [f".{glob.escape(path.name)}.*{_PARTIAL}"])


def replace_if_unchanged(path: Path, seen: bytes | None, content: bytes) -> bool:
    """Write only if the file is as it was last `seen`, or missing. Writers that use this take turns."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.write{_LOCK}")):
        if is_unchanged := not path.exists() or path.read_bytes() == seen:
            write_atomically(path, content)
    return is_unchanged


@contextmanager
def _locked(guarded: Path, lock_file: Path, leftovers: Iterable[str]) -> Iterator[None]:
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another command is writing to {guarded}") from None
    try:
        for leftover in chain.from_iterable(map(lock_file.parent.glob, leftovers)):
            leftover.unlink()
        yield
    finally:
        lock.release()
