"""All that a live planner knows and its arguments do not say, and the file that keeps it."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError, model_validator

from courteous.api.snapshots import Snapshot
from courteous.domains.pddl.atoms import spell, unspell
from courteous.domains.scenarios.keeping import Kept
from courteous.system.documents import damaged, stamped, unstamped
from courteous.system.errors import InputError
from courteous.system.files import replace_if_unchanged

Atoms = tuple[str, ...]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Pending(_Record):
    robot: str
    goal: str | None  # None for an idle robot's plan
    plan: tuple[str, ...]
    executed: NonNegativeInt = 0
    waits_for: tuple[str, ...] = ()
    is_broken: bool = False
    course: tuple[tuple[Atoms, Atoms], ...] = ()  # what each action was planned to make true, and false
    seen: tuple[Atoms, Atoms] = ((), ())  # what was observed to have become true, and false, since it was planned

    def having_seen(self, true: set[str], false: set[str]) -> "Pending":
        sides = set(self.seen[0]) - false | true, set(self.seen[1]) - true | false
        return self.model_copy(update={"seen": tuple(tuple(sorted(side)) for side in sides)})


class SavedSite(_Record):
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


class Saved(_Record):
    domain: str
    layout: str
    written: SavedSite | None = None  # as the problem file had it; version 1 does not say
    grounded: SavedSite | None = None  # as it was when last observed to leave the layout
    grounded_from: Atoms | None = None  # version 1 has this instead, without objects and numbers
    state: Atoms
    plans: tuple[Pending, ...] = ()  # in an order in which they could run
    kept: tuple[Kept[str], ...] = ()
    completed: NonNegativeInt = 0

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, content: Any) -> Any:
        return {**content, "plans": [content["pending"]]} if content.get("pending") else content

    @property
    def content(self) -> bytes:
        return stamped("state", self.model_dump(exclude={"grounded_from"})).encode()


class StateFile:
    """It takes a write only from one who has seen its last change."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        self._seen: bytes | None = None

    def read(self) -> Saved:
        content = self.path.read_bytes()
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
