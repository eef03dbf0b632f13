"""Files that survive a crash: atomic writes, and locks."""

import glob
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from courteous.system.errors import InputError

_PARTIAL = ".partial"
_LOCK = ".lock"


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


def locked(folder: Path) -> AbstractContextManager[None]:
    """Keep other commands out of `folder`, and clear away the writes that a killed one left unfinished."""
    return _locked(folder, folder / _LOCK, f"**/.*{_PARTIAL}")


def locked_file(path: Path) -> AbstractContextManager[None]:
    """The same for one file."""
    return _locked(path, path.with_name(f".{path.name}{_LOCK}"), f".{glob.escape(path.name)}.*{_PARTIAL}")


@contextmanager
def _locked(guarded: Path, lock_file: Path, leftovers: str) -> Iterator[None]:
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another command is writing to {guarded}") from None
    try:
        for leftover in lock_file.parent.glob(leftovers):
            leftover.unlink()
        yield
    finally:
        lock.release()
