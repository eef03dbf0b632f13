"""Houses from ProcTHOR's JSON files, as a scenario of the house world."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from courteous.domains.pddl.syntax import Source
from courteous.domains.worlds import WORLDS
from courteous.domains.worlds.house.households import Furniture, Household, household_text
from courteous.domains.worlds.house.paths import Point, Room
from courteous.system.documents import digest
from courteous.system.errors import InputError

_Content = TypeVar("_Content")


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)


class _Vector(_Record):
    x: float
    z: float = 0.0

    @property
    def point(self) -> Point:
        return self.x, self.z


class _Asset(_Record):
    asset_id: str


class _Object(_Asset):
    position: _Vector
    children: list["_Object"] | None = None


class _Room(_Record):
    id: str
    room_type: str
    floor_polygon: Annotated[list[_Vector], Field(min_length=3)]


class _Wall(_Record):
    id: str
    polygon: Annotated[list[_Vector], Field(min_length=2)]
    empty: bool | None = None


class _Door(_Record):
    wall0: str
    hole_polygon: Annotated[list[_Vector], Field(min_length=2)]  # along the wall, from its first corner


class _Agent(_Record):
    position: _Vector


class _Metadata(_Record):
    agent: _Agent | None = None


class _House(_Record):
    rooms: Annotated[list[_Room], Field(min_length=1)]
    walls: list[_Wall]
    doors: list[_Door] = []
    objects: list[_Object]
    metadata: _Metadata = _Metadata()


def imported_files(houses: Sequence[Path], assets: Path) -> dict[str, str]:
    """A scenario with one layout for each house. Routines are drawn from a seed that the house itself gives."""
    database = _read(assets, dict[str, list[_Asset]], "ProcTHOR's asset database")
    kinds = {asset.asset_id: kind for kind, own in database.items() for asset in own}
    layouts = {}
    for number, path in enumerate(houses, 1):
        house = _read(path, _House, "a ProcTHOR house")
        name = f"house-{number}"
        try:
            text = household_text(name, _household(house, kinds), Random(digest(house.model_dump())))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        layouts[f"layouts/{name}.pddl"] = text
    domain, scenario = ((WORLDS["house"] / name).read_text() for name in ("domain.pddl", "scenario.toml"))
    scenario = re.sub(r"(?ms)^problem = .*^\]\n", lambda _: f"problem = {json.dumps(list(layouts))}\n", scenario)
    return {"domain.pddl": domain, "scenario.toml": scenario, **layouts}


def _read(path: Path, kind: type[_Content], what: str) -> _Content:
    try:
        return TypeAdapter(kind).validate_json(Source.read(path).text)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in [".".join(map(str, first["loc"]))] if part)
        raise InputError(f"{path} is not {what}: {where}{first['msg'].lower()}") from None


def _household(house: _House, kinds: Mapping[str, str]) -> Household:
    """Ids are irregular, so a kind comes from the asset."""
    rooms = [Room(room.id, room.room_type, [each.point for each in room.floor_polygon]) for room in house.rooms]
    known = [each for each in house.objects if each.asset_id in kinds]
    if not known:
        raise InputError("the asset database knows none of its furniture")
    furniture = [Furniture(kinds[each.asset_id], each.position.point, list(_things(each, kinds))) for each in known]
    dock = house.metadata.agent.position.point if house.metadata.agent else rooms[0].corners[0]
    return Household(rooms, list(_openings(house)), furniture, dock)


def _things(holder: _Object, kinds: Mapping[str, str]) -> Iterator[str]:
    for child in holder.children or ():
        yield kinds.get(child.asset_id, "")
        yield from _things(child, kinds)


def _openings(house: _House) -> Iterator[tuple[Point, Point]]:
    """A robot can open a closed door. One in an outer wall leads to no floor, and so does no harm."""
    ends = {wall.id: (wall.polygon[0].point, wall.polygon[1].point) for wall in house.walls}
    yield from (ends[wall.id] for wall in house.walls if wall.empty)
    for door in house.doors:
        if door.wall0 not in ends or not (length := math.dist(*ends[door.wall0])):
            raise InputError(f"a door is in the wall '{door.wall0}', which is missing or has no length")
        (x0, z0), (x1, z1) = ends[door.wall0]
        first, last = (pick(corner.x for corner in door.hole_polygon) / length for pick in (min, max))
        yield (x0 + first * (x1 - x0), z0 + first * (z1 - z0)), (x0 + last * (x1 - x0), z0 + last * (z1 - z0))
