"""Four rooms with locked doors and a key, after Rohanimanesh and Mahadevan's world.

The legs walk and unlock doors. The hand takes out the key, which is slow, and may drop it when idle.
Every step earns -1, undiscounted, so a value is minus the expected number of steps to the goal.
"""

from collections.abc import Mapping
from typing import NamedTuple

from courteous.planners.markov.mdp import Action, Effect, FactoredMDP
from courteous.planners.markov.options import Option

# Letters are rooms, and digits are doorways.
MAP = (
    "#############",
    "#aaaaa#bbbbb#",
    "#aaaaa#bbbbb#",
    "#aaaaa1bbbbb#",
    "#aaaaa#bbbbb#",
    "#aaaaa#bbbbb#",
    "##2####bbbbb#",
    "#ccccc###3###",
    "#ccccc#ddddd#",
    "#ccccc#ddddd#",
    "#ccccc4ddddd#",
    "#ccccc#ddddd#",
    "#############",
)
DOORS = {"a": "12", "b": "13", "c": "24", "d": "34"}
START = (1, 1)
GOAL = "4"
DIRECTIONS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
SLIP = 0.1
"""The chance that a move goes in one of the other three directions."""
STOWED = 0
IN_HAND = 6
DROP = 0.3
"""The chance, each step, that an idle hand lets the key fall back into the pocket."""

Cell = tuple[int, int]
_CELLS = {(row, column): mark for row, line in enumerate(MAP) for column, mark in enumerate(line)}


class State(NamedTuple):
    cell: Cell = START
    unlocked: frozenset[str] = frozenset()
    key: int = STOWED


def rooms_mdp() -> FactoredMDP[State]:
    def drop(state: State) -> list[Effect]:
        chance = DROP if state.key == IN_HAND else 0.0
        return [(chance, {"key": STOWED}), (1 - chance, {})]

    def is_at_goal(state: State) -> bool:
        return _CELLS[state.cell] == GOAL

    return FactoredMDP(State(), is_at_goal, drift=[Action("drop", {"key"}, drop)])


def rooms_options() -> list[Option[State]]:
    """Two hallway options and two key options can start in any state: with idling, nine multi-options."""
    moves = {direction: _move(direction) for direction in DIRECTIONS}
    options = []
    for room, doors in DOORS.items():
        for door in doors:
            options.append(_hallway(room, door, moves))
    options.append(_key("take key", IN_HAND))
    options.append(_key("stow key", STOWED))
    return options


def _neighbour(cell: Cell, direction: str) -> Cell:
    down, right = DIRECTIONS[direction]
    return cell[0] + down, cell[1] + right


def _move(intended: str) -> Action[State]:
    def effects(state: State) -> list[Effect]:
        found: list[Effect] = []
        for direction in DIRECTIONS:
            cell = _neighbour(state.cell, direction)
            is_room = _CELLS[cell] in DOORS
            is_open = is_room or _CELLS[cell] in state.unlocked
            changes = {"cell": cell} if is_open else {}
            chance = 1 - SLIP if direction == intended else SLIP / 3
            found.append((chance, changes))
        return found

    return Action(intended, {"cell"}, effects)


def _hallway(room: str, door: str, moves: Mapping[str, Action[State]]) -> Option[State]:
    """Cross `room` into a doorway. It ends on leaving the room, or at the locked door without the key."""
    route = _route(room, door)

    def is_barred(state: State) -> bool:
        if door in state.unlocked:
            return False
        ahead = _neighbour(state.cell, route[state.cell])
        return _CELLS[ahead] == door

    def turn_key(state: State) -> list[Effect]:
        if state.key != IN_HAND:
            return [(1.0, {})]
        return [(1.0, {"unlocked": state.unlocked | {door}})]

    unlock = Action(f"unlock {door}", {"unlocked"}, turn_key)

    def policy(state: State) -> Action[State]:
        if is_barred(state):
            return unlock
        return moves[route[state.cell]]

    def termination(state: State) -> bool:
        has_left = _CELLS[state.cell] != room
        return has_left or (is_barred(state) and state.key != IN_HAND)

    return Option(
        f"cross {room} to {door}",
        "legs",
        [*moves.values(), unlock],
        initiation=lambda state: state.cell in route,
        policy=policy,
        termination=termination,
    )


def _route(room: str, door: str) -> dict[Cell, str]:
    """The first move of a shortest way to `door`, from each cell of the room and from its other doorway.

    A breadth-first search back from the door. Of equally good moves, the last in `DIRECTIONS` is taken.
    """
    passable_marks = {room, *DOORS[room]} - {door}
    passable = {cell for cell, mark in _CELLS.items() if mark in passable_marks}
    route: dict[Cell, str] = {}
    frontier = {cell for cell, mark in _CELLS.items() if mark == door}
    while frontier:
        layer: dict[Cell, str] = {}
        for cell in passable - route.keys():
            for direction in DIRECTIONS:
                if _neighbour(cell, direction) in frontier:
                    layer[cell] = direction
        route |= layer
        frontier = set(layer)
    return route


def _key(name: str, target: int) -> Option[State]:
    """Move the key a stage each step until it is at `target`; if it is there, hold it for one step."""

    def effects(state: State) -> list[Effect]:
        stage = state.key
        if stage < target:
            stage += 1
        elif stage > target:
            stage -= 1
        return [(1.0, {"key": stage})]

    action = Action(name, {"key"}, effects)
    return Option(
        name,
        "hand",
        [action],
        initiation=lambda state: True,
        policy=lambda state: action,
        termination=lambda state: state.key == target,
    )
