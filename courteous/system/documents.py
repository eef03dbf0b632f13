"""Stored JSON: documents that name their format and version, lines of records, and folders that hold one run."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from courteous.system.errors import InputError
from courteous.system.files import locked, write_atomically

_VERSIONS = {"estimator": 2, "long-run": 2, "run": 3, "scenes": 2, "schedule": 3, "state": 3, "summary": 3}
"""Of each format that is past version 1. Its reader takes every earlier one too."""
_READABLE = 160  # characters of two settings that an error still shows side by side


def stamped(kind: str, content: Mapping[str, Any]) -> str:
    """`content` as a JSON document that names its format and version."""
    return json.dumps({"format": f"courteous-{kind}", "version": _VERSIONS.get(kind, 1), **content}, indent=1) + "\n"


def unstamped(kind: str, text: str | bytes, origin: object) -> dict[str, Any]:
    """The content of a document that `stamped` made."""
    try:
        document = json.loads(text)
    except ValueError as error:
        raise InputError(f"{origin} is damaged: {error}") from None
    if not isinstance(document, dict) or document.pop("format", None) != f"courteous-{kind}":
        raise InputError(f"{origin} is not a courteous {kind}")
    latest = _VERSIONS.get(kind, 1)
    version = document.pop("version", None)
    if version not in range(1, latest + 1):
        raise InputError(
            f"{origin} has format version {version}, and this release reads up to {latest}; upgrade courteous"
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
    content = path.read_bytes()
    for number, line in enumerate(content.decode(json.detect_encoding(content), "replace").splitlines(), 1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except ValueError as error:
            raise InputError(f"{path}:{number}: this line is damaged: {error}") from None
    return records


def digest(value: object) -> str:
    """A short fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def check_claim(folder: Path, kind: str, settings: Mapping[str, Any]) -> bool:
    """Whether a folder holds results of this very run, whose settings stand in `KIND.json`. It touches nothing.

    One that holds anything else is refused. A run that stopped before its first result claims nothing.
    """
    manifest = folder / f"{kind}.json"
    stored = read_document(kind, manifest) if manifest.exists() else None
    if not any(path.is_file() and path != manifest for path in folder.rglob("[!.]*")):
        return False
    if stored is None:
        raise InputError(f"{folder} holds files that belong to no {kind}; choose another folder")
    wanted = json.loads(json.dumps(settings))
    if differing := [key for key in stored | wanted if stored.get(key) != wanted.get(key)]:
        key = differing[0]
        there = str(stored.get(key))
        here = str(wanted.get(key))
        values = f" ({key} is {there} there and {here} here)" if len(there + here) <= _READABLE else ""
        raise InputError(
            f"{folder} holds another {kind}, which differs in {', '.join(differing)}{values}; choose another folder"
        )
    return True


@contextmanager
def claimed(folder: Path, kind: str, settings: Mapping[str, Any], *subfolders: str) -> Iterator[None]:
    """Lock a folder that `check_claim` accepts, with the subfolders that the run writes to."""
    check_claim(folder, kind, settings)
    with locked(folder, *subfolders):
        if not check_claim(folder, kind, settings):
            write_atomically(folder / f"{kind}.json", stamped(kind, settings))
        yield
