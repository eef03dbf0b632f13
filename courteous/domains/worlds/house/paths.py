"""Walking distances in a house, on a grid. Points are (x, z) in metres."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from courteous.system.arrays import Floats, Ints
from courteous.system.errors import InputError

Point = tuple[float, float]

_CELL = 0.25  # metres, about half a robot's width
_MAX_CELLS = 10**6  # a house of 250 m square, so more means that the units are wrong


class Room(NamedTuple):
    name: str
    kind: str
    corners: Sequence[Point]

    def holds(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        """By the even-odd rule."""
        x, z = points.T
        inside = np.zeros(len(points), np.bool_)
        for (x0, z0), (x1, z1) in zip(self.corners, [*self.corners[1:], self.corners[0]], strict=True):
            if z0 != z1:
                inside ^= ((z0 > z) != (z1 > z)) & (x < x0 + (z - z0) * (x1 - x0) / (z1 - z0))
        return inside


def walks(
    rooms: Sequence[Room], openings: Sequence[tuple[Point, Point]], points: Sequence[Point]
) -> tuple[NDArray[np.float64], list[Room]]:
    """The distances between points, and the room of each. All rooms must be reachable from the first point."""
    corners = np.array([corner for room in rooms for corner in room.corners])
    low = corners.min(axis=0)
    size = np.ceil(np.ptp(corners, axis=0) / _CELL)
    if size.prod() > _MAX_CELLS:
        raise InputError(f"the floor is {size[0] * _CELL:g} by {size[1] * _CELL:g} metres, which is too large")
    number = np.arange(int(size.prod())).reshape(size.astype(int))
    centres = low + _CELL * (np.indices(number.shape).reshape(2, -1).T + 0.5)
    room_of = np.select([room.holds(centres) for room in rooms], range(len(rooms)), -1)
    if bare := [room for index, room in enumerate(rooms) if index not in room_of]:
        raise InputError(f"the {bare[0].kind} '{bare[0].name}' has no floor")

    grid = _grid(number, centres, room_of, openings)
    cells = [_nearest_cell(point, rooms, centres, room_of) for point in np.array(points)]
    lengths = dijkstra(grid, directed=False, indices=cells)
    for index, room in enumerate(rooms):
        is_cut_off = np.isinf(lengths[0, room_of == index]).all()
        has_a_point_cut_off = np.isinf(lengths[0, cells][room_of[cells] == index]).any()
        if is_cut_off or has_a_point_cut_off:
            raise InputError(f"the {room.kind} '{room.name}' cannot be reached: no door or open side leads to it")
    return lengths[:, cells], [rooms[room_of[cell]] for cell in cells]


def _grid(number: Ints, centres: Floats, room_of: Ints, openings: Sequence[tuple[Point, Point]]) -> Any:
    """The steps between neighbouring cells, diagonal ones too, that stay in one room or pass through an opening."""
    neighbours = [
        (number[:-1], number[1:]),
        (number[:, :-1], number[:, 1:]),
        (number[:-1, :-1], number[1:, 1:]),
        (number[:-1, 1:], number[1:, :-1]),
    ]
    one = np.concatenate([first.ravel() for first, _ in neighbours])
    other = np.concatenate([second.ravel() for _, second in neighbours])

    is_open = room_of[one] == room_of[other]
    middles = (centres[one] + centres[other]) / 2
    for start, end in np.array(openings).reshape(-1, 2, 2):
        along = (middles - start) @ (end - start) / max((end - start) @ (end - start), 1e-9)
        off = np.linalg.norm(middles - start - np.outer(along, end - start), axis=1)
        is_open |= (along > 0) & (along < 1) & (off <= 0.75 * _CELL)
    is_open &= (room_of[one] >= 0) & (room_of[other] >= 0)

    lengths = np.linalg.norm(centres[one] - centres[other], axis=1)
    return coo_array((lengths[is_open], (one[is_open], other[is_open])), shape=(number.size, number.size))


def _nearest_cell(point: Floats, rooms: Sequence[Room], centres: Floats, room_of: Ints) -> int:
    """Within the point's own room, if it is in one."""
    own = [index for index, room in enumerate(rooms) if room.holds(point[None])[0]]
    floor = np.flatnonzero(np.isin(room_of, own or range(len(rooms))))
    return int(floor[np.linalg.norm(centres[floor] - point, axis=1).argmin()])
