"""Files that survive a crash: atomic writes, versioned documents, and folders that hold one run."""

import glob
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from courteous.domains.errors import InputError

FORMAT_VERSION = 1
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


def stamped(kind: str, content: Mapping[str, Any]) -> str:
    """`content` as a JSON document that names its format and version."""
    return json.dumps({"format": f"courteous-{kind}", "version": FORMAT_VERSION, **content}, indent=1) + "\n"


def unstamped(kind: str, text: str | bytes, origin: object) -> dict[str, Any]:
    """The content of a document that `stamped` made."""
    try:
        document = json.loads(text)
    except ValueError as error:
        raise InputError(f"{origin} is damaged: {error}") from None
    if not isinstance(document, dict) or document.pop("format", None) != f"courteous-{kind}":
        raise InputError(f"{origin} is not a courteous {kind}")
    if (version := document.pop("version", None)) != FORMAT_VERSION:
        raise InputError(
            f"{origin} has format version {version}, and this release reads version {FORMAT_VERSION}; upgrade courteous"
        )
    return document


def damaged(origin: object, error: ValidationError) -> InputError:
    first = error.errors()[0]
    return InputError(f"{origin} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg'].lower()}")


def read_document(kind: str, path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path.parent} holds no {kind}: it has no {path.name}")
    return unstamped(kind, path.read_bytes(), path)


def json_lines(records: Iterable[Mapping[str, Any]]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    records = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            records.append(json.loads(line))
        except ValueError as error:
            raise InputError(f"{path}:{number}: this line is damaged: {error}") from None
    return records


def digest(value: object) -> str:
    """A short fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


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


@contextmanager
def claimed(folder: Path, kind: str, settings: Mapping[str, Any]) -> Iterator[None]:
    """Lock a folder that is new, or that holds this very run, whose settings stand in `KIND.json`."""
    manifest = folder / f"{kind}.json"
    with locked(folder):
        # A run that stopped before its first result, on a fault in its input for one, claims nothing.
        if not any(path.is_file() and path != manifest for path in folder.rglob("[!.]*")):
            if manifest.exists():
                read_document(kind, manifest)  # refuses a file that merely has the name
            write_atomically(manifest, stamped(kind, settings))
        elif not manifest.exists():
            raise InputError(f"{folder} holds files that belong to no {kind}; choose another folder")
        stored, wanted = read_document(kind, manifest), json.loads(json.dumps(settings))
        if differing := [key for key in stored | wanted if stored.get(key) != wanted.get(key)]:
            key = differing[0]
            raise InputError(
                f"{folder} holds another {kind}, which differs in {', '.join(differing)} "
                f"({key} is {str(stored.get(key))[:80]} there and {str(wanted.get(key))[:80]} here); "
                "choose another folder"
            )
        yield
