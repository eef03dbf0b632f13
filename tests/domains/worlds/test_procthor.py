"""A kitchen and a bedroom of 4 by 4 metres side by side, with a door at one end of the wall between them."""

import json

import pytest

from courteous.domains.scenarios.scenario import Scenario
from tests.harness import evaluate, first_layout, run

KINDS = {"Fridge": "f_1", "Bed": "b_7", "Apple": "a_2", "Book": "k_3", "Painting": "p_1", "Desk": "d_4"}


def points(*pairs):
    return [{"x": x, "y": 0, "z": z} for x, z in pairs]


def piece(kind, x, z, *children):
    return {"assetId": KINDS[kind], "id": "?", "position": points((x, z))[0], "children": list(children)}


def house(**changes):
    return {
        "rooms": [
            {"id": "room|1", "roomType": "Kitchen", "floorPolygon": points((0, 0), (4, 0), (4, 4), (0, 4))},
            {"id": "room|2", "roomType": "Bedroom", "floorPolygon": points((4, 0), (8, 0), (8, 4), (4, 4))},
        ],
        "walls": [{"id": "between", "polygon": points((4, 4), (4, 0), (4, 4), (4, 0))}],
        "doors": [{"wall0": "between", "holePolygon": points((0, 0), (1, 0))}],
        "objects": [
            piece("Fridge", 3.9, 0.1, piece("Book", 0, 0)),
            piece("Bed", 4.1, 0.1, piece("Apple", 0, 0), piece("Apple", 0, 0)),
            piece("Painting", 1, 1),
        ],
        "metadata": {"agent": {"position": points((0.9, 0.1))[0]}},
    } | changes


def imported(folder, *houses, code=0):
    (folder / "assets.json").write_text(json.dumps({kind: [{"assetId": name}] for kind, name in KINDS.items()}))
    options = []
    for number, content in enumerate(houses):
        (path := folder / f"{number}.json").write_text(json.dumps(content), encoding="utf-8-sig")
        options += ["--procthor", path]
    return run("world", "house", *options, "--assets", folder / "assets.json", "--out", folder / "out", code=code)


def test_distances_go_through_the_door_and_the_scenario_runs_as_it_is(tmp_path):
    open_side = house(doors=[], walls=[house()["walls"][0] | {"empty": True}])
    imported(tmp_path, house(), open_side)
    scenario = Scenario.load(tmp_path / "out")
    through_door, direct = (scenario.problem(name).numbers for name in scenario.problems)
    # Three metres up to the door and three back, at 20 a metre.
    assert 120 <= through_door["distance", "fridge1", "bed1"] <= 125 and direct["distance", "fridge1", "bed1"] == 5
    assert through_door["distance", "dock", "fridge1"] == 60
    tasks = {robot: [task.goal_text for task in own] for robot, own in first_layout(tmp_path / "out").tasks.items()}
    assert tasks == {"butler": ["(at book bed1)"], "housekeeper": ["(at apple fridge1)"]}
    assert scenario.fingerprint("butler") == Scenario.load("house").fingerprint("butler")
    _, summary = evaluate(tmp_path / "out", tmp_path / "run", "--sequences", 2, "--tasks", 4)
    assert summary["planners"]["courteous"]["failures"] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([1, 2], "is not a ProcTHOR house"),
        ({"Apple": []}, "is not a ProcTHOR house: rooms: field required"),
        (house(doors=[]), "the Bedroom 'room|2' cannot be reached"),
        (house(walls=[]), "the wall 'between', which is missing"),
        (house(objects=[piece("Desk", 1, 1)]), "it has no thing"),
    ],
)
def test_a_file_that_gives_no_sound_house_is_refused_and_nothing_is_written(content, message, tmp_path):
    errors = imported(tmp_path, house(), content, code=31).stderr
    assert message in errors and "1.json" in errors and not (tmp_path / "out").exists()
