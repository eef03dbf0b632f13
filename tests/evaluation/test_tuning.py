import json
import subprocess
import sys

import pytest

from courteous import LivePlanner
from courteous.estimators.config import EPISODES
from courteous.estimators.experience import Choice, Experience, Pair, Simulator
from courteous.estimators.iteration import Iteration
from courteous.planners.settings import Planner
from tests.harness import WARD, WORLDS, evaluate, plan_in, run, variant

GALLEY = WORLDS / "galley"
BRIEF = "--horizons", "0.5,1", "--rounds", 1, "--sequences", 4, "--tasks", 20, "--jobs", 1


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """By a process in which torch cannot be imported."""
    folder = tmp_path_factory.mktemp("tuned")
    program = "import sys; sys.modules['torch'] = None; from courteous.cli.main import main; main()"
    command = [sys.executable, "-c", program, "tune", GALLEY, "--out", folder, *BRIEF]
    return folder, subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(("repair", "worth"), [(100, 50), (3, 3 + 10)])
def test_the_value_of_a_broken_machine_as_worked_by_hand(repair, worth):
    """A task costs 10 more while it is broken: for ever at a discount of 0.8, or once if a repair is cheap."""
    mend, stay = ([0], [1], [-10.0]), ([], [], [0.0])
    choices = [Choice(0, [10.0, 10.0 + repair], [stay, mend]), Choice(0, [0.0], [stay])]
    pairs = [Pair(([1], [0], [10.0]), [0.0], [(0, 1.0), (1, -1.0)])] * 50
    experience = Experience([("machine", "(sound)"), ("machine", "(broken)")], choices, pairs, 1.0)
    value = Iteration([experience], ["robot"], Planner.COURTEOUS).fit(0.8)
    table = value.tables["robot"]["machine"]
    assert 10 * value.weights["robot"] + table["(broken)"] - table["(sound)"] == pytest.approx(0.8 * worth, rel=1e-3)


def test_it_saves_where_one_task_ahead_cannot_and_prints_all_three_with_intervals(tuned, tmp_path):
    folder, printed = tuned
    lines = [line for line in printed.splitlines() if line.startswith("courteous")]
    assert [("±" in line, line.endswith("kept")) for line in lines] == [(True, False), (True, False), (True, True)]
    options = "--planners", "myopic,courteous", "--sequences", 10, "--estimators", folder
    [saving] = evaluate(GALLEY, tmp_path / "long", *options)[1]["savings"]
    [plain] = evaluate(GALLEY, tmp_path / "short", *options, "--horizon", 1)[1]["savings"]
    assert saving["saving"] > saving["margin"] and saving["saving"] > plain["saving"]
    assert sorted(path.name for path in folder.glob("[!.]*")) == ["horizons.json", "long-run.json"]


def test_the_command_and_the_live_planner_use_it_alike(tuned):
    goal = "(and (on pan1 rack) (not (burnt pan1)))"
    result = plan_in(GALLEY, "scullion", "--goal", goal, "--estimators", tuned[0], "--json")
    assert "by the long-run value" in result.stderr
    proposal = LivePlanner(GALLEY, estimators=tuned[0]).plan("scullion", goal)
    assert list(proposal.plan) == json.loads(result.stdout)["plan"]


def test_another_layout_gets_the_horizon_and_other_tasks_are_refused(tuned, tmp_path):
    moved = variant(GALLEY, tmp_path / "a", problem=("(steps hob rack) 2", "(steps hob rack) 9"))
    assert "learnt in other layouts" in plan_in(moved, "chef", "--estimators", tuned[0]).stderr
    edited = variant(GALLEY, tmp_path / "b", scenario=("(on ?p hatch)", "(on ?p rack)"))
    assert "tuned for another task list" in plan_in(edited, "chef", "--estimators", tuned[0], code=31).stderr


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one_does(tuned, tmp_path, monkeypatch):
    simulate, calls = Simulator.__call__, []

    def failing(simulator, episode):
        calls.append(episode)
        if len(calls) == 3:
            raise MemoryError
        return simulate(simulator, episode)

    monkeypatch.setattr(Simulator, "__call__", failing)
    run("tune", GALLEY, "--out", tmp_path, *BRIEF, code=22)
    assert run("tune", GALLEY, "--out", tmp_path, *BRIEF).stdout == tuned[1] and len(calls) == 4 + 1
    assert (tmp_path / "long-run.json").read_text() == (tuned[0] / "long-run.json").read_text()


def test_where_nothing_beats_myopic_planning_that_is_what_is_kept(tmp_path):
    run("tune", GALLEY, "--out", tmp_path, "--horizons", 5, "--rounds", 0, "--sequences", 3, "--jobs", 1)
    assert "at horizon 0," in plan_in(GALLEY, "chef", "--estimators", tmp_path).stderr


def test_a_long_run_value_is_learnt_on_top_of_networks(ward_estimators, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "courteous.estimators.experience.EPISODES", EPISODES._replace(enough_work=0, most_work=30_000_000)
    )
    run(
        "tune",
        WARD,
        "--estimators",
        ward_estimators,
        "--out",
        tmp_path,
        *BRIEF,
        "--sequences",
        2,
        "--horizons",
        0.01,
        "--tasks",
        12,
    )
    assert (tmp_path / "aide.safetensors").read_bytes() == (ward_estimators / "aide.safetensors").read_bytes()
    assert "by the long-run value" in plan_in(WARD, "porter", "--estimators", tmp_path).stderr
