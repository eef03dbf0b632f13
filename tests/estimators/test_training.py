import json
import pickle
import re
import shutil
from random import Random

import numpy as np
import pytest

from courteous import LivePlanner
from courteous.domains.pddl.atoms import unspell
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators.datasets import Dataset
from courteous.estimators.examples import Partition
from courteous.estimators.gnn import loaded
from courteous.estimators.gnn_in_numpy import PlainGine
from courteous.estimators.graphs import SceneGraph
from courteous.estimators.scenes import Scene
from courteous.estimators.store import Estimators, Trained
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.settings import Planner
from tests.harness import WARD, first_layout, plan_in, run, variant


def test_the_network_ranks_held_out_siblings_better_than_the_linear_baseline(ward_estimators):
    card = Trained.read(ward_estimators / "aide.safetensors").card
    assert card.scores.sibling_error < card.linear_scores.sibling_error / 2


def test_a_stored_estimator_answers_in_the_users_units_whatever_the_batch(ward_dataset, ward_estimators):
    layout, records = first_layout(WARD), Dataset.read(ward_dataset / "aide").records
    estimator = Estimators.read(ward_estimators, layout.scenario, ["aide"])(layout, "aide")
    states = [layout.grounding.state(map(unspell, record.state)) for record in records]
    estimates = estimator(states)
    assert sum(abs(e - record.value) for e, record in zip(estimates, records, strict=True)) / len(records) < 3
    assert [estimator([state])[0] for state in states[::300]] == pytest.approx(estimates[::300], abs=1e-3)


@pytest.mark.parametrize(("world", "robot"), [("restaurant", "cook"), ("house", "butler"), ("home", "butler")])
def test_numpy_gives_what_torch_gives(world, robot):
    layout = first_layout(world)
    card, weights = Trained.read(layout.scenario.shipped_estimators / f"{robot}.safetensors")
    graph = SceneGraph(Scene.of(layout, robot), card.features, layout.grounding.atoms)
    truth = np.random.default_rng(0).random((9, len(layout.grounding.atoms))) < 0.1
    assert PlainGine(weights, graph)(truth) == pytest.approx(loaded(card, weights, graph)(truth), rel=1e-4, abs=1e-4)


def test_whole_layouts_are_held_out_when_there_are_enough(ward_dataset):
    dataset = Dataset.read(ward_dataset / "aide")
    records = [record._replace(problem=str(record.sequence % 8)) for record in dataset.records]
    split = Partition(
        dataset._replace(scenes=dict.fromkeys("01234567", dataset.scenes["problem.pddl"]), records=records), Random(0)
    )
    trained, held = ({each.records[0].problem for each in sets} for sets in (split.training, split.held_out))
    assert len(held) == 1 and len(trained) == 7 and not held & trained


@pytest.mark.parametrize("network", ["gine", "gin", "linear"])
def test_the_same_seed_gives_the_same_bytes_alone_or_in_a_team(ward_dataset, tmp_path, network):
    settings = "--network", network, "--epochs", 1, "--jobs", 1
    run("train", ward_dataset, "--out", tmp_path / "team", *settings)
    run("train", ward_dataset, "--out", tmp_path / "alone", "--robot", "porter", *settings)
    assert len({(tmp_path / name / "porter.safetensors").read_bytes() for name in ("team", "alone")}) == 1
    result = plan_in(WARD, "porter", "--estimators", tmp_path / "team", "--planner", "myopic", "--json")
    assert json.loads(result.stdout)["future"]["aide"] > 0


def test_other_estimators_are_not_overwritten(ward_dataset, ward_estimators):
    assert "other data or settings" in run("train", ward_dataset, "--out", ward_estimators, "--seed", 5, code=31).stderr


def test_an_unusable_device_is_refused(ward_dataset, tmp_path):
    assert (
        "'abacus'" in run("train", ward_dataset, "--out", tmp_path, "--device", "abacus", "--jobs", 1, code=31).stderr
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"domain": ("(total-cost) 60", "(total-cost) 61")}, "another domain"),
        ({"scenario": ('each = { "?b" = "bed" }', 'each = { "?b" = ["bed1"] }')}, "another task list"),
        ({"scenario": ('reset = ["in"]', "")}, "another `reset`"),
    ],
)
def test_an_estimator_for_something_else_is_refused(ward_estimators, tmp_path, change, message):
    assert (
        message in plan_in(variant(WARD, tmp_path, **change), "aide", "--estimators", ward_estimators, code=31).stderr
    )


