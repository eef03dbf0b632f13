import json
import re
import shutil

import pytest

from courteous.domains.pddl.atoms import unspell
from courteous.estimators.datasets import Dataset
from tests.harness import BISTRO, TRAY, WARD, first_layout, records, run, variant
from tests.oracles import reachable


def test_labels_are_what_brute_force_finds(ward_dataset):
    layout = first_layout(WARD)
    grounding = layout.grounding
    for robot in layout.robots:
        found = records(ward_dataset / robot)
        assert len(found) == len({tuple(record["state"]) for record in found}) == 1200
        for record in found[::400]:
            costs = reachable(grounding, layout.fleet.actions(robot), grounding.state(map(unspell, record["state"])))
            least = [next(c for end, c in costs.items() if task.goal.holds(end)) for task in layout.tasks[robot]]
            assert record["value"] == pytest.approx(sum(least) / len(least))


def test_states_come_from_all_layouts_and_from_late_in_sequences(tmp_path):
    run("data", BISTRO, "--out", tmp_path, "--states", 70, "--robot", "server", "--jobs", 1)
    found = records(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["server"] and len(found) == 70
    assert len({record["problem"] for record in found}) == 3 and max(record["step"] for record in found) > 20


def test_a_world_with_few_states_ends_and_says_so(tmp_path):
    assert "no more than these 7 states" in run("data", TRAY, "--out", tmp_path, "--jobs", 1).stderr


def test_labels_from_time_outs_are_marked_and_counted(tmp_path):
    world = variant(TRAY, tmp_path, scenario=('placement = "at"', 'placement = "at"\nfailure_cost = 500'))
    hasty = "--solver", "fast-downward", "--time-limit", 0.00001
    result = run("data", world, "--out", tmp_path / "out", "--states", 1, "--jobs", 1, *hasty)
    heading, *rows = result.stdout.splitlines()
    assert heading.endswith("on time-outs") and [row.split()[-1] for row in rows] == ["1", "1"]
    assert [(record["timeouts"], record["value"]) for record in records(tmp_path / "out")] == [(1, 500)] * 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("scenes.json", None, "unfinished"), ("000000.jsonl", None, "not 1200"), ("000000.jsonl", "{", "000000.jsonl:1")],
)
def test_a_dataset_that_is_not_whole_is_refused(ward_dataset, tmp_path, name, content, message):
    path = shutil.copytree(ward_dataset, tmp_path / "data") / "aide" / name
    path.write_text(content) if content else path.unlink()
    assert message in run("train", tmp_path / "data", "--out", tmp_path / "out", code=31).stderr


def test_a_dataset_needs_nothing_beside_its_own_folder(ward_dataset):
    dataset = Dataset.read(ward_dataset / "aide")
    assert dataset.scenes["problem.pddl"].numbers["(distance store sluice)"] == 18
    assert json.loads((ward_dataset / "aide" / "dataset.json").read_text())["fingerprint"]["robot"] == "aide"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_dataset_that_an_editor_saved_is_the_same(ward_dataset, tmp_path, encoding):
    folder = shutil.copytree(ward_dataset / "aide", tmp_path / "aide")
    for path in folder.glob("[!.]*"):
        path.write_text(path.read_text().replace("}\n", "}\n\n"), encoding=encoding, newline="\r\n")
    assert Dataset.read(folder) == Dataset.read(ward_dataset / "aide")


@pytest.mark.parametrize(
    ("pattern", "text", "message"),
    [
        (r'"value": [\d.]+', '"value": NaN', "finite number"),
        (r"\(at pump1", "(at pump9", "(at pump9"),
        (r"\(soiled", "(spoiled", "(spoiled"),
        ("problem.pddl", "other.pddl", "'other.pddl'"),
    ],
)
def test_a_label_or_an_atom_that_cannot_be_is_refused(ward_dataset, tmp_path, pattern, text, message):
    path = shutil.copytree(ward_dataset, tmp_path / "data") / "aide" / "000000.jsonl"
    path.write_text(re.sub(pattern, text, path.read_text(), count=1))
    assert message in run("train", tmp_path / "data", "--out", tmp_path / "out", code=31).stderr
