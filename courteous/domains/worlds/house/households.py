"""A furnished floor plan as a layout, with its routines. Seeded houses and imported ones are treated alike."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from courteous.domains.pddl.atoms import Atom
from courteous.domains.worlds.floor_plans import problem_text
from courteous.domains.worlds.house.paths import Point, Room, walks
from courteous.system.errors import InputError

DESTINATIONS: dict[str, list[str]] = tomllib.loads(Path(__file__).with_name("destinations.toml").read_text())

_COST_OF_A_METRE = 20
_ROUTINES = 10  # of each robot
_HOUSEKEEPERS_ROOMS = ("Kitchen", "Bathroom")


class Furniture(NamedTuple):
    kind: str
    position: Point
    things: list[str]  # their kinds


class Household(NamedTuple):
    rooms: Sequence[Room]
    openings: Sequence[tuple[Point, Point]]
    furniture: Sequence[Furniture]
    dock: Point


def household_text(name: str, household: Household, rng: Random) -> str:
    """It keeps the first thing of each kind that has destinations, and the furniture that holds or takes one."""
    places = {kind: piece for piece in reversed(household.furniture) for kind in piece.things if kind in DESTINATIONS}
    wanted = {kind for thing in places for kind in DESTINATIONS[thing]}
    pieces = [piece for piece in household.furniture if piece.kind in wanted or piece in places.values()]
    counts: Counter[str] = Counter()
    names = ["dock"]
    for piece in pieces:
        counts[_spelt(piece.kind)] += 1
        names.append(f"{_spelt(piece.kind)}{counts[_spelt(piece.kind)]}")
    metres, (_, *rooms) = walks(household.rooms, household.openings, [household.dock, *(p.position for p in pieces)])

    facts: list[Atom] = [("at", _spelt(thing), names[1 + pieces.index(piece)]) for thing, piece in places.items()]
    for robot, routine, keeps_house in (("butler", "used-at", False), ("housekeeper", "kept-at", True)):
        own = [n for n, room in enumerate(rooms) if (room.kind in _HOUSEKEEPERS_ROOMS) == keeps_house]
        # In a house of one room, both robots work there.
        for numbers in (own, range(len(pieces))):
            choices = {t: [names[1 + n] for n in numbers if pieces[n].kind in DESTINATIONS[t]] for t in sorted(places)}
            if things := [thing for thing, destinations in choices.items() if destinations]:
                break
        else:
            raise InputError("it has no thing that people ask to have put on any of its furniture")
        facts += [(routine, _spelt(t), rng.choice(choices[t])) for t in rng.sample(things, min(_ROUTINES, len(things)))]
        facts += [("stands", robot, "dock"), ("empty", robot, "left"), ("empty", robot, "right")]

    objects = {"butler": "robot", "housekeeper": "robot"} | dict.fromkeys(names[1:], "furniture")
    objects |= dict.fromkeys(map(_spelt, places), "thing")
    steps = {
        (origin, target): round(_COST_OF_A_METRE * length)
        for origin, row in zip(names, metres.tolist(), strict=True)
        for target, length in zip(names, row, strict=True)
        if origin != target
    }
    return problem_text(name, "two-handed-house", objects, facts, steps)


def _spelt(kind: str) -> str:
    """`TVStand` as `tv-stand`. Whatever else a database calls a kind comes out as a name that PDDL takes."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", kind)
    return "-".join(words).lower() or "piece"
