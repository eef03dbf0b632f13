import json
import re
import shutil
import subprocess
import sys

import pytest

from courteous import LivePlanner
from courteous.estimators.policy_iteration import Learner
from courteous.estimators.store import Tuned
from courteous.evaluation.tuning import UNTUNED, Verdict
from courteous.system.documents import stamped
from tests.harness import WARD, WORLDS, evaluate, plan_in, run, variant

GALLEY = WORLDS / "galley"
BRIEF = "--rounds", 3, "--sequences", 8, "--jobs", 1


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """By a process in which torch cannot be imported."""
    folder = tmp_path_factory.mktemp("tuned")
    program = "import sys; sys.modules['torch'] = None; from courteous.cli.main import main; main()"
    command = [sys.executable, "-c", program, "tune", GALLEY, "--out", folder, *BRIEF]
    return folder, subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def test_it_saves_where_one_task_ahead_cannot_and_prints_each_rule_with_intervals(tuned, tmp_path):
    folder, printed = tuned
    lines = [line for line in printed.splitlines() if line.startswith("courteous")]
    assert [("±" in line, line.endswith("kept")) for line in lines] == [(True, False), (True, True)]
    options = "--planners", "myopic,courteous", "--sequences", 10, "--estimators", folder
    [saving] = evaluate(GALLEY, tmp_path / "long", *options)[1]["savings"]
    [plain] = evaluate(GALLEY, tmp_path / "short", *options, "--horizon", 1)[1]["savings"]
    assert saving["saving"] > saving["margin"] and saving["saving"] > plain["saving"]
    assert sorted(path.name for path in folder.glob("[!.]*")) == ["horizons.json", "long-run.json"]


def test_the_command_and_the_live_planner_use_it_alike(tuned):
    goal = "(and (on pan1 rack) (not (burnt pan1)))"
    result = plan_in(GALLEY, "scullion", "--goal", goal, "--estimators", tuned[0], "--json")
    assert "by the tuned long-run value" in result.stderr
    proposal = LivePlanner(GALLEY, estimators=tuned[0]).plan("scullion", goal)
    assert list(proposal.plan) == json.loads(result.stdout)["plan"]


def test_another_layout_is_planned_untuned_and_other_tasks_are_refused(tuned, tmp_path):
    moved = variant(GALLEY, tmp_path / "a", problem=("(steps hob rack) 2", "(steps hob rack) 9"))
    assert "learnt in other layouts" in plan_in(moved, "chef", "--estimators", tuned[0]).stderr
    edited = variant(GALLEY, tmp_path / "b", scenario=("(on ?p hatch)", "(on ?p rack)"))
    assert "tuned for another task list" in plan_in(edited, "chef", "--estimators", tuned[0], code=31).stderr


def test_a_slightly_different_number_leaves_a_live_planner_its_tuned_value(tuned, tmp_path):
    planner = LivePlanner(GALLEY, estimators=tuned[0], state_file=tmp_path / "state.json")
    planner.observe(numbers={"(steps hatch hob)": 6.01})
    resumed = LivePlanner(GALLEY, estimators=tuned[0], state_file=tmp_path / "state.json")
    assert all(each._site.chooser.long_run(each._policy) for each in (planner, resumed))

    resumed.observe(numbers={"(steps hatch hob)": 60})
    assert not resumed._site.chooser.long_run(resumed._policy)
    assert resumed.prepare("scullion", 100).plan


def test_a_stored_horizon_of_0_stands_for_none(tuned, tmp_path):
    folder = shutil.copytree(tuned[0], tmp_path / "tuned")
    content = json.loads((folder / "long-run.json").read_text())
    content["teams"]["chef,scullion,waiter"]["values"] = {}
    (folder / "long-run.json").write_text(json.dumps(content))
    (folder / "horizons.json").write_text(stamped("horizons", {"teams": {"chef,scullion,waiter": {"courteous": 0}}}))
    plan = LivePlanner(GALLEY, estimators=folder).prepare("scullion", 100).plan
    assert plan and plan == LivePlanner(GALLEY).prepare("scullion", 100).plan


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one_does(tuned, tmp_path, monkeypatch):
    learn = Learner.__call__
    calls = []

    def failing(learner, job):
        calls.append(job)
        if len(calls) == 2:
            raise MemoryError
        return learn(learner, job)

    monkeypatch.setattr(Learner, "__call__", failing)
    run("tune", GALLEY, "--out", tmp_path, *BRIEF, code=22)
    assert run("tune", GALLEY, "--out", tmp_path, *BRIEF).stdout == tuned[1] and len(calls) == 2 + 1
    assert (tmp_path / "long-run.json").read_text() == (tuned[0] / "long-run.json").read_text()


@pytest.mark.parametrize(
    ("costs", "best"), [([90, 91, 89], "horizon 2"), ([40, 150, 90], UNTUNED), ([99, 99, 99.5], UNTUNED)]
)
def test_a_rule_is_kept_only_if_it_is_cheapest_and_can_be_told_from_myopic_planning(costs, best):
    rules = {UNTUNED: Tuned(), "horizon 2": Tuned(2.0)}
    assert Verdict(rules, {UNTUNED: [95, 96, 95], "horizon 2": costs}, myopic_costs=[100, 100, 100]).best == best


def test_where_nothing_is_kept_planning_stays_untuned(tmp_path):
    run("tune", GALLEY, "--out", tmp_path, "--horizons", 5, "--rounds", 0, "--sequences", 3, "--jobs", 1)
    assert "by the long-run value," in plan_in(GALLEY, "chef", "--estimators", tmp_path).stderr


def test_a_value_is_learnt_on_top_of_networks(ward_estimators, tmp_path):
    options = "--rounds", 1, "--sequences", 2, "--tasks", 6, "--jobs", 1
    assert "learnt value" in run("tune", WARD, "--estimators", ward_estimators, "--out", tmp_path, *options).stdout
    assert (tmp_path / "aide.safetensors").read_bytes() == (ward_estimators / "aide.safetensors").read_bytes()


def test_with_other_layouts_for_validation_a_horizon_is_learnt(tmp_path):
    world = variant(GALLEY, tmp_path, scenario=("placement", 'validation_problem = "other.pddl"\nplacement'))
    shutil.copy(world / "problem.pddl", world / "other.pddl")
    printed = run("tune", world, "--rounds", 1, "--sequences", 2, "--tasks", 6, "--jobs", 1).stdout
    assert float(re.search(r"courteous +learnt horizon (\S+)", printed)[1]) > 0
