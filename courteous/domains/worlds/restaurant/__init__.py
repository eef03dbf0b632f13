"""A kitchen and a dining room, shared by a cook, a server and a cleaner who reach different places."""

from random import Random

from courteous.domains.pddl.atoms import Atom
from courteous.domains.worlds.floor_plans import distances, problem_text

KITCHEN = ("stove", "counter", "cabinet", "fridge", "pantry", "sink")
DINING_ROOM = ("table1", "table2", "cart", "shelf")
SKILLS = {"cook": "can-cook", "server": "can-serve", "cleaner": "can-wash"}
OUT_OF_REACH = {"cook": ("table1", "table2"), "server": ("stove",), "cleaner": ("stove",)}


def generate(name: str, seed: int, items: int = 12, extra_robots: tuple[str, ...] = ()) -> str:
    """A layout with half its items dishes and a third food. Extra robots reach everywhere and have no skill."""
    rng = Random(seed)
    places = KITCHEN + DINING_ROOM
    robots = (*SKILLS, *extra_robots)
    docks = [f"{robot}-dock" for robot in robots]
    steps = distances(rng, [KITCHEN, DINING_ROOM], docks, widths=range(38, 53), depths=range(32, 47))

    kinds = ("bowl", "pan", "mug")
    dishes = {f"{kinds[number % 3]}{number // 3 + 1}": kinds[number % 3] for number in range(items // 2)}
    foods = ["pasta", "oats", "cereal", "milk", *(f"food{number + 1}" for number in range(4, items // 3))]
    others = ["sauce", "salt", *(f"jar{number + 1}" for number in range(2, items - len(dishes) - len(foods)))]

    facts: list[Atom] = [("worktop", "stove"), ("worktop", "counter"), ("table", "table1"), ("table", "table2")]
    facts += [(skill, robot) for robot, skill in SKILLS.items()]
    for robot, dock in zip(robots, docks, strict=True):
        facts += [("stands", robot, dock), ("hand-free", robot)]
        facts += [("reaches", robot, place) for place in places if place not in OUT_OF_REACH.get(robot, ())]
    facts += [("at", item, rng.choice(places)) for item in [*dishes, *foods, *others]]
    facts += [("dirty", dish) for dish in dishes if rng.random() < 0.5]
    facts += [("used-up", food) for food in foods if rng.random() < 0.5]

    objects = dict.fromkeys(robots, "robot") | dishes | dict.fromkeys(foods, "food") | dict.fromkeys(others, "item")
    objects |= {place: "place" for place in [*places, *docks] if place not in ("sink", "pantry")}
    return problem_text(name, "restaurant", objects, facts, steps)
