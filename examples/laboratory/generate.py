"""Prints a problem for the laboratory.

python generate.py [SEED] > problem.pddl
"""

import sys
from collections import Counter
from itertools import pairwise
from random import Random

BENCHES = [f"bench{number}" for number in range(1, 13)]
FLOORS = {
    "ground": [*BENCHES[:6], "reception", "archive", "stores", "washroom", "spinner1", "assay1", "dock1", "dock2"],
    "upper": [*BENCHES[6:], "freezer", "cold-room", "kitchen", "spinner2", "assay2", "office", "dock3", "dock4"],
}
BEHIND_DOORS = {"archive", "stores", "washroom", "freezer", "cold-room", "assay1", "assay2"}
EQUIPMENT = {
    "centrifuge": ["spinner1", "spinner2"],
    "analyser": ["assay1", "assay2"],
    "autoclave": ["washroom"],
    "medium-tap": ["kitchen"],
    "kit-store": ["stores"],
    "charger": ["dock1", "dock2", "dock3", "dock4"],
}
THINGS = {"tube": 60, "flask": 32, "kit": 8}
ROBOTS = {  # each with what it handles, and how many at once
    "courier1": (["tube", "kit"], 4),
    "courier2": (["tube", "kit"], 4),
    "technician1": (["tube", "kit"], 2),
    "technician2": (["flask"], 2),
    "cleaner1": (["flask"], 3),
}
CORRIDORS_PER_FLOOR = 6


def both_ways(predicate: str, one: str, other: str) -> list[str]:
    return [f"({predicate} {one} {other})", f"({predicate} {other} {one})"]


def passage(rng: Random, one: str, other: str) -> list[str]:
    metres = round(rng.uniform(3, 14), 1)
    return [*both_ways("passage", one, other), *(f"(= {term} {metres})" for term in both_ways("metres", one, other))]


def building(rng: Random) -> tuple[list[str], list[str]]:
    """Its corridors and its facts. Each floor is a ring, with the stations off it."""
    corridors = []
    facts = [*both_ways("shaft", "ground1", "upper1"), "(lift-at ground1)"]
    for floor, stations in FLOORS.items():
        ring = [f"{floor}{number + 1}" for number in range(CORRIDORS_PER_FLOOR)]
        corridors += ring
        for one, other in pairwise([*ring, ring[0]]):
            facts += passage(rng, one, other)
        for station in stations:
            corridor = rng.choice(ring)
            facts += (
                both_ways("doorway", corridor, station) if station in BEHIND_DOORS else passage(rng, corridor, station)
            )
    facts += [f"({kind} {station})" for kind, stations in EQUIPMENT.items() for station in stations]
    return corridors, facts


def problem(seed: int) -> str:
    rng = Random(seed)
    corridors, facts = building(rng)
    stations = [station for own in FLOORS.values() for station in own]
    things = {kind: [f"{kind}{number + 1}" for number in range(count)] for kind, count in THINGS.items()}

    places = {tube: rng.choice([*BENCHES, "reception", "archive", "freezer"]) for tube in things["tube"]}
    places |= {flask: rng.choice([*BENCHES, "washroom", "kitchen"]) for flask in things["flask"]}
    places |= {kit: rng.choice(["stores", "assay1", "assay2"]) for kit in things["kit"]}
    facts += [f"(at {thing} {place})" for thing, place in places.items()]
    facts += [f"(sterile {flask})" for flask in things["flask"] if rng.random() < 0.5]
    facts += [f"(= (doses {kit}) {rng.randint(2, 12)})" for kit in things["kit"]]
    stored = Counter(places.values())
    for station in stations:
        shelves = 60 if station in ("archive", "freezer") else 16
        facts += [f"(= (stored {station}) {stored[station]})", f"(= (shelves {station}) {shelves})"]

    for robot, (kinds, slots) in ROBOTS.items():
        facts += [f"(robot-at {robot} {rng.choice(EQUIPMENT['charger'])})"]
        facts += [f"(handles {robot} {thing})" for kind in kinds for thing in things[kind]]
        numbers = {
            "slots": slots,
            "cargo": 0,
            "charge": rng.randint(60, 100),
            "drain": round(rng.uniform(0.05, 0.09), 3),
        }
        facts += [f"(= ({function} {robot}) {value})" for function, value in numbers.items()]

    objects = [f"{robot} - {robot[:-1]}" for robot in ROBOTS]
    objects += [f"{' '.join(corridors)} - corridor", f"{' '.join(BENCHES)} - bench"]
    objects += [f"{' '.join(station for station in stations if station not in BENCHES)} - station"]
    objects += [f"{' '.join(names)} - {kind}" for kind, names in things.items()]
    lines = "\n    ".join
    return f"""(define (problem laboratory-{seed})
  (:domain laboratory)
  (:objects
    {lines(objects)})
  (:init
    (= (total-cost) 0)
    {lines(facts)})
  (:goal (and (analysed tube1) (at tube1 freezer)))
  (:metric minimize (total-cost)))"""


if __name__ == "__main__":
    sys.stdout.write(problem(int(sys.argv[1]) if sys.argv[1:] else 1) + "\n")
