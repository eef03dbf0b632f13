"""All that a live planner knows and its arguments do not say, and the file that keeps it."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError, model_validator

from courteous.api.snapshots import Snapshot
from courteous.domains.pddl.atoms import spell, unspell
from courteous.planners.execution.ledger import Atoms, Ledger, Record
from courteous.system.documents import damaged, stamped, unstamped
from courteous.system.errors import InputError
from courteous.system.files import replace_if_unchanged


class SavedSite(Record):
    objects: dict[str, tuple[str, ...]]
    facts: Atoms

    @classmethod
    def of(cls, site: Snapshot) -> "SavedSite":
        objects = {name: tuple(sorted(types)) for name, types in site.objects.items()}
        return cls(objects=objects, facts=tuple(sorted(map(spell, site.facts))))

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(
            {name: frozenset(types) for name, types in self.objects.items()}, frozenset(map(unspell, self.facts))
        )


class Saved(Ledger):
    """The ledger, with the site and its state."""

    domain: str
    layout: str
    written: SavedSite | None = None  # as the problem file had it; version 1 does not say
    grounded: SavedSite | None = None  # as it was when last observed to leave the layout
    grounded_from: Atoms | None = None  # version 1 has this instead, without objects and numbers
    state: Atoms

    @model_validator(mode="before")
    @classmethod
    def _from_earlier_versions(cls, content: Any) -> Any:
        """Version 1 has a single plan, and the plans of versions 1 and 2 have no ids."""
        plans = [content["pending"]] if content.get("pending") else content.get("plans")
        if "last_plan" in content or not isinstance(plans, list) or not all(isinstance(each, dict) for each in plans):
            return content
        numbered = [{**plan, "id": number} for number, plan in enumerate(plans, 1)]
        return {**content, "plans": numbered, "last_plan": len(plans)}

    @property
    def ledger(self) -> Ledger:
        return Ledger.model_construct(**{key: getattr(self, key) for key in Ledger.model_fields})

    @property
    def content(self) -> bytes:
        return stamped("state", self.model_dump(exclude={"grounded_from"})).encode()


class StateFile:
    """It takes a write only from one who has seen its last change."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        self._seen: bytes | None = None

    def read(self) -> Saved:
        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}") from None
        try:
            saved = Saved.model_validate(unstamped("state", content, self.path))
        except ValidationError as error:
            raise damaged(self.path, error) from None
        self._seen = content
        return saved

    def write(self, saved: Saved) -> None:
        content = saved.content
        if not replace_if_unchanged(self.path, self._seen, content):
            raise InputError(f"{self.path} was changed by another planner; restore from it, and ask again")
        self._seen = content
