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

FORMAT_VERSION = 1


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