@pytest.mark.parametrize("message", ["another robot, porter", "damaged"])
def test_a_swapped_or_pickled_file_is_refused_unrun(ward_estimators, tmp_path, message):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    folder = shutil.copytree(ward_estimators, tmp_path / "estimators")
    content = pickle.dumps(Trap()) if message == "damaged" else (folder / "porter.safetensors").read_bytes()
    (folder / "aide.safetensors").write_bytes(content)
    assert message in plan_in(WARD, "aide", "--estimators", folder, code=31).stderr
    assert not (tmp_path / "ran").exists()


def test_a_new_robot_trains_alone_and_leaves_the_others_estimates_as_they_were(ward_estimators, tmp_path):
    newcomer = "[[robots.runner.tasks]]\ngoal = '(at pump1 store)'\n\n# The porter"
    world = variant(
        WARD, tmp_path, scenario=("# The porter", newcomer), problem=("aide porter -", "aide porter runner -")
    )
    problem = world / "problem.pddl"
    problem.write_text(problem.read_text().replace("(:init", "(:init (in runner store) (free runner)"))
    folder = shutil.copytree(ward_estimators, tmp_path / "estimators")
    run("data", world, "--out", tmp_path / "data", "--robot", "runner", "--states", 60, "--jobs", 1)
    run("train", tmp_path / "data", "--out", folder, "--epochs", 1)
    assert (folder / "aide.safetensors").read_bytes() == (ward_estimators / "aide.safetensors").read_bytes()
    assert list(json.loads(plan_in(world, "aide", "--estimators", folder, "--json").stdout)["future"]) == [
        "aide",
        "runner",
        "porter",
    ]
    layouts = first_layout(WARD), first_layout(world)
    old, new = (Estimators.read(folder, each.scenario, ["aide"])(each, "aide")([each.start]) for each in layouts)
    assert old == pytest.approx(new)


@pytest.mark.parametrize("world", ["home", "house", "restaurant"])
def test_shipped_estimators_are_small_and_near_lookahead_in_a_layout_that_they_never_saw(world):
    scenario = Scenario.load(world)
    assert all(path.stat().st_size < 2e6 for path in scenario.shipped_estimators.iterdir())
    layout = Layout.named(scenario, scenario.layout_names("validation")[0])
    estimators = Estimators.read(scenario.shipped_estimators, scenario, layout.robots)
    learnt, exact = (
        Chooser(layout, 2000, estimators=each).future(layout.start, Policy(Planner.COURTEOUS, layout.robots))
        for each in (estimators, None)
    )
    assert learnt == pytest.approx(exact, rel=0.15)
    assert estimators.misfit(Chooser(layout, 2000, estimators=estimators)) is None


@pytest.mark.parametrize("factor", [1 / 60, 10])
def test_estimators_are_set_aside_in_a_layout_where_they_are_wrong(ward_estimators, tmp_path, factor):
    world = variant(WARD, tmp_path)
    problem = world / "problem.pddl"
    problem.write_text(
        re.sub(r"(\(distance .*?\)) (\d+)", lambda m: f"{m[1]} {factor * int(m[2])}", problem.read_text())
    )
    result = plan_in(world, "porter", "--estimators", ward_estimators, "--json")
    assert "planning by lookahead" in result.stderr and result.stdout == plan_in(world, "porter", "--json").stdout
    assert "lookahead" not in plan_in(WARD, "porter", "--estimators", ward_estimators).stderr
    with pytest.warns(UserWarning, match="planning by lookahead"):
        LivePlanner(world, estimators=ward_estimators)


def test_estimators_are_set_aside_once_the_failure_cost_is_another(ward_estimators, tmp_path):
    world = variant(WARD, tmp_path, scenario=("reset =", "failure_cost = 7\nreset ="))
    options = "--estimators", ward_estimators, "--out", tmp_path / "run", "--sequences", 1, "--tasks", 2
    assert "was trained with a failure_cost of" in run("evaluate", world, *options).stderr
