"""A house of four to six rooms, where two like robots each have ten routines: a thing, and the one place it goes."""

from random import Random

from courteous.domains.worlds.house.households import DESTINATIONS, Furniture, Household, household_text
from courteous.domains.worlds.house.paths import Point, Room

_FURNITURE = {  # what a room of each kind always has, and what it may have
    "Kitchen": (("CounterTop", "Fridge"), ("DiningTable", "GarbageCan", "ShelvingUnit", "Sink")),
    "LivingRoom": (("Sofa",), ("ArmChair", "CoffeeTable", "DiningTable", "Dresser", "ShelvingUnit", "SideTable")),
    "Bedroom": (("Bed",), ("ArmChair", "Desk", "Dresser", "SideTable")),
    "Bathroom": (("Toilet",), ("Dresser", "GarbageCan", "Sink")),
}


def generate(name: str, seed: int) -> str:
    """Two rows of rooms, with doors that join them in a tree, and 22 to 34 things on any furniture."""
    rng = Random(seed)
    kinds = [*_FURNITURE, *rng.choices(["Bedroom", "Bathroom"], k=rng.randrange(3))]
    xs = [0.0]
    zs = [0.0]
    for edges, count in ((xs, (len(kinds) + 1) // 2), (zs, 2)):
        for _ in range(count):
            edges.append(edges[-1] + rng.randrange(6, 15) / 2)

    rooms: list[Room] = []
    doors: list[tuple[Point, Point]] = []
    furniture: list[Furniture] = []
    for number, kind in enumerate(rng.sample(kinds, len(kinds))):
        column, row = divmod(number, 2)
        left, right = xs[column : column + 2]
        near, far = zs[row : row + 2]
        rooms.append(Room(f"room{number}", kind, [(left, near), (right, near), (right, far), (left, far)]))
        x = rng.uniform(left, right - 1)
        z = rng.uniform(near, far - 1)
        ways = []
        if column > 0:
            ways.append(((left, z), (left, z + 1)))
        if row > 0:
            ways.append(((x, near), (x + 1, near)))
        doors += rng.sample(ways, min(1, len(ways)))
        always, perhaps = _FURNITURE[kind]
        for piece in (*always, *(each for each in perhaps if rng.random() < 0.45)):
            furniture.append(
                Furniture(piece, (rng.uniform(left + 0.3, right - 0.3), rng.uniform(near + 0.3, far - 0.3)), [])
            )
    for thing in rng.sample(sorted(DESTINATIONS), rng.randrange(22, 35)):
        rng.choice(furniture).things.append(thing)
    (left, near), _, (right, far), _ = rng.choice(rooms).corners
    return household_text(name, Household(rooms, doors, furniture, ((left + right) / 2, (near + far) / 2)), rng)
