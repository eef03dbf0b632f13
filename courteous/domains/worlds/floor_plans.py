"""Seeded floor plans on a grid, and the PDDL problems that are written from them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from random import Random

import numpy as np

from courteous.domains.grounding.states import atoms_where, union
from courteous.domains.pddl.atoms import Atom, spell
from courteous.system.arrays import Bools

Cell = tuple[int, int]


def distances(
    rng: Random, rooms: Sequence[Sequence[str]], docks: Sequence[str], widths: range, depths: range
) -> dict[tuple[str, str], int]:
    """Steps between places, in a row of rooms with one door from each to the next.

    A room's furniture stands along its walls, and docks stand anywhere.
    """
    depth = rng.choice(depths)
    walls = [0]
    for _ in rooms:
        walls.append(walls[-1] + rng.choice(widths) + 1)
    floor = np.ones((walls[-1], depth), dtype=bool)
    floor[walls[:-1]] = False
    for wall in walls[1:-1]:
        door = rng.randrange(depth - 2)
        floor[wall, door : door + 3] = True

    cells: dict[str, Cell] = {}
    for (left, right), furniture in zip(pairwise(walls), rooms, strict=True):
        edge = [
            (x, y)
            for x in range(left + 1, right)
            for y in range(depth)
            if x in (left + 1, right - 1) or y in (0, depth - 1)
        ]
        cells.update(zip(furniture, rng.sample(edge, len(furniture)), strict=True))
    free = [(x, y) for x, y in np.argwhere(floor).tolist() if (x, y) not in cells.values()]
    cells.update(zip(docks, rng.sample(free, len(docks)), strict=True))

    steps = {origin: _steps_from(floor, cell, cells) for origin, cell in cells.items()}
    return {
        (origin, target): steps[origin][target]
        for origin in cells
        for target in cells
        if target != origin and target not in docks
    }


def _steps_from(floor: Bools, origin: Cell, targets: Mapping[str, Cell]) -> dict[str, int]:
    """By a wavefront over the bits of one int. Each row ends in a wall, so that no step wraps round."""
    row = floor.shape[1] + 1
    unvisited = atoms_where(np.pad(floor, [(0, 0), (0, 1)]).ravel())
    bit_of = {name: 1 << row * x + y for name, (x, y) in targets.items()}
    any_target = union(bit_of.values())

    steps: dict[str, int] = {}
    front = 1 << row * origin[0] + origin[1]
    length = 0
    while front:
        if front & any_target:
            steps |= {name: length for name, bit in bit_of.items() if front & bit}
        unvisited &= ~front
        front = (front << 1 | front >> 1 | front << row | front >> row) & unvisited
        length += 1
    return steps


def problem_text(
    name: str, domain: str, objects: Mapping[str, str], facts: Iterable[Atom], steps: Mapping[tuple[str, str], int]
) -> str:
    """A problem with no goal. `objects` maps names to types, and leaves out the domain's constants."""
    by_type = groupby(sorted(objects, key=lambda each: (objects[each], each)), key=objects.__getitem__)
    init = [f"(= (distance {origin} {target}) {length})" for (origin, target), length in steps.items()]
    init += ["(= (total-cost) 0)", *map(spell, facts)]
    sections = [
        f"(:domain {domain})",
        f"(:objects {' '.join(' '.join([*names, '-', kind]) for kind, names in by_type)})",
        "(:init " + "\n        ".join(sorted(init)) + ")",
        "(:goal (and ))",
        "(:metric minimize (total-cost))",
    ]
    return "\n    ".join([f"(define (problem {name})", *sections]) + "\n)\n"
