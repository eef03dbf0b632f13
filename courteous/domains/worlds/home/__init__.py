"""A flat of four rooms, where one robot brings meals and drinks and its twin keeps house."""

from random import Random

from courteous.domains.pddl.atoms import Atom
from courteous.domains.worlds.floor_plans import distances, problem_text

ROOMS = (
    ("sink", "counter", "cupboard", "fridge", "dining-table"),
    ("sofa", "coffee-table", "bookcase"),
    ("bed", "desk", "wardrobe"),
    ("washer", "towel-rail"),
)
ROBOTS = ("butler", "housekeeper")
ITEMS = {
    "cup": 4, "plate": 3, "bowl": 2, "fruit": 3, "snack": 2, "book": 3,
    "towel": 3, "shirt": 3, "blanket": 2, "remote": 1, "cloth": 2,
}  # fmt: skip
WASHABLE = ("cup", "plate", "bowl", "towel", "shirt", "blanket")


def generate(name: str, seed: int) -> str:
    """A layout with the rooms in any order, items anywhere, and a third of the washable ones dirty."""
    rng = Random(seed)
    docks = [f"{robot}-dock" for robot in ROBOTS]
    steps = distances(rng, rng.sample(ROOMS, len(ROOMS)), docks, widths=range(18, 31), depths=range(24, 37))
    places = [place for room in ROOMS for place in room]
    items = {f"{kind}{number + 1}": kind for kind, count in ITEMS.items() for number in range(count)}

    facts: list[Atom] = [("furniture", place) for place in places]
    for robot, dock in zip(ROBOTS, docks, strict=True):
        facts += [("stands", robot, dock), ("hand-free", robot)]
    facts += [("at", item, rng.choice(places)) for item in items]
    facts += [("dirty", item) for item, kind in items.items() if kind in WASHABLE and rng.random() < 1 / 3]

    objects = dict.fromkeys(ROBOTS, "robot") | items
    objects |= {place: "place" for place in [*places, *docks] if place not in ("sink", "washer")}
    return problem_text(name, "home", objects, facts, steps)
